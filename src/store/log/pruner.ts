import { mkdir, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, ShoninError } from "../../protocol/errors.js";
import type { Checkpoint, Pruned } from "../../protocol/log.js";
import type { SqliteAskStore } from "../ask-store.js";
import type { Database } from "../database.js";
import type { Pace } from "../pace.js";
import { checkpointHash, type PruneRecord, timeOf } from "./chain.js";
import { entryIn, type Span } from "./entries.js";
import { type Chain, fileChain, verifyChain, writeChain } from "./export.js";

/** The `before` of a prune that is committed, while some of what it took is still in the database. */
const UNSWEPT = "log_unswept";
const ROWS_PER_COMMIT = 50;
const BYTES_PER_COMMIT = 500_000;

export interface PrunerNeeds {
  db: Database;
  store: SqliteAskStore;
  /** Where the exports go. */
  folder: string;
  /** Removes what else is kept about the time before. It may be run again for the same time. */
  forget(before: string, pace: Pace): Promise<void>;
}

/**
 * Moves the start of the log to a file. The export is on disk and verified before the one commit that
 * moves the start, and rows are deleted only after that, so a crash at any step loses nothing.
 */
export class Pruner {
  constructor(private readonly needs: PrunerNeeds) {}

  /** It must not run beside itself, or beside the indexing. */
  async prune(before: string, by: PruneRecord["by"], pace: Pace): Promise<Pruned> {
    const { db, store } = this.needs;
    const after = store.entries.pruned;
    const through = await this.lastBefore(Date.parse(before), pace);
    if (through === after) {
      await this.sweep(pace);
      return { entries: 0, file: null, head: null };
    }
    const { file, checkpoint } = await this.export({ after, through }, pace).catch((error) => {
      throw new ShoninError("failed", `Nothing was pruned. ${messageOf(error)}`);
    });
    const at = new Date().toISOString();
    db.transaction(() => {
      store.savePrune({ at, before, by, through, checkpoint: checkpointHash(checkpoint) });
      store.entries.startAt(checkpoint);
      db.setMeta(UNSWEPT, before);
    });
    await this.sweep(pace);
    return { entries: through - after, file, head: checkpoint.hash };
  }

  /** Deletes what a committed prune has left behind, if anything. */
  async sweep(pace: Pace): Promise<void> {
    const { db, store, forget } = this.needs;
    const before = db.meta(UNSWEPT);
    if (before === undefined) return;
    for (let last = this.endOfBatch(); last !== null; last = this.endOfBatch()) {
      this.deleteThrough(last);
      await pace.breathe();
    }
    await store.index.compact(pace);
    await forget(before, pace);
    while (db.shrink()) await pace.breathe();
    db.run("DELETE FROM meta WHERE name = ?", UNSWEPT);
  }

  /** A chain can lose only its start, so the first entry that is not old enough keeps all that follow. */
  private async lastBefore(beforeMs: number, pace: Pace): Promise<number> {
    const { entries } = this.needs.store;
    let last = entries.pruned;
    for await (const link of entries.links({ after: last, through: entries.head().seq }, pace)) {
      if (!(Date.parse(timeOf(entryIn(link))) < beforeMs)) break;
      last = link.seq;
    }
    return last;
  }

  private async export(span: Span, pace: Pace): Promise<{ file: string; checkpoint: Checkpoint }> {
    const { db, store, folder } = this.needs;
    const { entries } = store;
    const head = entries.at(span.through)?.hash ?? "";
    // After a backup is restored, other entries can have the same numbers.
    const file = join(folder, `log-${span.after + 1}-${span.through}-${head.slice(0, 8)}.jsonl`);
    async function* chain(): Chain {
      const { format, checkpoint } = entries;
      yield {
        type: "shonin.log",
        format,
        bridge: db.bridgeId,
        length: span.through,
        checkpoint,
        pruned: true,
      };
      yield* entries.links(span, pace);
    }
    await mkdir(folder, { recursive: true, mode: 0o700 });
    let checkpoint!: Checkpoint;
    await writeChain(chain(), file, async (draft) => {
      checkpoint = (await verifyChain(fileChain(draft), { head, step: () => pace.breathe() })).checkpoint();
    });
    for (const each of [folder, dirname(folder)]) await syncFolder(each);
    return { file, checkpoint };
  }

  /** The last of the pruned rows that one short commit can delete. Null if none is left. */
  private endOfBatch(): number | null {
    const { db, store } = this.needs;
    const sql = `SELECT seq, octet_length(body) AS bytes FROM log WHERE seq <= ? ORDER BY seq LIMIT ${ROWS_PER_COMMIT}`;
    let [last, total] = [null as number | null, 0];
    for (const { seq, bytes } of db.all<{ seq: number; bytes: number }>(sql, store.entries.pruned)) {
      total += bytes;
      if (last !== null && total > BYTES_PER_COMMIT) break;
      last = seq;
    }
    return last;
  }

  private deleteThrough(through: number): void {
    const { db, store } = this.needs;
    db.transaction(() => {
      store.results.removeThrough(through);
      store.index.remove(through);
      db.run("DELETE FROM log WHERE seq <= ?", through);
    });
  }
}

/** A new name is safe from a power cut only once its folder is synced. */
async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}
