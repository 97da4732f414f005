import { chmodSync, mkdirSync, rmSync } from "node:fs";
import type { Logger } from "pino";
import { type BridgeAddress, publishAddress, readAddress } from "../home/address.js";
import { isLocked, tryLock } from "../home/lock.js";
import { homeFiles, installedBuild } from "../home/paths.js";
import { readSettings, type Settings } from "../home/settings.js";
import { ShoninError } from "../protocol/errors.js";
import type { Feature } from "../server/feature.js";
import type { Addresses } from "../server/listen.js";
import { serve } from "../server/server.js";
import { Database } from "../store/database.js";
import { type FeatureOptions, startFeatures } from "./features.js";
import { assemble, type Parts } from "./parts.js";

export interface BridgeOptions extends FeatureOptions {
  home: string;
  settings: Settings;
  logger: Logger;
  started?: BridgeAddress["started"];
}

export interface Bridge {
  parts: Parts;
  /** As they were at the start. */
  addresses: Addresses;
  /** Whether a gateway is linked, an ask is open, or an agent relies on this bridge. */
  isBusy(): boolean;
  stop(): Promise<void>;
}

/** Resolves once the bridge serves. If it rejects, nothing is left open. */
export async function startBridge(options: BridgeOptions): Promise<Bridge> {
  const { home, settings, logger, started } = options;
  const undo: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    chmodSync(home, 0o700);
    // Once the lock is held, a dead bridge's address would pass for this one's. The last may die at any moment.
    const removeAddress = (): void => rmSync(homeFiles(home).address, { force: true });
    if (!isLocked(home)) removeAddress();
    undo.push(lockHome(home));
    removeAddress();
    const db = new Database(homeFiles(home).database);
    undo.push(() => db.close());

    let addresses: () => Addresses;
    const parts = assemble({ home, settings, logger, db, addresses: () => addresses() });
    undo.push(() => parts.relay.stop());
    const features: Feature[] = [];
    await startFeatures(parts, options, (feature) => {
      features.push(feature);
      undo.push(() => feature.stop?.());
      return feature;
    });

    undo.push(() => parts.cardThreads.stop());

    const server = await serve(parts, features);
    undo.push(server.close);
    addresses = server.addresses;
    for (const feature of features) feature.start?.();
    undo.push(
      publishAddress(home, { url: addresses().localUrl, pid: process.pid, build: installedBuild(), started }),
    );
    const isBusy = (): boolean => features.some((feature) => feature.isBusy?.()) || hasConnectedAgent(home);
    return { parts, addresses: addresses(), isBusy, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Keeps a second bridge off this home, and returns the way to let go. */
function lockHome(home: string): () => void {
  const release = tryLock(homeFiles(home).lock, 250);
  if (release) return release;
  const pid = readAddress(home)?.pid;
  const which = pid ? ` (process ${pid})` : "";
  throw new ShoninError("failed", `Another bridge is already running in ${home}${which}.`);
}

function hasConnectedAgent(home: string): boolean {
  try {
    return Boolean(readSettings(home).agents?.length);
  } catch {
    // Somebody is editing the file.
    return true;
  }
}
