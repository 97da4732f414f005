import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { ShoninError } from "../protocol/errors.js";
import { doJob, type Job, packJob, type Result, unpackResult } from "./card-jobs.js";

/** With a second one, the largest card does not hold up another source's merely large one. */
const MOST_THREADS = 2;
/** A thread holds tens of MiB, and starts in about a tenth of a second. */
const IDLE_MS = 5000;

/** Does jobs off the main thread. A thread starts when it is needed, and ends when it has been idle. */
export class CardThreads {
  private readonly threads = new Set<Worker>();
  private readonly idle = new Map<Worker, ReturnType<typeof setTimeout>>();
  private readonly waiting: (() => void)[] = [];
  private running = 0;
  private stopped = false;

  /** `program` is the built card-thread.ts. */
  constructor(
    private readonly program: string,
    private readonly report: (error: unknown) => void,
  ) {}

  async run<Given extends Job>(job: Given): Promise<Result<Given>> {
    if (this.running < MOST_THREADS) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return (await this.attempt(job)) as Result<Given>;
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }

  /** Every job that is not done fails. Nothing of it was stored, so its source raises it again. */
  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all([...this.threads].map((thread) => this.end(thread)));
  }

  private async attempt(job: Job): Promise<Result> {
    let thread: Worker | undefined;
    try {
      thread = this.take();
      const reply = await replyOf(thread, packJob(job));
      this.rest(thread);
      return unpackResult(reply);
    } catch (error) {
      if (thread) void this.end(thread);
      if (this.stopped) throw new ShoninError("failed", "The bridge is stopping.");
      if ((error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY")
        throw new ShoninError("too_large", "The bridge ran out of memory while it read this call.");
      // An upgrade removes the program from under a bridge that still runs. Slow is better than no card.
      this.report(error);
      return doJob(job);
    }
  }

  private take(): Worker {
    if (this.stopped) throw new Error("The threads have been stopped.");
    for (const [thread, timer] of this.idle) {
      clearTimeout(timer);
      this.idle.delete(thread);
      return thread;
    }
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const thread = new Worker(this.program);
    // A job hears of its thread's error. Without a listener, any other error would end the bridge.
    thread.on("error", () => void this.end(thread));
    this.threads.add(thread);
    return thread;
  }

  private rest(thread: Worker): void {
    if (this.stopped) throw new Error("The threads have been stopped.");
    this.idle.set(
      thread,
      setTimeout(() => void this.end(thread), IDLE_MS),
    );
  }

  private async end(thread: Worker): Promise<void> {
    clearTimeout(this.idle.get(thread));
    this.idle.delete(thread);
    this.threads.delete(thread);
    await thread.terminate();
  }
}

async function replyOf(thread: Worker, job: Job): Promise<unknown> {
  const gone = new AbortController();
  const abort = (): void => gone.abort();
  thread.once("exit", abort).once("messageerror", abort);
  try {
    thread.postMessage(job);
    return (await once(thread, "message", { signal: gone.signal }))[0];
  } finally {
    thread.off("exit", abort).off("messageerror", abort);
  }
}
