// The parts that every feature may be given. A feature's own type says which of them it uses.

import type { Logger } from "pino";
import { Credentials } from "../devices/credentials.js";
import { cardThreadPath } from "../home/paths.js";
import type { Settings } from "../home/settings.js";
import type { Policy } from "../queue/ports.js";
import { AskQueue } from "../queue/queue.js";
import { CardThreads } from "../relay/card-threads.js";
import { Intake } from "../relay/intake.js";
import { Relay } from "../relay/relay.js";
import { Secrets } from "../relay/secrets.js";
import type { Background } from "../server/feature.js";
import { Hub } from "../server/hub.js";
import type { Addresses } from "../server/listen.js";
import { SqliteAskStore } from "../store/ask-store.js";
import type { Database } from "../store/database.js";

interface Ground {
  home: string;
  settings: Settings;
  logger: Logger;
  db: Database;
  addresses(): Addresses;
}

export type Parts = ReturnType<typeof assemble>;

export function assemble(ground: Ground) {
  const { db, home, logger } = ground;
  const report = (err: unknown): void => logger.error({ err }, "background work failed");
  const background: Background = (work) => void work.catch(report);
  const credentials = new Credentials(db, home, report);
  const isInForce = (id: string): boolean => credentials.get(id) !== undefined;
  const store = new SqliteAskStore(db);
  /** The features fill this in, before the first ask can arrive. */
  const policies: Policy[] = [];
  const queue = new AskQueue({ store, policies, isInForce, report });
  const hub = new Hub();
  queue.on("changed", ({ ask }) => {
    hub.broadcast(ask.settledAt ? "closed" : "ask", ask);
    if (ask.settledAt)
      logger.info({ ask: ask.id, state: ask.state, by: ask.by?.id, cause: ask.cause }, "ask closed");
  });
  const relay = new Relay(queue);
  const secrets = new Secrets(db.secret);
  const cardThreads = new CardThreads(cardThreadPath(), report);
  const intake = new Intake(queue, relay, secrets, cardThreads);
  const { bridgeId } = db;
  return {
    ...ground,
    bridgeId,
    report,
    background,
    credentials,
    isInForce,
    store,
    policies,
    queue,
    hub,
    relay,
    secrets,
    cardThreads,
    intake,
  };
}
