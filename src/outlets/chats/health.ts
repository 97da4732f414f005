import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../protocol/errors.js";
import { DAY_MS } from "../dispatcher.js";
import type { OutletNeeds } from "../outlet.js";
import { ChatFailure } from "./service.js";

type Work = "probe" | "sending" | "listening";

const FIRST_PAUSE_MS = 1000;
/** Telegram keeps a tap for only 150 s. */
const LONGEST_PAUSE_MS = 30_000;
/** How long a probe gives the work that it has woken. */
const RECOVERY_MS = 1500;

/** The life of one connection to a chat service: what fails, and when to try again. */
export class Health {
  private readonly life = new AbortController();
  readonly signal = this.life.signal;
  private readonly failures = new Map<Work, { failure: ChatFailure; count: number; atMs: number }>();
  private readonly sleepers = new Set<() => void>();

  constructor(
    private readonly name: string,
    private readonly needs: Pick<OutletNeeds, "logger" | "hub">,
  ) {
    setMaxListeners(0, this.signal);
  }

  get lastError(): string | null {
    const [latest] = [...this.failures.values()].sort((a, b) => b.atMs - a.atMs);
    return latest?.failure.message ?? null;
  }

  isFailing(work: Work): boolean {
    return this.failures.has(work);
  }

  /** How much longer the service has asked to be spared this work. */
  holdOffMs(work: Work): number {
    const last = this.failures.get(work);
    return last ? Math.max(0, last.atMs + last.failure.retryAfterMs - performance.now()) : 0;
  }

  /** Records how one try went, and gives its failure. */
  async attempt(work: Work, once: () => Promise<unknown>): Promise<ChatFailure | undefined> {
    try {
      await once();
      this.clear("probe");
      this.clear(work);
      return undefined;
    } catch (error) {
      const failure = error instanceof ChatFailure ? error : new ChatFailure(messageOf(error));
      if (this.signal.aborted) return failure;
      const count = (this.failures.get(work)?.count ?? 0) + 1;
      this.failures.set(work, { failure, count, atMs: performance.now() });
      if (count > 1) return failure;
      this.needs.logger.warn({ chat: this.name, work, reason: failure.message }, "chat failed");
      this.needs.hub.broadcast("chats", {});
      return failure;
    }
  }

  /** Waits longer after each failure in a row, and never for less than the service has asked. */
  async pause(work: Work): Promise<void> {
    const count = this.failures.get(work)?.count ?? 1;
    const backOffMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (count - 1));
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, backOffMs).unref();
      this.sleepers.add(wake);
    });
    const leftMs = Math.min(DAY_MS, this.holdOffMs(work));
    // A timer may fire a millisecond early.
    if (leftMs > 0) await this.rest(leftMs + 10);
  }

  /** Ends early if the connection does. */
  async rest(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.signal, ref: false }).catch(() => {});
  }

  /** Calls `once` again and again until the connection ends. `once` may call `works` before it returns. */
  async listen(once: (works: () => void) => Promise<void>): Promise<void> {
    const works = (): void => void this.attempt("listening", async () => {});
    while (!this.signal.aborted) {
      const failure = await this.attempt("listening", () => once(works));
      if (failure && !this.signal.aborted) await this.pause("listening");
    }
  }

  /** Brings `lastError` up to date. `isSending` says whether a message still waits to be sent. */
  async probe(once: () => Promise<unknown>, isSending: () => boolean): Promise<void> {
    if (await this.attempt("probe", once)) return;
    this.wake();
    const untilMs = performance.now() + RECOVERY_MS;
    for (;;) {
      if (!isSending() && this.failures.get("sending")?.failure.isPassing) this.clear("sending");
      if (this.failures.size === 0 || performance.now() > untilMs) return;
      await sleep(50);
    }
  }

  end(): void {
    this.life.abort();
    this.wake();
  }

  private clear(work: Work): void {
    if (!this.failures.delete(work)) return;
    this.needs.logger.info({ chat: this.name, work }, "chat works again");
    this.needs.hub.broadcast("chats", {});
  }

  private wake(): void {
    for (const wake of this.sleepers) wake();
  }
}
