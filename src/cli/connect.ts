// The terminal's side of `connect` and `disconnect`.

import type { AgentProfile } from "../agents/profile.js";
import { ACP } from "../agents/profiles/acp.js";
import { readJoined } from "../home/joined.js";
import { shoninHome } from "../home/paths.js";
import { ShoninError } from "../protocol/errors.js";
import { editorAdvice, planAcp } from "../setup/acp.js";
import { type ConnectOptions, flagsInForce, planConnect, planDisconnect } from "../setup/connect.js";
import { checkAgent } from "../setup/doctor/agents.js";
import { refreshBridge } from "./host-bridge.js";
import { carryOut, type PlanFlags } from "./install.js";
import { note } from "./output.js";

export function whatIsSentBy(agent: string): string {
  return `Besides its asks, ${agent} will send your prompts, its last message of each turn, and the end of each allowed command's output to the bridge and your devices. Secrets in them are masked. To send only asks, add --asks-only.`;
}

export async function connect(profile: AgentProfile, flags: PlanFlags & ConnectOptions): Promise<void> {
  const { url, asksOnly, keepPermissions } = flagsInForce(profile, flags);
  const plan = await planConnect(shoninHome(), profile, flags);
  const path = profile.install.file();
  const where = url || readJoined(shoninHome()) ? ", on the bridge's host" : "";
  const done = (): string =>
    [
      `Connected ${profile.title}. Next:`,
      `  1. Pair a device, if none is paired yet${where}:  shonin pair`,
      `  2. Start ${profile.id} anew, in the usual way.`,
    ].join("\n");
  if (plan.length > 0 && !asksOnly) note(`${whatIsSentBy(profile.title)}\n`);
  if (plan.length > 0 && "serve" in profile && !keepPermissions) {
    note(
      `${profile.title} asks only where its settings say so. Where yours say nothing of commands, edits, fetches or an MCP server, this makes them ask. To leave your settings alone, add --keep-permissions.\n`,
    );
  }
  const afterwards = (): Promise<void> => refreshBridge(shoninHome());
  await carryOut(plan, flags, {
    afterwards,
    done,
    unchanged: `Nothing to change: ${path} already has the ${profile.install.by}.`,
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

export async function connectAcp(flags: PlanFlags & ConnectOptions): Promise<void> {
  if (flags.url || flags.tokenFile || flags.wait || flags.interactiveWait || flags.first)
    throw new ShoninError("usage", "The relay takes its options in your editor. See `shonin acp --help`.");
  const home = shoninHome();
  const advice = editorAdvice(home, flags.asksOnly);
  await carryOut(planAcp(home), flags, {
    afterwards: () => refreshBridge(home),
    done: () => `The relay now starts the bridge when it needs one. ${advice}`,
    unchanged: `Nothing to change. ${advice}`,
  });
}

export async function disconnectAcp(flags: PlanFlags): Promise<void> {
  const advice = "To send no more asks here, take `shonin acp --` out of your editor's settings.";
  await carryOut(planDisconnect(shoninHome(), { id: ACP }), flags, {
    done: () => `The relay no longer starts a bridge. ${advice}`,
    unchanged: `Nothing to take back. ${advice}`,
  });
}
