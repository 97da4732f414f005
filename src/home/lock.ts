// A running bridge holds its home's lock. Node has no `flock`, so this is SQLite's own file lock, which the
// system releases however the process ends.
import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent } from "./files.js";
import { homeFiles } from "./paths.js";

/** Keeps a second bridge off this home, and returns the way to let go. */
export function lockHome(home: string): () => void {
  let lock: Sqlite.Database | undefined;
  try {
    lock = open(home, { timeout: 250 });
    lock.pragma("journal_mode = MEMORY");
    lock.exec("BEGIN EXCLUSIVE");
    return () => void lock?.close();
  } catch (error) {
    lock?.close();
    if (!isBusy(error))
      throw new ShoninError("storage_failed", `Cannot take the lock in ${home}: ${messageOf(error)}`);
    const other = readJsonIfPresent<{ pid: number; url: string }>(homeFiles(home).address);
    const where = other ? ` (process ${other.pid}, ${other.url})` : "";
    throw new ShoninError("failed", `Another bridge is already running in ${home}${where}.`);
  }
}

export function isLocked(home: string): boolean {
  let lock: Sqlite.Database | undefined;
  try {
    lock = open(home, { timeout: 0, readonly: true });
    lock.pragma("schema_version");
    return false;
  } catch (error) {
    if (String((error as { code?: string }).code).startsWith("SQLITE_")) return isBusy(error);
    throw new ShoninError(
      "storage_failed",
      `SQLite does not load. Install shonin again. ${messageOf(error)}`,
    );
  } finally {
    lock?.close();
  }
}

/** SQLite is loaded on first need, so that a command which finds no bridge does without it. */
function open(home: string, options: Sqlite.Options): Sqlite.Database {
  const Driver: typeof Sqlite = createRequire(import.meta.url)("better-sqlite3");
  return new Driver(homeFiles(home).lock, options);
}

function isBusy(error: unknown): boolean {
  return (error as { code?: string }).code === "SQLITE_BUSY";
}
