import type { Update } from "grammy/types";
import type { Database } from "../../../store/database.js";
import { DAY_MS } from "../../dispatcher.js";
import type { Health } from "../health.js";
import { type Bot, POLL_SECONDS } from "./bot.js";

const CURSOR = "telegram_cursor";
/** Keeps the loop from spinning where there is nothing to wait for, or a server that does not hold a poll. */
const IDLE_MS = 250;

interface Cursor {
  bot: string;
  offset: number;
  atMs: number;
}

interface Reader {
  /** Whose updates these are. */
  botId: string;
  isWanted(): boolean;
  /** It must not wait, so that a slow agent holds up no other press. */
  take(update: Update): void;
}

/** Long polling. An update is marked as read before it is acted on, so a restart never acts on one twice. */
export function readUpdates(db: Database, bot: Bot, health: Health, reader: Reader): Promise<void> {
  /** Telegram drops an update after a day, and after a week without any it may number them anew. */
  function offset(): number | undefined {
    const cursor: Cursor | null = JSON.parse(db.meta(CURSOR) ?? "null");
    return cursor?.bot === reader.botId && Date.now() - cursor.atMs < 2 * DAY_MS ? cursor.offset : undefined;
  }

  return health.listen(async () => {
    if (!reader.isWanted()) return health.rest(IDLE_MS);
    const startedMs = performance.now();
    // After a failure the poll does not wait, so that the recovery shows at once.
    const timeout = health.isFailing("listening") ? 0 : POLL_SECONDS;
    const request = { offset: offset(), timeout, allowed_updates: ["message", "callback_query"] as const };
    const updates = await bot.call((api) => api.getUpdates(request));
    for (const update of updates) {
      if (health.signal.aborted) return;
      const cursor: Cursor = { bot: reader.botId, offset: update.update_id + 1, atMs: Date.now() };
      db.setMeta(CURSOR, JSON.stringify(cursor));
      reader.take(update);
    }
    if (updates.length === 0 && timeout > 0 && performance.now() - startedMs < IDLE_MS)
      await health.rest(IDLE_MS);
  });
}
