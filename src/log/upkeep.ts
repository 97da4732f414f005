import { homeFiles } from "../home/paths.js";
import { readSettings } from "../home/settings.js";
import { ShoninError } from "../protocol/errors.js";
import type { Pruned } from "../protocol/log.js";
import type { PruneRecord } from "../store/log/chain.js";
import { Pruner, type PrunerNeeds } from "../store/log/pruner.js";
import { Pace } from "../store/pace.js";

const QUIET_MS = 1000;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

export interface UpkeepNeeds extends Omit<PrunerNeeds, "folder"> {
  home: string;
  report(error: unknown): void;
}

/** Runs the log's long jobs, indexing and pruning, one at a time. */
export class Upkeep {
  private readonly pruner: Pruner;
  private readonly stopping = new AbortController();
  private lastJob: Promise<unknown> = Promise.resolve();
  private isIndexQueued = false;
  private quiet: NodeJS.Timeout | undefined;
  private hourly: NodeJS.Timeout | undefined;

  constructor(private readonly needs: UpkeepNeeds) {
    this.pruner = new Pruner({ ...needs, folder: homeFiles(needs.home).pruned });
  }

  start(): void {
    this.inBackground((pace) => this.pruner.sweep(pace));
    this.pruneByAge();
    this.hourly = setInterval(() => this.pruneByAge(), HOUR_MS);
    this.quiet = setTimeout(() => this.index(), QUIET_MS);
  }

  /** A job ends at its next pause, and the next bridge takes it up. */
  async stop(): Promise<void> {
    clearInterval(this.hourly);
    clearTimeout(this.quiet);
    this.stopping.abort(new ShoninError("failed", "The bridge is stopping."));
    await this.lastJob;
  }

  pace(): Pace {
    return new Pace(this.stopping.signal);
  }

  /** Asks come in bursts, and the index can wait for the end of one. */
  indexWhenQuiet(): void {
    this.quiet?.refresh();
  }

  index(): void {
    if (this.isIndexQueued) return;
    this.isIndexQueued = true;
    this.inBackground((pace) => {
      this.isIndexQueued = false;
      return this.needs.store.index.catchUp(pace);
    });
  }

  prune(before: string, by: PruneRecord["by"]): Promise<Pruned> {
    return this.inTurn((pace) => this.pruner.prune(before, by, pace));
  }

  /** It cuts at midnight UTC, so that it writes at most one export a day. */
  private pruneByAge(): void {
    this.inBackground(async (pace) => {
      const days = readSettings(this.needs.home).pruneAfterDays;
      if (days === undefined) return;
      const before = new Date((Math.floor(Date.now() / DAY_MS) - days) * DAY_MS).toISOString();
      await this.pruner.prune(before, { kind: "setting", id: null, name: "pruneAfterDays" }, pace);
    });
  }

  private inBackground(job: (pace: Pace) => Promise<void>): void {
    this.inTurn(job).catch((error) => this.stopping.signal.aborted || this.needs.report(error));
  }

  private inTurn<T>(job: (pace: Pace) => Promise<T>): Promise<T> {
    const done = this.lastJob.then(() => {
      this.stopping.signal.throwIfAborted();
      return job(this.pace());
    });
    this.lastJob = done.catch(() => {});
    return done;
  }
}
