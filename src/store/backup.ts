import { closeSync, existsSync, openSync, rmSync } from "node:fs";
import { homeFiles } from "../home/paths.js";
import { type Connection, openSqlite } from "../home/sqlite.js";
import { messageOf, ShoninError } from "../protocol/errors.js";

/** Copies the database as of one moment, whether or not the bridge is running. It overwrites nothing. */
export function backUp(home: string, target: string): void {
  const { database } = homeFiles(home);
  if (!existsSync(database)) throw new ShoninError("failed", `There is no database in ${home}.`);
  if (existsSync(target)) throw new ShoninError("failed", `${target} already exists. Name a new file.`);
  closeSync(openSync(target, "wx", 0o600));
  let source: Connection | undefined;
  try {
    source = openSqlite(database, { readOnly: true });
    source.prepare("VACUUM INTO ?").run(target);
  } catch (error) {
    rmSync(target);
    throw new ShoninError("failed", `Cannot copy ${database} to ${target}: ${messageOf(error)}`);
  } finally {
    source?.close();
  }
}
