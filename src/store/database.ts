import { randomBytes } from "node:crypto";
import { closeSync, existsSync, openSync } from "node:fs";
import { type Connection, isSqliteError, openSqlite, type Statement } from "../home/sqlite.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { migrations } from "./migrations/index.js";

/** The bridge's SQLite file: WAL, and every commit synced to disk. */
export class Database {
  /** Names this bridge in every signature. */
  readonly bridgeId: string;
  /** Keys the marks of secrets and the fingerprints of calls. */
  readonly secret: Buffer;

  private readonly sqlite: Connection;
  private readonly statements = new Map<string, Statement>();

  constructor(private readonly path: string) {
    try {
      // SQLite would create it readable by others, and gives its side files the same mode.
      if (path !== ":memory:" && !existsSync(path)) closeSync(openSync(path, "a", 0o600));
      this.sqlite = openSqlite(path);
    } catch (error) {
      throw this.explain(error);
    }
    try {
      this.migrate();
      this.bridgeId = this.metaOr("bridge", () => `b_${randomBytes(12).toString("hex")}`);
      this.secret = Buffer.from(
        this.metaOr("secret", () => randomBytes(32).toString("hex")),
        "hex",
      );
      // Proves that the file can be written before anybody relies on it.
      this.setMeta("opened", new Date().toISOString());
    } catch (error) {
      this.sqlite.close();
      throw this.explain(error);
    }
  }

  run(sql: string, ...values: unknown[]): { changes: number; lastInsertRowid: number | bigint } {
    return this.guarded(() => this.statement(sql).run(...values.map(bindable)));
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.guarded(() => this.statement(sql).get(...values.map(bindable)) as Row | undefined);
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.guarded(() => this.statement(sql).all(...values.map(bindable)) as Row[]);
  }

  /** All of `work` is kept, or none of it. Inside another transaction, it is committed only with that one. */
  transaction<T>(work: () => T): T {
    const isNested = this.sqlite.isTransaction;
    this.run(isNested ? "SAVEPOINT nested" : "BEGIN");
    try {
      const result = this.guarded(work);
      if (result instanceof Promise) throw new TypeError("A transaction cannot wait for a promise.");
      this.run(isNested ? "RELEASE nested" : "COMMIT");
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (this.sqlite.isTransaction) {
        this.guarded(() => this.sqlite.exec(isNested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK"));
      }
      throw error;
    }
  }

  meta(name: string): string | undefined {
    return this.get<{ value: string }>("SELECT value FROM meta WHERE name = ?", name)?.value;
  }

  setMeta(name: string, value: string): void {
    this.run("INSERT OR REPLACE INTO meta (name, value) VALUES (?, ?)", name, value);
  }

  /** The stored value, which is made the first time that it is needed. */
  metaOr(name: string, make: () => string): string {
    const stored = this.meta(name);
    if (stored !== undefined) return stored;
    const made = make();
    this.setMeta(name, made);
    return made;
  }

  /** Gives a few unused pages back to the file system, and says whether it could. */
  shrink(): boolean {
    const unused = (): number =>
      this.get<{ freelist_count: number }>("PRAGMA freelist_count")?.freelist_count ?? 0;
    const before = unused();
    this.guarded(() => this.sqlite.exec("PRAGMA incremental_vacuum(64)"));
    if (unused() < before) return true;
    // The file gets shorter only when the write-ahead log is copied into it.
    this.get("PRAGMA wal_checkpoint(PASSIVE)");
    return false;
  }

  /** Leaves everything in the one file, so that a copy of a stopped bridge's database is whole. */
  close(): void {
    if (!this.sqlite.isOpen) return;
    try {
      // Closing alone would do this only after the statements have been collected.
      this.sqlite.exec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
    } catch {
      // Another process is reading, or the disk is full. The side files stay, and the next start reads them.
    }
    this.sqlite.close();
  }

  private migrate(): void {
    const applied = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (applied > migrations.length) {
      throw new ShoninError(
        "storage_failed",
        `${this.path} was written by a newer release (format ${applied}; this one reads up to ` +
          `${migrations.length}). Upgrade shonin. The file was left as it is.`,
      );
    }
    // Only a new file can be given the means to shrink.
    if (applied === 0) this.sqlite.exec("PRAGMA auto_vacuum = INCREMENTAL");
    // On macOS only `fullfsync` empties the drive's own cache. Other systems ignore it.
    this.sqlite.exec("PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    // The default cache of 16 MB would slowly fill with log pages that are never read again.
    this.sqlite.exec("PRAGMA cache_size = -2000");
    migrations.slice(applied).forEach((sql, index) => {
      this.transaction(() => {
        this.sqlite.exec(sql);
        this.sqlite.exec(`PRAGMA user_version = ${applied + index + 1}`);
      });
    });
  }

  private statement(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.sqlite.prepare(sql);
      statement.setAllowUnknownNamedParameters(true);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw isSqliteError(error) ? this.explain(error) : error;
    }
  }

  private explain(error: unknown): ShoninError {
    if (error instanceof ShoninError) return error;
    const [, advice] = ADVICE.find(([pattern]) => pattern.test(messageOf(error))) ?? [null, "cannot be used"];
    return new ShoninError("storage_failed", `The database ${this.path} ${advice} (${messageOf(error)}).`);
  }
}

/** One driver would cut text at a NUL, and so take two ids for the same. `undefined` is NULL. */
function bindable(value: unknown): unknown {
  if (typeof value === "string") return value.replaceAll("\0", "␀");
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value ?? null;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, bindable(each)]));
}

const ADVICE: [message: RegExp, advice: string][] = [
  [/disk is full|disk I\/O error|^ENOSPC/, "cannot be written: the disk is full or failing. Free some space"],
  [
    /readonly database|unable to open database|^EACCES|^EROFS/,
    "is read-only. Let this user write to it and to its folder",
  ],
  [
    /is malformed|malformed database|not a database/,
    "is corrupt, and was left as it is. Restore a backup, or move it away to start anew",
  ],
];
