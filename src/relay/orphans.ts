import type { AskQueue } from "../queue/queue.js";
import { routeOf } from "../queue/record.js";
import type { Relay } from "./relay.js";

/** Time for a source to come back and give its own word, both after a deadline and after it went. */
const GRACE_MS = 30_000;
/** An ask with a route of its own is one process's. Once that has gone, no later start will speak for it. */
const PROCESS_GRACE_MS = 4000;

/**
 * Only a source declares expiry, so the asks of one that never returns would stay for ever.
 * Each call closes, as `source_lost`, those that are well past their deadline with no source attached.
 */
export function orphanSweeper(queue: AskQueue, relay: Relay): (nowMs: number) => Promise<void> {
  let absentSince = new Map<string, number>();
  return async (nowMs) => {
    const orphans = queue.list().filter((record) => !relay.isAttached(routeOf(record)));
    absentSince = new Map(orphans.map(routeOf).map((route) => [route, absentSince.get(route) ?? nowMs]));
    const overdue = orphans.filter((record) => {
      const absentMs = nowMs - (absentSince.get(routeOf(record)) ?? nowMs);
      if (record.route) return absentMs >= PROCESS_GRACE_MS;
      return Math.min(absentMs, nowMs - Date.parse(record.ask.expiresAt)) > GRACE_MS;
    });
    await Promise.all(overdue.map(({ ask }) => queue.abandon(ask.id, "source_lost")));
  };
}
