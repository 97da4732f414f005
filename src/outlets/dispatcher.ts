import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../protocol/ask.js";
import type { Background } from "../server/feature.js";
import type { Alert } from "./alerts.js";
import type { Outlet } from "./outlet.js";

const RETRY_MS = [1000, 5000, 20_000];

/** Takes each alert to every outlet, and tries again where that may help. No outlet waits for another. */
export class Dispatcher {
  /** Each outlet's latest alert. A newer one ends its retries. */
  private readonly latest = new Map<string, AbortController>();

  constructor(
    private readonly waiting: () => Ask[],
    private readonly background: Background,
  ) {}

  dispatch(alert: Alert, outlets: Outlet[]): void {
    for (const outlet of outlets) this.background(this.deliver(alert, outlet));
  }

  stop(): void {
    for (const delivery of this.latest.values()) delivery.abort();
  }

  private async deliver(alert: Alert, outlet: Outlet): Promise<void> {
    const delivery = new AbortController();
    this.latest.get(outlet.id)?.abort();
    this.latest.set(outlet.id, delivery);
    try {
      for (const pauseMs of [...RETRY_MS, null]) {
        const current = delivery.signal.aborted ? null : this.refreshed(alert);
        if (!current) return;
        const { retryAfterMs } = await outlet.send(current, delivery.signal);
        if (retryAfterMs === undefined || pauseMs === null) return;
        const waitMs = Math.max(pauseMs, retryAfterMs);
        if (Date.now() + waitMs > lastDeadlineMs(current)) return;
        await sleep(waitMs, undefined, { ref: false });
      }
    } finally {
      if (this.latest.get(outlet.id) === delivery) this.latest.delete(outlet.id);
    }
  }

  /** The alert as things stand now. Null once none of its asks waits. */
  private refreshed(alert: Alert): Alert | null {
    const waiting = this.waiting();
    const told = new Set(alert.waiting.map(({ id }) => id));
    const ask = waiting.find(({ id }) => id === alert.ask.id) ?? waiting.findLast(({ id }) => told.has(id));
    return ask ? { ...alert, ask, waiting } : null;
  }
}

/** After this, the alert is of no use to anybody. */
export function lastDeadlineMs({ waiting }: Alert): number {
  return waiting.reduce((last, { expiresAt }) => Math.max(last, Date.parse(expiresAt)), 0);
}
