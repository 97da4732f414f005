import Sqlite from "better-sqlite3";
import { readAddress } from "../home/address.js";
import { homeFiles } from "../home/paths.js";
import { messageOf, ShoninError } from "../protocol/errors.js";

/**
 * Keeps a second bridge off this home, and returns the way to let go. Node has no `flock`, so this
 * holds SQLite's own file lock, which the system releases however the process ends.
 */
export function lockHome(home: string): () => void {
  let lock: Sqlite.Database | undefined;
  try {
    lock = new Sqlite(homeFiles(home).lock, { timeout: 250 });
    lock.pragma("journal_mode = MEMORY");
    lock.exec("BEGIN EXCLUSIVE");
    return () => void lock?.close();
  } catch (error) {
    lock?.close();
    if ((error as { code?: string }).code !== "SQLITE_BUSY") {
      throw new ShoninError("storage_failed", `Cannot take the lock in ${home}: ${messageOf(error)}`);
    }
    const other = readAddress(home);
    const where = other ? ` (process ${other.pid}, ${other.url})` : "";
    throw new ShoninError("failed", `Another bridge is already running in ${home}${where}.`);
  }
}
