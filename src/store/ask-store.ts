import type { AskStore } from "../queue/ports.js";
import type { AskRecord, Progress } from "../queue/record.js";
import type { Database } from "./database.js";
import type { ChangeRecord, PruneRecord } from "./log/chain.js";
import { Entries, recordIn } from "./log/entries.js";
import { LogReader } from "./log/reader.js";
import { SearchIndex } from "./log/search-index.js";
import { ResultStore } from "./result-store.js";

type StoredProgress = Progress & Pick<AskRecord, "decisions">;

/** The highest place that had been given out at the last prune, which may have taken that ask away. */
const LAST_SEQ = "last_ask_seq";

/** Open asks, and the hash-chained log that they move to when they close. */
export class SqliteAskStore implements AskStore {
  readonly results: ResultStore;
  readonly entries: Entries;
  readonly index: SearchIndex;
  readonly reader: LogReader;
  private lastSeq: number;

  constructor(private readonly db: Database) {
    this.results = new ResultStore(db);
    this.entries = new Entries(db);
    this.index = new SearchIndex(db, this.entries);
    this.reader = new LogReader(this.entries, this.index, this.results);
    const highest = db.get<{ open: number | null; closed: number | null }>(
      "SELECT (SELECT max(seq) FROM asks) AS open, (SELECT max(ask_seq) FROM log) AS closed",
    );
    this.lastSeq = Math.max(highest?.open ?? 0, highest?.closed ?? 0, Number(db.meta(LAST_SEQ) ?? 0));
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
    this.entries.append((seq) => ({ format: 1, seq, record: { ...record, ask } }));
    if (running) this.results.await(ask);
  }

  saveChange(change: ChangeRecord): void {
    this.entries.append((seq) => ({ format: 2, seq, change }));
  }

  savePrune(prune: PruneRecord): void {
    this.entries.append((seq) => ({ format: 2, seq, prune }));
    this.db.setMeta(LAST_SEQ, String(this.lastSeq));
  }

  closedById(id: string): AskRecord | undefined {
    return this.recordAt(this.entries.lastOfId(id));
  }

  closedBySeq(seq: number): AskRecord | undefined {
    return this.recordAt(this.entries.lastOfAsk(seq));
  }

  closedByKey(sourceId: string, key: string): AskRecord | undefined {
    return this.recordAt(this.entries.lastOfKey(sourceId, key));
  }

  private recordAt(seq: number | undefined): AskRecord | undefined {
    const record = seq === undefined ? undefined : recordIn(this.entries.at(seq));
    return record && this.results.addedTo(record);
  }
}
