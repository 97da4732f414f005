import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { cliPath } from "../../src/home/paths.js";

/** Returns a maker of folders with a space and Japanese in their paths. They go when the test file ends. */
export function scratchFolders() {
  const root = mkdtempSync(join(tmpdir(), "shonin-"));
  afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  let count = 0;
  return () => {
    const folder = join(root, `承認 ${count++}`);
    mkdirSync(folder);
    return folder;
  };
}

/** Everything under a folder: bytes, modes and links. */
export function snapshot(folder) {
  return Object.fromEntries(
    readdirSync(folder, { withFileTypes: true }).map((entry) => {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink()) return [entry.name, `-> ${readlinkSync(path)}`];
      if (entry.isDirectory()) return [entry.name, snapshot(path)];
      return [entry.name, `${statSync(path).mode.toString(8)} ${readFileSync(path, "latin1")}`];
    }),
  );
}

export function run(command, args, options = {}): Promise<{ code; stdout; stderr }> {
  return new Promise((resolve) => {
    execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    ).stdin.end();
  });
}

/** The command line, with this environment and nothing else of the person's. */
export function cli(env, path = cliPath) {
  return (...args) => run(process.execPath, [path, ...args], { env: { PATH: process.env.PATH, ...env } });
}
