// Each `shonin supervise` keeps its files in a private folder, named after its process.
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

/** What the agent's MCP server needs to reach the bridge. */
export interface StoredCredential {
  url: string;
  token: string;
}

const parentOf = (home: string): string => join(home, "supervisors");

export function folderFiles(folder: string) {
  return { credential: join(folder, "credential.json"), signals: join(folder, "signals.json") };
}

export function makeFolder(home: string): string {
  const folder = join(parentOf(home), String(process.pid));
  removeFolder(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}

/** Removes what processes that crashed have left. */
export function sweepFolders(home: string): void {
  const parent = parentOf(home);
  for (const name of existsSync(parent) ? readdirSync(parent) : []) {
    if (/^[1-9]\d*$/.test(name) && !isAlive(Number(name))) removeFolder(join(parent, name));
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
