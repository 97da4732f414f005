import { ShoninError } from "../../protocol/errors.js";
import type { ChainLink, Checkpoint } from "../../protocol/log.js";
import type { AskRecord } from "../../queue/record.js";
import type { Database } from "../database.js";
import type { Pace } from "../pace.js";
import { type Entry, linkHash } from "./chain.js";
import { pack, unpack } from "./packing.js";

/** The format of an export. It is 2 once the log holds anything that format 1 has no place for. */
const FORMAT = "log_format";
const CHECKPOINT = "log_checkpoint";

interface Row extends ChainLink {
  packed: Uint8Array | null;
}

/** The entries after `after`, up to and including `through`. */
export interface Span {
  after: number;
  through: number;
}

/** The hash chain, as the database holds it. */
export class Entries {
  constructor(private readonly db: Database) {}

  get format(): number {
    return Number(this.db.meta(FORMAT) ?? 1);
  }

  /** Where the log starts, once it has been pruned. Rows up to it only wait to be deleted. */
  get checkpoint(): Checkpoint | undefined {
    const stored = this.db.meta(CHECKPOINT);
    return stored === undefined ? undefined : JSON.parse(stored);
  }

  /** The last entry that was pruned, or 0. */
  get pruned(): number {
    return Number(this.db.meta("log_pruned") ?? 0);
  }

  startAt(checkpoint: Checkpoint): void {
    this.db.setMeta(CHECKPOINT, JSON.stringify(checkpoint));
    this.db.setMeta("log_pruned", String(checkpoint.seq));
  }

  head(): { seq: number; hash: string } {
    const sql = "SELECT seq, hash FROM log ORDER BY seq DESC LIMIT 1";
    return this.db.get<{ seq: number; hash: string }>(sql) ?? { seq: 0, hash: this.db.bridgeId };
  }

  append(entryAt: (seq: number) => Entry): void {
    const head = this.head();
    const entry = entryAt(head.seq + 1);
    const body = JSON.stringify(entry);
    const packed = pack(body);
    const sql = "INSERT INTO log (seq, body, packed, hash) VALUES (?, ?, ?, ?)";
    this.db.run(sql, entry.seq, packed ? keysOf(entry) : body, packed, linkHash(head.hash, body));
    if (entry.format === 2 || entry.record.decisions.some(({ by }) => by.kind === "chat"))
      this.db.setMeta(FORMAT, "2");
  }

  at(seq: number): ChainLink | undefined {
    const row = this.db.get<Row>("SELECT seq, body, packed, hash FROM log WHERE seq = ?", seq);
    return row && { seq, body: row.packed ? unpack(row.packed) : row.body, hash: row.hash };
  }

  /** Oldest first. */
  async *links({ after, through }: Span, pace: Pace): AsyncGenerator<ChainLink> {
    for (let seq = after + 1; seq <= through; seq++) {
      await pace.breathe();
      const link = this.at(seq);
      if (link) yield link;
    }
  }

  /** The last entry about an ask, which corrects any before it. */
  lastOfAsk(askSeq: number): number | undefined {
    return this.lastWhere("ask_seq = ?", askSeq);
  }

  lastOfId(id: string): number | undefined {
    return this.lastWhere("ask_seq = ? AND ask_id = ?", Number(/^a(\d+)-/.exec(id)?.[1] ?? -1), id);
  }

  lastOfKey(sourceId: string, key: string): number | undefined {
    return this.lastWhere("source_key = ?", `${sourceId} ${key}`);
  }

  private lastWhere(condition: string, ...values: unknown[]): number | undefined {
    const sql = `SELECT seq FROM log WHERE ${condition} ORDER BY seq DESC LIMIT 1`;
    return this.db.get<{ seq: number }>(sql, ...values)?.seq;
  }
}

export function entryIn({ seq, body }: ChainLink): Entry {
  try {
    return JSON.parse(body);
  } catch {
    throw new ShoninError("failed", `Entry ${seq} of the log is damaged. Restore a backup.`);
  }
}

/** Undefined for an entry that is not about an ask. */
export function recordIn(link: ChainLink | undefined): AskRecord | undefined {
  const entry = link && entryIn(link);
  return entry?.format === 1 ? entry.record : undefined;
}

/** The part of an entry from which the table derives its indexed columns. */
function keysOf(entry: Entry): string {
  if (entry.format !== 1) return "{}";
  const { ask, key } = entry.record;
  return JSON.stringify({
    record: { ask: { id: ask.id, seq: ask.seq, source: { id: ask.source.id } }, key },
  });
}
