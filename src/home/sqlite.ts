// The one place that knows which SQLite driver runs: see docs/adr/0023.
import { createRequire } from "node:module";
import type * as Driver from "@photostructure/sqlite";
import { messageOf, ShoninError } from "../protocol/errors.js";

export type Connection = Driver.DatabaseSyncInstance;
export type Statement = Driver.StatementSyncInstance;

export interface OpenOptions {
  readOnly?: boolean;
  /** How long to wait for a lock that another connection holds. */
  timeoutMs?: number;
}

/**
 * Opens a connection with the API of `node:sqlite`. Below Node 24, `close` lets go of the file only once every
 * prepared statement has been collected, so a connection that must let go at once uses only `exec`.
 */
export function openSqlite(
  path: string,
  { readOnly = false, timeoutMs = 5000 }: OpenOptions = {},
): Connection {
  const { DatabaseSync } = loadDriver();
  return new DatabaseSync(path, { readOnly, timeout: timeoutMs });
}

/** Such an error does not always carry SQLite's number, so its text tells what happened. */
export function isSqliteError(error: unknown): boolean {
  return (error as { code?: string } | null)?.code === "ERR_SQLITE_ERROR";
}

/** On first need, so that a command which finds no bridge does without it. */
function loadDriver(): typeof Driver {
  const name = hasSettledSqlite() ? "node:sqlite" : "@photostructure/sqlite";
  try {
    return createRequire(import.meta.url)(name);
  } catch (error) {
    throw new ShoninError(
      "storage_failed",
      `SQLite does not load (${messageOf(error).trim().split("\n")[0]}). ` +
        "Install shonin again, or run it with Node 24.15 or later, which has SQLite built in.",
    );
  }
}

/** Earlier versions of Node lack SQLite, or print a warning that it is experimental. */
function hasSettledSqlite(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major >= 26 || (major === 24 && minor >= 15);
}
