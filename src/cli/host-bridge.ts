import { readAddress } from "../home/address.js";
import { inTurn } from "../launch/background.js";
import { replaceBridge, runningBridge } from "../launch/running.js";
import { installedManager } from "../launch/service.js";
import { ensureBridge, isCurrent } from "../launch/starter.js";
import { readConfig } from "../setup/hermes-home.js";
import { planLauncher } from "../setup/launcher.js";
import { applyPlan } from "../setup/plan.js";
import { EXTRA } from "../setup/setup.js";
import { hermesHomesSetUp } from "../setup/uninstall.js";
import { note } from "./output.js";

/** Starts this home's bridge if an agent or a Hermes uses it. That Hermes may have no gateway to start it. */
export async function ensureHostBridge(home: string): Promise<void> {
  const isLocal = (hermesHome: string): boolean => !readConfig(hermesHome).get(...EXTRA, "url");
  await ensureBridge(home, !readAddress(home) && hermesHomesSetUp(home).some(isLocal));
}

/** Replaces a running bridge that is of another build, or that started before its settings changed. */
export async function refreshBridge(home: string, hasNewSettings = false): Promise<void> {
  const running = await runningBridge(home);
  if (!running || (isCurrent(running) && !hasNewSettings)) return;
  const why = hasNewSettings ? "its old settings" : "another build of Shōnin";
  if (running.mode === "foreground") {
    note(
      `The bridge (process ${running.pid}) still runs with ${why}. Stop it and start it again, or run \`shonin service restart\`.`,
    );
    return;
  }
  if (installedManager(home)) applyPlan(planLauncher(home));
  await inTurn(home, () => replaceBridge(home, running));
  note(`The bridge ran with ${why}, so it was restarted. Waiting asks were kept.`);
}
