import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../protocol/ask.js";
import type { Session } from "../protocol/sessions.js";
import type { Background } from "../server/feature.js";
import type { Alert } from "./alerts.js";
import type { Delivery, Outlet } from "./outlet.js";

const RETRY_MS = [1000, 5000, 20_000];
/** How often a held alert looks whether it may go. Quiet hours, for one, can be changed at any time. */
export const HELD_CHECK_MS = 3000;

/** One try, as things stand at that moment. Undefined once there is nothing left to tell. */
type Attempt = (signal: AbortSignal) => Promise<Delivery> | undefined;

/** Takes each alert to every outlet, and tries again where that may help. No outlet waits for another. */
export class Dispatcher {
  /** The latest delivery under each key. A newer one ends its waiting and its retries. */
  private readonly latest = new Map<string, AbortController>();

  constructor(
    private readonly waiting: () => Ask[],
    private readonly background: Background,
  ) {}

  dispatch(alert: Alert, outlets: Outlet[]): void {
    for (const outlet of outlets) {
      const isHeld = (): boolean => Boolean(outlet.isQuiet?.() || outlet.mustWait?.(this.waiting()));
      // What was held has made no sound yet.
      const quiet = alert.quiet && !isHeld();
      const attempt: Attempt = (signal) => {
        const current = this.refreshed(alert);
        return current && outlet.send({ ...current, quiet }, signal);
      };
      this.background(this.deliver(outlet.id, isHeld, attempt));
    }
  }

  /** `stands` is false once the session has gone on. Of the turns that end in quiet hours, only the last is told. */
  dispatchFinished(session: Session, stands: () => boolean, outlets: Outlet[]): void {
    for (const outlet of outlets) {
      const key = `${outlet.id}\n${outlet.isQuiet?.() ? "finished" : session.id}`;
      const attempt: Attempt = (signal) => (stands() ? outlet.sendFinished?.(session, signal) : undefined);
      this.background(this.deliver(key, () => Boolean(outlet.isQuiet?.()), attempt));
    }
  }

  stop(): void {
    for (const delivery of this.latest.values()) delivery.abort();
  }

  private async deliver(key: string, isHeld: () => boolean, attempt: Attempt): Promise<void> {
    const delivery = new AbortController();
    const { signal } = delivery;
    this.latest.get(key)?.abort();
    this.latest.set(key, delivery);
    try {
      for (const pauseMs of [...RETRY_MS, null]) {
        while (!signal.aborted && isHeld()) await sleep(HELD_CHECK_MS, undefined, { ref: false });
        const { retryAfterMs } = (signal.aborted ? undefined : await attempt(signal)) ?? {};
        if (retryAfterMs === undefined || pauseMs === null || retryAfterMs > DAY_MS) return;
        await sleep(Math.max(pauseMs, retryAfterMs), undefined, { ref: false });
      }
    } finally {
      if (this.latest.get(key) === delivery) this.latest.delete(key);
    }
  }

  private refreshed(alert: Alert): Alert | undefined {
    const waiting = this.waiting();
    const told = new Set(alert.waiting.map(({ id }) => id));
    const ask = waiting.find(({ id }) => id === alert.ask.id) ?? waiting.findLast(({ id }) => told.has(id));
    return ask && { ...alert, ask, waiting };
  }
}

/** No alert is of use after this long. */
export const DAY_MS = 86_400_000;

/** After this, the alert is of no use to anybody. */
export function lastDeadlineMs({ waiting }: Alert): number {
  return waiting.reduce((last, { expiresAt }) => Math.max(last, Date.parse(expiresAt)), 0);
}
