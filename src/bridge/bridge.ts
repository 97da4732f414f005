import { chmodSync, mkdirSync, rmSync } from "node:fs";
import type { Logger } from "pino";
import { hermesFeature } from "../adapter/feature.js";
import type { DirectHermes } from "../adapter/runs/direct.js";
import { Credentials } from "../devices/credentials.js";
import { decisionFeature } from "../devices/decisions.js";
import { deviceFeature } from "../devices/methods.js";
import { Nonces } from "../devices/nonces.js";
import { passkeyFeature } from "../devices/passkeys/feature.js";
import { writeAddress } from "../home/address.js";
import { homeFiles } from "../home/paths.js";
import type { Settings } from "../home/settings.js";
import { pushFeature } from "../outlets/web-push/feature.js";
import { Grants } from "../policy/grants/grants.js";
import { grantFeature } from "../policy/grants/methods.js";
import { Retries } from "../policy/grants/retries.js";
import { supervisorFeature } from "../policy/supervisor/feature.js";
import { AskQueue } from "../queue/queue.js";
import { orphanSweeper } from "../relay/orphans.js";
import { Relay } from "../relay/relay.js";
import { agentFeature } from "../relay/sources/feature.js";
import { Hub } from "../server/hub.js";
import type { Addresses } from "../server/listen.js";
import { serve } from "../server/server.js";
import { ActivityFeed } from "../sessions/feed.js";
import { SqliteAskStore } from "../store/ask-store.js";
import { Database } from "../store/database.js";
import { lockHome } from "../store/lock.js";
import type { Core, Feature } from "./core.js";

export interface BridgeOptions {
  home: string;
  settings: Settings;
  logger: Logger;
  /** A Hermes that has no plugin. */
  hermes?: DirectHermes;
}

export interface Bridge {
  core: Core;
  /** Whether a gateway is linked, an ask is open, or an agent relies on this bridge. */
  isBusy(): boolean;
  stop(): Promise<void>;
}

/** Puts the rooms together. It resolves once the bridge serves; if it rejects, nothing is left open. */
export async function startBridge({ home, settings, logger, hermes }: BridgeOptions): Promise<Bridge> {
  const undo: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    chmodSync(home, 0o700);
    undo.push(lockHome(home));
    const db = new Database(homeFiles(home).database);
    undo.push(() => db.close());

    let addresses: Addresses;
    const core = assemble({ home, settings, logger, db, addresses: () => addresses });
    undo.push(() => core.relay.stop());
    const features: Feature[] = [];
    for (const start of FEATURES) {
      const feature = await start(core, hermes);
      features.push(feature);
      undo.push(() => feature.stop?.());
    }

    const server = await serve(core, features);
    undo.push(server.close);
    addresses = server.addresses;
    writeAddress(home, addresses.localUrl);
    undo.push(() => rmSync(homeFiles(home).address, { force: true }));

    const sweep = orphanSweeper(core.queue, core.relay);
    const sweeping = setInterval(() => core.background(sweep(Date.now())), 5000);
    undo.push(() => clearInterval(sweeping));
    const isBusy = (): boolean =>
      core.queue.list().length > 0 || features.some((feature) => feature.isBusy?.());
    return { core, isBusy, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

const FEATURES: ((core: Core, hermes?: DirectHermes) => Feature | Promise<Feature>)[] = [
  deviceFeature,
  decisionFeature,
  grantFeature,
  hermesFeature,
  agentFeature,
  supervisorFeature,
  pushFeature,
  passkeyFeature,
];

function assemble(base: Pick<Core, "home" | "settings" | "logger" | "db" | "addresses">): Core {
  const { db, home, logger } = base;
  const store = new SqliteAskStore(db);
  const grants = new Grants(db);
  const queue = new AskQueue(store, grants);
  const hub = new Hub();
  queue.on("changed", ({ ask }) => {
    hub.broadcast(ask.settledAt ? "closed" : "ask", ask);
    if (ask.settledAt)
      logger.info({ ask: ask.id, state: ask.state, by: ask.by?.id, cause: ask.cause }, "ask closed");
  });
  return {
    ...base,
    store,
    grants,
    queue,
    hub,
    relay: new Relay(queue),
    retries: new Retries(queue, grants.held),
    credentials: new Credentials(db, home),
    nonces: new Nonces(),
    activity: new ActivityFeed(db, (activity) => hub.broadcast("activity", activity)),
    decisionGuards: [],
    background: (work) => void work.catch((err) => logger.error({ err }, "background work failed")),
  };
}
