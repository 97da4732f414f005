// `shonin connect` and `shonin disconnect`.

import { type BridgeFlags, checkBridgeFlags, readToken } from "../agents/access.js";
import type { Input } from "../agents/calls.js";
import { type Agent, titleOf } from "../agents/names.js";
import { carryOut, type PlanFlags } from "../cli/install.js";
import { note } from "../cli/output.js";
import { homeFiles, shoninHome } from "../home/paths.js";
import { readSettings, updateSettings } from "../home/settings.js";
import { checkAgent } from "./doctor/agents.js";
import { planEdits } from "./edit-file.js";
import { EVENTS, findHooks, groupFor, hooksFileOf } from "./hook-settings.js";
import { differences, type Plan } from "./plan.js";
import type { Edit, SettingsFile } from "./settings-file.js";
import { planUndo } from "./uninstall.js";

export async function connect(
  agent: Agent,
  flags: PlanFlags & BridgeFlags & { wait?: number },
): Promise<void> {
  checkBridgeFlags(flags);
  if (flags.tokenFile) readToken(flags.tokenFile);
  const home = shoninHome();
  const path = hooksFileOf(agent);
  const edits = (theirs: SettingsFile): Edit[] =>
    EVENTS[agent].flatMap((event) => editsFor(theirs, agent, event, groupFor(agent, event, home, flags)));
  const plan = [
    ...planEdits({ home, owner: `agent:${agent}`, path, format: "json", edits }),
    ...planListing(home, agent, !flags.url),
  ];
  const where = flags.url ? ", on the bridge's host" : "";
  const done = (): string =>
    [
      `Connected ${titleOf(agent)}. Next:`,
      `  1. Pair a device, if none is paired yet${where}:  shonin pair`,
      `  2. Start ${agent} anew, in the usual way.`,
    ].join("\n");
  await carryOut(plan, flags, { done, unchanged: `Nothing to change: ${path} already has the hook.` });
  if (flags.dryRun && plan.length > 0) return;
  for (const { level, message, fix } of checkAgent(agent, path)) {
    if (level !== "ok")
      note(`\n${level === "error" ? "Asks cannot arrive yet" : "Warning"}: ${message}\n${fix}`);
  }
}

export async function disconnect(agent: Agent, flags: PlanFlags): Promise<void> {
  const plan = planUndo(shoninHome(), (owner) => owner === `agent:${agent}`);
  await carryOut(plan, flags, {
    done: () => `Disconnected ${titleOf(agent)}. The log and the paired devices stay.`,
    unchanged: `Nothing to take back: ${titleOf(agent)} is not connected.`,
  });
}

/** Another hook of ours would raise every ask twice, so it goes where it is alone in its group. */
function editsFor(theirs: SettingsFile, agent: Agent, event: string, wanted: Input): Edit[] {
  const at = ["hooks", event];
  const others = findHooks(theirs, agent, event).filter(
    ({ group }) =>
      (group.hooks as unknown[]).length === 1 && JSON.stringify(group) !== JSON.stringify(wanted),
  );
  return [{ at, add: wanted }, ...others.map(({ group }) => ({ at, drop: group }))];
}

/** A listed agent's hook starts this home's bridge, which then stays up. */
function planListing(home: string, agent: Agent, listed: boolean): Plan {
  const { agents: old = [] } = readSettings(home);
  if (old.includes(agent) === listed) return [];
  const agents = listed ? [...old, agent] : old.filter((name) => name !== agent);
  const apply = (): void => updateSettings(home, { agents: agents.length > 0 ? agents : undefined });
  return [{ path: homeFiles(home).settings, summary: differences({ agents: old }, { agents }), apply }];
}
