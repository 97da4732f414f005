// The processes and terminals of this machine.
import { execFile } from "node:child_process";
import { existsSync, statSync, utimesSync } from "node:fs";
import { promisify } from "node:util";

/** A person who has typed this recently is taken to be there. */
const PRESENT_MS = 30_000;
/** Linux moves a terminal's access time only when a key falls in another step of this length. */
const STEP_MS = 8000;

export interface Process {
  pid: number;
  parent: number;
  /** Its terminal's device, if it has one. */
  terminal: string | undefined;
  command: string;
}

/** What a program prints, or nothing if it fails. */
export function outputOf(program: string, args: string[], cwd?: string): Promise<string> {
  return promisify(execFile)(program, args, { cwd, timeout: 3000, maxBuffer: 2 ** 26 }).then(
    ({ stdout }) => stdout.trim(),
    () => "",
  );
}

/** All processes, or the one with this id. */
export async function processes(pid?: number): Promise<Process[]> {
  const columns = ["pid=", "ppid=", "tty=", "args="].flatMap((column) => ["-o", column]);
  const table = await outputOf("ps", ["-ww", ...(pid ? ["-p", String(pid)] : ["-A"]), ...columns]);
  return Array.from(
    table.matchAll(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)/gm),
    ([, id, parent, tty = "?", command = ""]) => ({
      pid: Number(id),
      parent: Number(parent),
      terminal: tty.startsWith("?") ? undefined : `/dev/${tty}`,
      command,
    }),
  );
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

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
