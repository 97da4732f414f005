import { existsSync, readdirSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";

/** The outermost folder that has to be made before `path` can exist. */
export function missingFolder(path: string): string | undefined {
  const parent = dirname(path);
  return existsSync(parent) ? undefined : (missingFolder(parent) ?? parent);
}

/** Removes the folders above `path`, up to and including `outermost`, while they are empty. */
export function removeMadeFolders(path: string, outermost: string | undefined): void {
  const parent = dirname(path);
  if (!outermost || !parent.startsWith(outermost) || !existsSync(parent)) return;
  if (readdirSync(parent).length > 0) return;
  rmdirSync(parent);
  removeMadeFolders(parent, outermost);
}
