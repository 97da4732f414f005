import type { Ask } from "../protocol/ask.js";
import type { ChainLink, LogFilter } from "../protocol/asks.js";
import type { AskStore } from "../queue/ports.js";
import type { AskRecord, Progress } from "../queue/record.js";
import type { Database } from "./database.js";
import { type ChangeEntry, type ChangeRecord, type LogEntry, linkHash } from "./log/chain.js";
import { ResultStore } from "./result-store.js";

type StoredProgress = Progress & Pick<AskRecord, "decisions">;

/** A page ends early once it holds this much, so that large calls cannot make one huge reply. */
const PAGE_CHARACTERS = 4_000_000;

/** The format of an export. It is 2 once the log holds a change to the rules, or a chat's answer. */
const LOG_FORMAT = "log_format";

/** Open asks, and the hash-chained log that they move to when they close. */
export class SqliteAskStore implements AskStore {
  readonly results: ResultStore;
  private lastSeq: number;

  constructor(private readonly db: Database) {
    this.results = new ResultStore(db);
    const highest = db.get<{ open: number | null; closed: number | null }>(
      "SELECT (SELECT max(seq) FROM asks) AS open, (SELECT max(ask_seq) FROM log) AS closed",
    );
    this.lastSeq = Math.max(highest?.open ?? 0, highest?.closed ?? 0);
  }

  transaction<T>(work: () => T): T {
    return this.db.transaction(work);
  }

  openRecords(): AskRecord[] {
    const rows = this.db.all<{ record: string; progress: string | null }>(
      "SELECT record, progress FROM asks LEFT JOIN ask_progress USING (seq) ORDER BY seq",
    );
    return rows.map((row) => {
      const raised: AskRecord = JSON.parse(row.record);
      if (row.progress === null) return raised;
      const { decisions, ...progress }: StoredProgress = JSON.parse(row.progress);
      return { ...raised, ask: { ...raised.ask, ...progress }, decisions };
    });
  }

  nextSeq(): number {
    return ++this.lastSeq;
  }

  saveRaised(record: AskRecord): void {
    this.db.run("INSERT INTO asks (seq, record) VALUES (?, ?)", record.ask.seq, JSON.stringify(record));
  }

  saveProgress({ ask, decisions }: AskRecord): void {
    const { seq, state, via, holder, offered, createdAt, expiresAt, cautions, session, conversation } = ask;
    const progress: StoredProgress = {
      state,
      via,
      holder,
      offered,
      createdAt,
      expiresAt,
      cautions,
      session,
      conversation,
      decisions,
    };
    this.db.run(
      "INSERT OR REPLACE INTO ask_progress (seq, progress) VALUES (?, ?)",
      seq,
      JSON.stringify(progress),
    );
  }

  saveClosed(record: AskRecord): void {
    this.db.run("DELETE FROM asks WHERE seq = ?", record.ask.seq);
    this.db.run("DELETE FROM ask_progress WHERE seq = ?", record.ask.seq);
    const { running, result: _, ...ask } = record.ask;
    this.append((seq) => ({ format: 1, seq, record: { ...record, ask } }));
    if (record.decisions.some(({ by }) => by.kind === "chat")) this.db.setMeta(LOG_FORMAT, "2");
    if (running) this.results.await(ask);
  }

  saveChange(change: ChangeRecord): void {
    this.append((seq) => ({ format: 2, seq, change }));
    this.db.setMeta(LOG_FORMAT, "2");
  }

  closedById(id: string): AskRecord | undefined {
    const place = Number(/^a(\d+)-/.exec(id)?.[1] ?? -1);
    return this.latest("SELECT body FROM log WHERE ask_seq = ? AND ask_id = ? ORDER BY seq DESC", place, id);
  }

  closedBySeq(seq: number): AskRecord | undefined {
    return this.latest("SELECT body FROM log WHERE ask_seq = ? ORDER BY seq DESC", seq);
  }

  closedByKey(sourceId: string, key: string): AskRecord | undefined {
    return this.latest("SELECT body FROM log WHERE source_key = ? ORDER BY seq DESC", `${sourceId} ${key}`);
  }

  /** The newest page that matches, oldest first, with each ask as its last entry has it. */
  page(filter: LogFilter): { asks: Ask[]; next: number | null } {
    const { records, next } = this.records(filter);
    return { asks: records.map(({ ask }) => ask).reverse(), next };
  }

  /** The same page as whole records, newest first. */
  records(filter: LogFilter): { records: AskRecord[]; next: number | null } {
    const hasRoom = pageBudget(filter.limit ?? 100);
    let full = false;
    const rows = this.db.until<{ seq: number; body: string }>(
      (row) => {
        full = !hasRoom(row);
        return !full;
      },
      PAGE_QUERY,
      {
        before: filter.before ?? Number.MAX_SAFE_INTEGER,
        text: filter.text ?? null,
        source: filter.source ?? null,
        session: filter.session ?? null,
        state: filter.state ?? null,
        unasked: Number(filter.unasked ?? false),
        since: filter.since ? new Date(filter.since).toISOString() : null,
        until: filter.until ? new Date(filter.until).toISOString() : null,
      },
    );
    // The row that did not fit is read only to learn that there is another page.
    if (full) rows.pop();
    const records = rows.map(({ body }) => this.recordIn(body));
    return { records, next: full ? (rows.at(-1)?.seq ?? null) : null };
  }

  chain(after: number): { links: ChainLink[]; length: number; format: number } {
    const sql = "SELECT seq, body, hash FROM log WHERE seq > ? ORDER BY seq";
    const links = this.db.until<ChainLink>(pageBudget(1000), sql, after);
    return { links, length: this.head().seq, format: Number(this.db.meta(LOG_FORMAT) ?? 1) };
  }

  private recordIn(body: string): AskRecord {
    const { record }: LogEntry = JSON.parse(body);
    return record.tellsResult
      ? { ...record, ask: { ...record.ask, ...this.results.of(record.ask) } }
      : record;
  }

  private append(entryAt: (seq: number) => LogEntry | ChangeEntry): void {
    const head = this.head();
    const body = JSON.stringify(entryAt(head.seq + 1));
    this.db.run(
      "INSERT INTO log (seq, body, hash) VALUES (?, ?, ?)",
      head.seq + 1,
      body,
      linkHash(head.hash, body),
    );
  }

  private head(): { seq: number; hash: string } {
    const last = this.db.get<{ seq: number; hash: string }>(
      "SELECT seq, hash FROM log ORDER BY seq DESC LIMIT 1",
    );
    return last ?? { seq: 0, hash: this.db.bridgeId };
  }

  private latest(sql: string, ...values: unknown[]): AskRecord | undefined {
    const row = this.db.get<{ body: string }>(sql, ...values);
    return row && this.recordIn(row.body);
  }
}

/** Says whether each row in turn fits the page. The first always does. */
function pageBudget(rows: number): (row: { body: string }) => boolean {
  let count = 0;
  let characters = 0;
  return ({ body }) => {
    const fits = count++ < rows && characters < PAGE_CHARACTERS;
    characters += body.length;
    return fits;
  };
}

const field = (path: string): string => `(body ->> '$.record.ask.${path}')`;
const contains = (path: string): string => `instr(lower(${field(path)}), lower(@text)) > 0`;

const PAGE_QUERY = `
  SELECT seq, body FROM log
  WHERE seq < @before AND ask_seq + 0 IS NOT NULL
    AND (NOT @unasked OR (${field("state")} = 'allowed' AND ${field("by.kind")} IN ('rule', 'grant', 'supervisor')))
    AND (@state IS NULL OR ${field("state")} = @state)
    AND (@since IS NULL OR ${field("settledAt")} >= @since)
    AND (@until IS NULL OR ${field("settledAt")} < @until)
    AND (@source IS NULL OR @source IN (${["source.agent", "source.name", "source.id"].map(field).join(", ")}))
    AND (@session IS NULL OR @session IN (${field("session.id")}, ${field("conversation.id")}))
    AND (@text IS NULL OR ${["shown", "text", "by.name", "card.summary.en", "card.summary.ja"].map(contains).join(" OR ")})
    AND NOT EXISTS (SELECT 1 FROM log later WHERE later.ask_seq = log.ask_seq AND later.seq > log.seq)
  ORDER BY seq DESC`;
