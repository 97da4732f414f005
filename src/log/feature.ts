import type { Ask } from "../protocol/ask.js";
import type { AskQueue } from "../queue/queue.js";
import type { Feature } from "../server/feature.js";
import { Upkeep, type UpkeepNeeds } from "./upkeep.js";

interface LogNeeds extends UpkeepNeeds {
  queue: AskQueue;
  /** The ask, offering a retry only if one is still possible. */
  current(ask: Ask): Ask;
}

/** Searching, exporting and pruning the log. */
export function logFeature(needs: LogNeeds): Feature {
  const { db, store, queue, current } = needs;
  const upkeep = new Upkeep(needs);
  queue.on("changed", () => upkeep.indexWhenQuiet());
  return {
    handlers: {
      "log.list": async (filter) => {
        const { records, next } = await store.reader.records(filter, upkeep.pace());
        const asks = records.map(({ ask }) => current(ask));
        upkeep.index();
        return { asks: filter.after === undefined ? asks.reverse() : asks, next };
      },
      "log.chain": async ({ after, limit }) => ({
        bridge: db.bridgeId,
        ...(await store.reader.chain(after, limit, upkeep.pace())),
      }),
      "log.prune": ({ before }, { credential: { role, id, name } }) =>
        upkeep.prune(before, { kind: role === "device" ? "device" : "host", id, name }),
    },
    start: () => upkeep.start(),
    stop: () => upkeep.stop(),
  };
}
