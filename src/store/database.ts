import { randomBytes } from "node:crypto";
import { closeSync, existsSync, openSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { migrations } from "./migrations/index.js";

/** The bridge's SQLite file: WAL, and every commit synced to disk. */
export class Database {
  /** Names this bridge in every signature. */
  readonly bridgeId: string;
  /** Keys the marks of secrets and the fingerprints of calls. */
  readonly secret: Buffer;

  private readonly sqlite: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private readonly inTransaction: (work: () => unknown) => unknown;

  constructor(private readonly path: string) {
    try {
      // SQLite would create it readable by others, and gives its side files the same mode.
      if (path !== ":memory:" && !existsSync(path)) closeSync(openSync(path, "a", 0o600));
      this.sqlite = new Sqlite(path);
    } catch (error) {
      throw this.explain(error);
    }
    try {
      this.inTransaction = this.sqlite.transaction((work: () => unknown) => work());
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

  run(sql: string, ...values: unknown[]): Sqlite.RunResult {
    return this.guarded(() => this.statement(sql).run(...values));
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.guarded(() => this.statement(sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.guarded(() => this.statement(sql).all(...values) as Row[]);
  }

  /** Rows until `wanted` says that it has enough. */
  until<Row>(wanted: (row: Row) => boolean, sql: string, ...values: unknown[]): Row[] {
    return this.guarded(() => {
      const rows: Row[] = [];
      for (const row of this.statement(sql).iterate(...values) as Iterable<Row>) {
        rows.push(row);
        if (!wanted(row)) break;
      }
      return rows;
    });
  }

  transaction<T>(work: () => T): T {
    return this.guarded(() => this.inTransaction(work) as T);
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

  close(): void {
    this.sqlite.close();
  }

  private migrate(): void {
    const applied = this.sqlite.pragma("user_version", { simple: true }) as number;
    if (applied > migrations.length) {
      throw new ShoninError(
        "storage_failed",
        `${this.path} was written by a newer release (format ${applied}; this one reads up to ` +
          `${migrations.length}). Upgrade shonin. The file was left as it is.`,
      );
    }
    this.sqlite.pragma("journal_mode = WAL");
    this.sqlite.pragma("synchronous = FULL");
    // The default cache of 16 MB would slowly fill with log pages that are never read again.
    this.sqlite.pragma("cache_size = -2000");
    migrations.slice(applied).forEach((sql, index) => {
      this.inTransaction(() => {
        this.sqlite.exec(sql);
        this.sqlite.pragma(`user_version = ${applied + index + 1}`);
      });
    });
  }

  private statement(sql: string): Sqlite.Statement {
    const statement = this.statements.get(sql) ?? this.sqlite.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  private guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw error instanceof Sqlite.SqliteError ? this.explain(error) : error;
    }
  }

  private explain(error: unknown): ShoninError {
    if (error instanceof ShoninError) return error;
    const code = String((error as { code?: string }).code);
    const [, advice] = ADVICE.find(([pattern]) => pattern.test(code)) ?? [null, "cannot be used"];
    return new ShoninError("storage_failed", `The database ${this.path} ${advice} (${messageOf(error)}).`);
  }
}

const ADVICE: [code: RegExp, advice: string][] = [
  [/FULL|ENOSPC|IOERR/, "cannot be written: the disk is full or failing. Free some space"],
  [/READONLY|CANTOPEN|EACCES|EROFS/, "is read-only. Let this user write to it and to its folder"],
  [/CORRUPT|NOTADB/, "is corrupt, and was left as it is. Restore a backup, or move it away to start anew"],
];
