// The bridge as a service of this user. Without a service manager, it is a process in the background.
import { existsSync } from "node:fs";
import { readAddress } from "../home/address.js";
import { homeFiles, shoninHome } from "../home/paths.js";
import { digest } from "../home/values.js";
import { ShoninError } from "../protocol/errors.js";
import { inTurn, START_MS, startInBackground, waitFor } from "./background.js";
import { launchd } from "./managers/launchd.js";
import type { ServiceManager } from "./managers/manager.js";
import { systemd } from "./managers/systemd.js";
import { replaceBridge, runningBridge, stopBridge } from "./running.js";

const MANAGERS = [systemd, launchd];

/** Each SHONIN_HOME has a service of its own. */
export function serviceName(home: string): string {
  return home === shoninHome({}) ? "shonin" : `shonin-${digest(home).slice(0, 8)}`;
}

export function availableManager(): ServiceManager | undefined {
  return MANAGERS.find((manager) => manager.isRunning());
}

/** The manager that has this home's service. */
export function installedManager(home: string): ServiceManager | undefined {
  return MANAGERS.find((manager) => existsSync(manager.fileOf(serviceName(home))));
}

/** A shell that was opened with `su`, for one, cannot reach the manager. */
function managerInCharge(home: string): ServiceManager | undefined {
  const manager = installedManager(home);
  return manager?.isRunning() ? manager : undefined;
}

/** Afterwards a bridge runs that does not exit when it is idle. */
export function startService(home: string): Promise<void> {
  return inTurn(home, () => start(home));
}

async function start(home: string): Promise<void> {
  const manager = managerInCharge(home);
  const running = await runningBridge(home);
  if (running?.mode === "foreground") return;
  if (manager) {
    manager.start(serviceName(home));
    return awaitService(home);
  }
  if (running?.mode === "service" || running?.started?.flags.includes("--stay")) return;
  if (running) await stopBridge(home, running);
  await startInBackground(home, { flags: ["--managed", "--stay"], folder: home });
}

export async function stopService(home: string): Promise<void> {
  managerInCharge(home)?.stop(serviceName(home));
  const running = await runningBridge(home);
  if (running) await stopBridge(home, running);
}

export function restartService(home: string): Promise<void> {
  return inTurn(home, async () => {
    const running = await runningBridge(home);
    if (running?.mode === "foreground" && !installedManager(home)) return replaceBridge(home, running);
    await stopService(home);
    await start(home);
  });
}

/** A manager reports success once it has started the process, whether or not that can serve. */
export async function awaitService(home: string): Promise<void> {
  const isServing = (): boolean => Boolean(readAddress(home)?.started?.flags.includes("--service"));
  if (await waitFor(isServing, START_MS)) return;
  throw new ShoninError(
    "failed",
    `The service does not serve. The cause is at the end of ${homeFiles(home).log}, and \`shonin serve\` prints it too.`,
  );
}
