import type { Result } from "../../protocol/catalogue.js";
import type { ChainLink, LogFilter } from "../../protocol/log.js";
import type { AskRecord } from "../../queue/record.js";
import { Pace } from "../pace.js";
import type { ResultStore } from "../result-store.js";
import { type Entries, recordIn } from "./entries.js";
import { Sieve } from "./filter.js";
import type { SearchIndex } from "./search-index.js";

/** A page ends early once it holds this much, so that large calls cannot make one huge reply. */
const PAGE_CHARACTERS = 4_000_000;

/** Reads the log a page at a time. */
export class LogReader {
  constructor(
    private readonly entries: Entries,
    private readonly index: SearchIndex,
    private readonly results: ResultStore,
  ) {}

  /** Each ask as its last entry has it: newest first, or with `after`, oldest first. */
  async records(
    filter: LogFilter,
    pace = new Pace(),
  ): Promise<{ records: AskRecord[]; next: number | null }> {
    const { entries } = this;
    const sieve = new Sieve(filter);
    const span = {
      after: Math.max(filter.after ?? 0, entries.pruned),
      through: Math.min((filter.before ?? Number.POSITIVE_INFINITY) - 1, entries.head().seq),
    };
    const records: AskRecord[] = [];
    let [characters, last] = [0, 0];
    for await (const seq of this.index.candidates(sieve, span, filter.after === undefined, pace)) {
      await pace.breathe();
      const link = entries.at(seq);
      const record = recordIn(link);
      if (!link || !record || !(await sieve.passes(record.ask, pace))) continue;
      if (entries.lastOfAsk(record.ask.seq) !== seq) continue;
      if (records.length >= (filter.limit ?? 100) || characters >= PAGE_CHARACTERS)
        return { records, next: last };
      records.push(this.results.addedTo(record));
      characters += link.body.length;
      last = seq;
    }
    return { records, next: null };
  }

  async chain(after: number, limit = 1000, pace = new Pace()): Promise<Omit<Result<"log.chain">, "bridge">> {
    const { entries } = this;
    const { format, pruned } = entries;
    const length = entries.head().seq;
    const checkpoint = after < pruned ? entries.checkpoint : undefined;
    const links: ChainLink[] = [];
    let characters = 0;
    for await (const link of entries.links({ after: Math.max(after, pruned), through: length }, pace)) {
      characters += link.body.length;
      if (links.push(link) >= limit || characters >= PAGE_CHARACTERS) break;
    }
    // A prune took entries from under this page.
    if (entries.pruned !== pruned) return this.chain(after, limit, pace);
    return { links, length, format, checkpoint };
  }
}
