interface Job {
  step(): unknown;
  resolve(value: never): void;
  reject(error: unknown): void;
}

/** What the steps change. Nobody else runs between `commit` and `announce` or `undo`. */
export interface Ledger {
  commit<T>(steps: () => T): T;
  /** The commit failed: take back what its steps did in memory. */
  undo(): void;
  /** It does not throw. */
  announce(): void;
}

/** Bounds how long one commit keeps everybody else waiting. */
const STEPS_PER_COMMIT = 200;

/**
 * Runs steps one after another, in the order given. Those that come together share one durable commit,
 * and none is announced or resolved before it.
 */
export class Writer {
  private readonly jobs: Job[] = [];
  private flushed = Promise.resolve();

  constructor(private readonly ledger: Ledger) {}

  add<T>(step: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.jobs.push({ step, resolve, reject }) > 1) return;
      // Waiting a moment lets the rest of what arrived in this turn of the event loop join in.
      this.flushed = Promise.resolve().then(() => this.flush());
    });
  }

  async idle(): Promise<void> {
    while (this.jobs.length > 0) await this.flushed;
  }

  private flush(): void {
    const jobs = this.jobs.splice(0);
    while (jobs.length > 0) this.run(jobs.splice(0, STEPS_PER_COMMIT));
  }

  private run(jobs: Job[]): void {
    let results: unknown[];
    try {
      results = this.ledger.commit(() => jobs.map(({ step }) => step()));
    } catch (error) {
      this.ledger.undo();
      // One step's failure must not be the others', so each now gets a commit of its own.
      for (const job of jobs) {
        if (jobs.length > 1) this.run([job]);
        else job.reject(error);
      }
      return;
    }
    this.ledger.announce();
    for (const [index, job] of jobs.entries()) job.resolve(results[index] as never);
  }
}
