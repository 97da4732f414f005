// A running bridge holds its home's lock. Node has no `flock`, so this is SQLite's own file lock, which the
// system releases however the process ends.
import { messageOf, ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent } from "./files.js";
import { homeFiles } from "./paths.js";
import { type Connection, openSqlite } from "./sqlite.js";

/** Keeps a second bridge off this home, and returns the way to let go. */
export function lockHome(home: string): () => void {
  let lock: Connection | undefined;
  try {
    lock = openSqlite(homeFiles(home).lock, { timeoutMs: 250 });
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => {
      if (lock?.isOpen) lock.close();
    };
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
