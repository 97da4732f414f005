// Whether the person is typing at a terminal.
import { existsSync, statSync, utimesSync } from "node:fs";

/** A person who has typed this recently is taken to be there. */
const PRESENT_MS = 30_000;
/** Linux moves a terminal's access time only when a key falls in another step of this length. */
const STEP_MS = 8000;

/** A terminal's access time moves with typing, and not with output. */
function typedAtMs(terminal: string): number {
  return statSync(terminal, { throwIfNoEntry: false })?.atimeMs ?? 0;
}

export function isAtDesk(terminals: string[]): boolean {
  const sign = process.env.CLAUDE_CLIENT_PRESENCE_FILE;
  return (
    Boolean(sign && existsSync(sign)) || terminals.some((each) => Date.now() - typedAtMs(each) < PRESENT_MS)
  );
}

/** Gives a function that says whether a key has been pressed since this call. */
export function watchKeys(terminals: string[]): () => boolean {
  const stepStartMs = Date.now() - (Date.now() % STEP_MS);
  const before = terminals.map((terminal) => {
    try {
      // Set back into the step before, the time moves with the very next key.
      if (typedAtMs(terminal) >= stepStartMs)
        utimesSync(terminal, new Date(stepStartMs - 1000), statSync(terminal).mtime);
    } catch {
      // A key is then noticed up to one step later.
    }
    return typedAtMs(terminal);
  });
  return () => terminals.some((terminal, index) => typedAtMs(terminal) > (before[index] ?? 0));
}
