import type { AskQueue } from "../queue/queue.js";
import type { Relay } from "./relay.js";

/** Time for a source to come back and give its own word, both after a deadline and after it went. */
const GRACE_MS = 30_000;

/**
 * Only a source declares expiry, so the asks of one that never returns would stay for ever.
 * Each call closes, as `source_lost`, those that are well past their deadline with no source attached.
 */
export function orphanSweeper(queue: AskQueue, relay: Relay): (nowMs: number) => Promise<void> {
  let absentSince = new Map<string, number>();
  return async (nowMs) => {
    const orphans = queue.list().filter(({ ask }) => !relay.isAttached(ask.source.id));
    absentSince = new Map(orphans.map(({ ask }) => [ask.source.id, absentSince.get(ask.source.id) ?? nowMs]));
    const overdue = orphans.filter(
      ({ ask }) =>
        nowMs - Math.max(Date.parse(ask.expiresAt), absentSince.get(ask.source.id) ?? nowMs) > GRACE_MS,
    );
    await Promise.all(overdue.map(({ ask }) => queue.abandon(ask.id, "source_lost")));
  };
}
