import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { packageRoot } from "../../home/paths.js";
import { messageOf, ShoninError } from "../../protocol/errors.js";

/** What we use of node-pty. Its own types are not imported: it is optional, and a build must not need it. */
export interface Pty {
  readonly pid: number;
  write(input: string): void;
  resize(columns: number, rows: number): void;
  kill(signal: string): void;
  onData(listener: (output: string) => void): void;
  onExit(listener: (end: { exitCode: number; signal?: number }) => void): void;
}

export type SpawnPty = (
  file: string,
  args: string[],
  options: { cols: number; rows: number; env: NodeJS.ProcessEnv },
) => Pty;

export function loadPty(): SpawnPty {
  const require = createRequire(import.meta.url);
  try {
    return require("node-pty").spawn;
  } catch (error) {
    throw new ShoninError(
      "failed",
      `\`shonin supervise\` needs node-pty, which did not load: ${messageOf(error).split("\n")[0]}\n` +
        "If you left out optional dependencies, install shonin again with them. On a system for which node-pty " +
        `has no binary, such as Alpine, install a C++ compiler and run \`npx node-gyp rebuild\` in ${packageRoot}/node_modules/node-pty.\n` +
        "No other command needs node-pty.",
    );
  }
}

/** Passes bytes through this terminal untouched, in both directions. */
export function makeRaw(): void {
  process.stdin.setRawMode(true);
  // Node's raw mode still turns LF into CRLF. Leaving raw mode undoes this too.
  spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
}
