// A running bridge holds its home's lock. Node has no `flock`, so this is SQLite's own file lock, which the
// system releases however the process ends.
import { messageOf, ShoninError } from "../protocol/errors.js";
import { homeFiles } from "./paths.js";
import { type Connection, openSqlite } from "./sqlite.js";

/** Takes the lock in this file, and returns the way to let go. It returns null if another process holds it. */
export function tryLock(path: string, timeoutMs = 0): (() => void) | null {
  let lock: Connection | undefined;
  try {
    lock = openSqlite(path, { timeoutMs });
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => {
      if (lock?.isOpen) lock.close();
    };
  } catch (error) {
    lock?.close();
    if (isBusy(error)) return null;
    throw new ShoninError("storage_failed", `Cannot use ${path}: ${messageOf(error)}`);
  }
}

/** Whether a bridge runs in this home. */
export function isLocked(home: string): boolean {
  let lock: Connection | undefined;
  try {
    lock = openSqlite(homeFiles(home).lock, { timeoutMs: 0, readOnly: true });
    lock.exec("PRAGMA schema_version");
    return false;
  } catch (error) {
    if (error instanceof ShoninError) throw error;
    return isBusy(error);
  } finally {
    lock?.close();
  }
}

function isBusy(error: unknown): boolean {
  return messageOf(error).includes("database is locked");
}
