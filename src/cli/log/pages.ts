// The log as the bridge gives it, a page at a time, so that memory does not grow with it.
import { setTimeout as sleep } from "node:timers/promises";
import { type Ask, type LogFilter, type ShoninClient, ShoninError } from "../../client/index.js";
import type { Params, Result } from "../../protocol/catalogue.js";
import type { Chain } from "../../store/log/export.js";

/** The bridge writes a reply in one go, and nothing else runs meanwhile. */
const PAGE = 200;
const RECONNECTIONS = 4;
const RECONNECT_MS = 500;

export function isLost(error: unknown): boolean {
  return error instanceof ShoninError && ["outcome_unknown", "bridge_unreachable"].includes(error.code);
}

/** A read changes nothing, so it is made again if a stall or a restart ends the connection. */
async function read<M extends "log.list" | "log.chain">(
  client: ShoninClient,
  method: M,
  params: Params<M>,
): Promise<Result<M>> {
  for (let attempt = 0; attempt <= RECONNECTIONS; attempt++) {
    try {
      if (attempt > 0) await sleep(attempt * RECONNECT_MS);
      await client.connect();
      return await client.call(method, params);
    } catch (error) {
      if (!isLost(error)) throw error;
    }
  }
  throw new ShoninError(
    "bridge_unreachable",
    "The connection to the bridge was lost while the log was read.",
  );
}

/** The chain as far as it went at the start. */
export async function* liveChain(client: ShoninClient): Chain {
  const pageAfter = (after: number) => read(client, "log.chain", { after, limit: PAGE });
  let page = await pageAfter(0);
  const { bridge, length, format = 1, checkpoint } = page;
  yield { type: "shonin.log", format, bridge, length, checkpoint };
  for (let last = page.links.at(-1); last; last = page.links.at(-1)) {
    // The bridge reads the next page while this one is used.
    const next = last.seq < length ? pageAfter(last.seq) : undefined;
    next?.catch(() => {});
    for (const link of page.links) if (link.seq <= length) yield link;
    if (!next) return;
    page = await next;
    if (page.checkpoint) throw new ShoninError("failed", "The log was pruned while it was read. Try again.");
  }
}

/** Every ask that matches, oldest first. */
export async function* allAsks(client: ShoninClient, filter: LogFilter): AsyncGenerator<Ask[]> {
  for (let after: number | null = 0; after !== null; ) {
    const page: Result<"log.list"> = await read(client, "log.list", { ...filter, after, limit: PAGE });
    if (page.next !== null && page.next <= after)
      throw new ShoninError("failed", "The bridge is of an earlier release. Upgrade it, or give --limit.");
    yield page.asks;
    after = page.next;
  }
}

/** The `count` asks that come before the newest `skipped`, oldest first. */
export async function* newestAsks(
  client: ShoninClient,
  filter: LogFilter,
  count: number,
  skipped: number,
): AsyncGenerator<Ask[]> {
  const pages: Ask[][] = [];
  let seen = 0;
  for (let before: number | null | undefined; before !== null && seen < skipped + count; ) {
    const limit = Math.min(PAGE, (seen < skipped ? skipped : skipped + count) - seen);
    const page: Result<"log.list"> = await read(client, "log.list", { ...filter, before, limit });
    if (seen >= skipped) pages.push(page.asks);
    seen += page.asks.length;
    before = page.next;
  }
  yield* pages.reverse();
}
