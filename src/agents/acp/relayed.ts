// How an agent's own hook or plugin knows that the relay speaks for a session, and so stands aside.
// Whatever the agent starts inherits the variable, so it is the session's id that tells the two apart.
import { hash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const VARIABLE = "SHONIN_ACP";
/** The marks outlast their relay, since the hooks for an agent's last turn may too. */
const KEPT_MS = 7 * 86_400_000;

/** Whether this process descends from a relay. */
export function isUnderRelay(): boolean {
  return Boolean(process.env[VARIABLE]);
}

export function isRelayed(session: unknown): boolean {
  const prefix = process.env[VARIABLE];
  return Boolean(prefix) && typeof session === "string" && existsSync(pathOf(prefix as string, session));
}

/** One relay's marks. Each is an empty file. Without its mark, a session only gets a second card. */
export class RelayedSessions {
  /** For the agent's environment. */
  readonly env: Record<string, string>;
  private readonly prefix: string;

  constructor(home: string) {
    this.prefix = join(home, "relayed", randomUUID());
    this.env = { [VARIABLE]: this.prefix };
    quietly(() => {
      const folder = dirname(this.prefix);
      for (const path of readdirSync(folder).map((name) => join(folder, name)))
        if (Date.now() - statSync(path).mtimeMs > KEPT_MS) rmSync(path);
    });
  }

  add(session: string): void {
    // Where Shōnin has no home, none is made.
    quietly(() => mkdirSync(dirname(this.prefix), { mode: 0o700 }));
    quietly(() => writeFileSync(pathOf(this.prefix, session), "", { mode: 0o600 }));
  }

  remove(session: string): void {
    quietly(() => rmSync(pathOf(this.prefix, session)));
  }
}

function pathOf(prefix: string, session: string): string {
  return `${prefix}.${hash("sha256", session)}`;
}

function quietly(work: () => void): void {
  try {
    work();
  } catch {}
}
