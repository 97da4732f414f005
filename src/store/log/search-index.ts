import type { Database } from "../database.js";
import type { Pace } from "../pace.js";
import { type Entries, recordIn, type Span } from "./entries.js";
import { type Sieve, termsOf } from "./filter.js";

const INDEXED = "log_indexed";
const HOUR_MS = 3_600_000;
const TERMS_PER_COMMIT = 12_000;
const PAGES_PER_MERGE = 16;
const CANDIDATES_PER_QUERY = 128;
/**
 * FTS5 looks for its next match however far off that is, whatever bounds the query sets on the rowid.
 * So each entry has a term for its stretch of the log, and one query looks through only one stretch.
 */
const STRETCH = 2 ** 17;

interface Indexed {
  seq: number;
  settledMs: number;
  terms: string[];
}

/** Says which entries may pass a filter. It follows the log from behind, outside the commits of asks. */
export class SearchIndex {
  constructor(
    private readonly db: Database,
    private readonly entries: Entries,
  ) {}

  /** Every entry up to this one is in the index, or was pruned. */
  get through(): number {
    return Math.max(Number(this.db.meta(INDEXED) ?? 0), this.entries.pruned);
  }

  /** Indexes the entries that are there now. It must not run beside itself, or beside a prune. */
  async catchUp(pace: Pace): Promise<void> {
    const span = { after: this.through, through: this.entries.head().seq };
    let batch: Indexed[] = [];
    let size = 0;
    for await (const link of this.entries.links(span, pace)) {
      const ask = recordIn(link)?.ask;
      if (ask) {
        const terms = await termsOf(ask, pace);
        batch.push({ seq: link.seq, settledMs: Date.parse(ask.settledAt ?? ""), terms });
        size += terms.length;
      }
      if (size < TERMS_PER_COMMIT && link.seq < span.through) continue;
      this.add(batch, link.seq);
      [batch, size] = [[], 0];
      await this.merge(pace);
    }
  }

  add(batch: Indexed[], through: number): void {
    this.db.transaction(() => {
      for (const { seq, settledMs } of batch) {
        this.db.run(
          "INSERT INTO log_hours VALUES (@hour, @seq, @seq) ON CONFLICT DO UPDATE SET last = @seq",
          { hour: Math.floor(settledMs / HOUR_MS), seq },
        );
      }
      for (const { seq, terms } of batch) {
        const text = `${stretchTerm(seq)} ${terms.join(" ")}`;
        this.db.run("INSERT INTO log_terms (rowid, terms) VALUES (?, ?)", seq, text);
      }
      this.db.setMeta(INDEXED, String(through));
    });
  }

  /** Takes out the entries up to `through`. */
  remove(through: number): void {
    this.db.run("DELETE FROM log_terms WHERE rowid <= CAST(? AS INTEGER)", through);
    this.db.run("DELETE FROM log_hours WHERE last <= ?", through);
  }

  /** Rewrites the whole index, so that the terms of removed entries leave it. */
  async compact(pace: Pace): Promise<void> {
    // A negative number of pages begins a merge of everything.
    this.mergePages(-PAGES_PER_MERGE);
    await this.merge(pace);
  }

  /** Each commit adds a segment, and a query looks in all of them. This joins those of like size. */
  async merge(pace: Pace): Promise<void> {
    do await pace.breathe();
    while (this.mergePages(PAGES_PER_MERGE));
  }

  /** The entries of a span that are worth reading, in order. Those not yet indexed all are. */
  async *candidates(sieve: Sieve, span: Span, newestFirst: boolean, pace: Pace): AsyncGenerator<number> {
    const edge = Math.min(Math.max(this.through, span.after), span.through);
    const unindexed = count({ after: edge, through: span.through }, newestFirst);
    const indexed = this.narrowed({ after: span.after, through: edge }, sieve);
    if (newestFirst) yield* unindexed;
    yield* sieve.hasTerms ? this.matches(sieve, indexed, newestFirst, pace) : count(indexed, newestFirst);
    if (!newestFirst) yield* unindexed;
  }

  /** False if there was nothing to merge. */
  private mergePages(pages: number): boolean {
    const changes = (): number => this.db.get<{ n: number }>("SELECT total_changes() AS n")?.n ?? 0;
    const before = changes();
    this.db.run(`INSERT INTO log_terms (log_terms, rank) VALUES ('merge', ${pages})`);
    return changes() - before > 1;
  }

  /** A clock can be set back, and an old ask amended, so the order of entries is not that of their times. */
  private narrowed(span: Span, { sinceMs, untilMs }: Sieve): Span {
    if (!Number.isFinite(sinceMs) && !Number.isFinite(untilMs)) return span;
    const found = this.db.get<{ first: number | null; last: number | null }>(
      "SELECT min(first) AS first, max(last) AS last FROM log_hours WHERE hour BETWEEN ? AND ?",
      Math.floor(sinceMs / HOUR_MS),
      Math.floor(untilMs / HOUR_MS),
    );
    return {
      after: Math.max(span.after, (found?.first ?? 0) - 1),
      through: Math.min(span.through, found?.last ?? 0),
    };
  }

  private async *matches(sieve: Sieve, span: Span, newestFirst: boolean, pace: Pace): AsyncGenerator<number> {
    let { after, through } = span;
    while (after < through) {
      await pace.breathe();
      const next = newestFirst ? through : after + 1;
      const found = this.find(sieve.query(stretchTerm(next)), { after, through }, newestFirst);
      yield* found;
      const stretchEnd = next - (next % STRETCH) + (newestFirst ? 0 : STRETCH - 1);
      const last = found[CANDIDATES_PER_QUERY - 1] ?? stretchEnd;
      if (newestFirst) through = last - 1;
      else after = last;
    }
  }

  private find(query: string, { after, through }: Span, newestFirst: boolean): number[] {
    // One driver binds every number as a real, and FTS5 takes a bound only if it is an integer.
    const sql = `SELECT rowid AS seq FROM log_terms
      WHERE log_terms MATCH ? AND rowid > CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER)
      ORDER BY rowid ${newestFirst ? "DESC" : "ASC"} LIMIT ${CANDIDATES_PER_QUERY}`;
    return this.db.all<{ seq: number }>(sql, query, after, through).map(({ seq }) => seq);
  }
}

function stretchTerm(seq: number): string {
  return `stretch${Math.floor(seq / STRETCH)}`;
}

function* count({ after, through }: Span, downwards: boolean): Generator<number> {
  for (let step = 0; step < through - after; step++) yield downwards ? through - step : after + 1 + step;
}
