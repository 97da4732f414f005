// The terminal's side of `connect` and `disconnect`.

import type { AgentProfile } from "../agents/profile.js";
import { readJoined } from "../home/joined.js";
import { shoninHome } from "../home/paths.js";
import { type ConnectOptions, flagsInForce, planConnect, planDisconnect } from "../setup/connect.js";
import { checkAgent } from "../setup/doctor/agents.js";
import { refreshBridge } from "./host-bridge.js";
import { carryOut, type PlanFlags } from "./install.js";
import { note } from "./output.js";

export async function connect(profile: AgentProfile, flags: PlanFlags & ConnectOptions): Promise<void> {
  const { url, asksOnly } = flagsInForce(profile, flags);
  const plan = planConnect(shoninHome(), profile, flags);
  const path = profile.install.file();
  const where = url || readJoined(shoninHome()) ? ", on the bridge's host" : "";
  const done = (): string =>
    [
      `Connected ${profile.title}. Next:`,
      `  1. Pair a device, if none is paired yet${where}:  shonin pair`,
      `  2. Start ${profile.id} anew, in the usual way.`,
    ].join("\n");
  if (plan.length > 0 && !asksOnly) {
    note(
      `Besides its asks, ${profile.title} will send your prompts, its last message of each turn, and the end of each allowed command's output to the bridge and your devices. Secrets in them are masked. To send only asks, add --asks-only.\n`,
    );
  }
  const afterwards = (): Promise<void> => refreshBridge(shoninHome());
  await carryOut(plan, flags, {
    afterwards,
    done,
    unchanged: `Nothing to change: ${path} already has the hook.`,
  });
  if (flags.dryRun && plan.length > 0) return;
  for (const { level, message, fix } of await checkAgent(profile, path)) {
    if (level !== "ok")
      note(`\n${level === "error" ? "Asks cannot arrive yet" : "Warning"}: ${message}\n${fix}`);
  }
}

export async function disconnect(profile: AgentProfile, flags: PlanFlags): Promise<void> {
  const plan = planDisconnect(shoninHome(), profile);
  await carryOut(plan, flags, {
    done: () => `Disconnected ${profile.title}. The log and the paired devices stay.`,
    unchanged: `Nothing to take back: ${profile.title} is not connected.`,
  });
}
