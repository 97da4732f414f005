import { ensureBridge } from "../agents/access.js";
import { readAddress } from "../home/address.js";
import { readConfig } from "../setup/hermes-home.js";
import { EXTRA } from "../setup/setup.js";
import { hermesHomesSetUp } from "../setup/uninstall.js";

/** Starts this home's bridge if an agent or a Hermes uses it. That Hermes may have no gateway to start it. */
export async function ensureHostBridge(home: string): Promise<void> {
  if (readAddress(home)) return;
  const isLocal = (hermesHome: string): boolean => !readConfig(hermesHome).get(...EXTRA, "url");
  await ensureBridge(home, hermesHomesSetUp(home).some(isLocal));
}
