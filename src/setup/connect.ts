// What `shonin connect` and `shonin disconnect` change.

import { checkBridgeFlags, readToken } from "../agents/access.js";
import type { AgentProfile, HookProfile, Input } from "../agents/profile.js";
import { homeFiles } from "../home/paths.js";
import { readSettings, updateSettings } from "../home/settings.js";
import { planAgentPlugin, readPlugin } from "./agent-plugin.js";
import { planEdits } from "./edit-file.js";
import { askEventsOf, type ConnectFlags, findHooks, flagsOf, groupFor } from "./hook-settings.js";
import { planLauncher } from "./launcher.js";
import { differences, type Plan } from "./plan.js";
import { type Edit, SettingsFile } from "./settings-file.js";
import { requireStrictJson } from "./strict-json.js";
import { planUndo } from "./uninstall.js";

/** An option that is absent keeps the value that the installed hook has; `false` switches it off. */
export type ConnectOptions = { [Name in keyof ConnectFlags]?: ConnectFlags[Name] | false };

export function flagsInForce(profile: AgentProfile, given: ConnectOptions): ConnectFlags {
  const earlier = installedFlags(profile) ?? {};
  // A token is never carried over to another address.
  if (given.url !== undefined && given.url !== earlier.url) earlier.tokenFile = undefined;
  const changes = Object.entries(given).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value === false ? undefined : value]],
  );
  return { ...earlier, ...Object.fromEntries(changes) };
}

function installedFlags(profile: AgentProfile): ConnectFlags | undefined {
  if ("serve" in profile) return readPlugin(profile)?.flags;
  const { id, install } = profile;
  const [hook] = findHooks(new SettingsFile(install.file(), "json"), id, install.events[0]);
  return hook && flagsOf(hook, profile);
}

export async function planConnect(home: string, profile: AgentProfile, given: ConnectOptions): Promise<Plan> {
  const flags = flagsInForce(profile, given);
  checkBridgeFlags(flags);
  if (flags.tokenFile) readToken(flags.tokenFile);
  return [
    ...planLauncher(home),
    ...("serve" in profile ? await planAgentPlugin(home, profile, flags) : planHooks(home, profile, flags)),
    ...planListing(home, profile.id, !flags.url),
  ];
}

function planHooks(home: string, profile: HookProfile, flags: ConnectFlags): Plan {
  const { id, install } = profile;
  requireStrictJson(profile, install.file());
  const edits = (theirs: SettingsFile): Edit[] =>
    [...askEventsOf(install), ...install.sessionEvents].flatMap((event) => {
      const isWanted = !flags.asksOnly || !install.sessionEvents.includes(event);
      return editsFor(theirs, id, event, isWanted ? groupFor(profile, event, home, flags) : undefined);
    });
  return planEdits({ home, owner: `agent:${id}`, path: install.file(), format: "json", edits });
}

export function planDisconnect(home: string, { id }: Pick<AgentProfile, "id">): Plan {
  return planUndo(home, (owner) => owner === `agent:${id}`);
}

/** Another hook of ours would raise every ask twice, so it goes where it is alone in its group. */
function editsFor(theirs: SettingsFile, agent: string, event: string, wanted: Input | undefined): Edit[] {
  const at = ["hooks", event];
  const others = findHooks(theirs, agent, event).filter(
    ({ group }) =>
      (group.hooks as unknown[]).length === 1 && JSON.stringify(group) !== JSON.stringify(wanted),
  );
  return [...(wanted ? [{ at, add: wanted }] : []), ...others.map(({ group }) => ({ at, drop: group }))];
}

/** A listed agent's hook starts this home's bridge, which then stays up. */
export function planListing(home: string, agent: string, listed: boolean): Plan {
  const read = (): string[] => readSettings(home).agents ?? [];
  const changed = (old: string[]): string[] =>
    listed ? [...old, agent] : old.filter((name) => name !== agent);
  const old = read();
  if (old.includes(agent) === listed) return [];
  const apply = (): void => {
    // The same plan may have listed another agent since.
    const agents = changed(read());
    updateSettings(home, { agents: agents.length > 0 ? agents : undefined });
  };
  return [
    {
      path: homeFiles(home).settings,
      summary: differences({ agents: old }, { agents: changed(old) }),
      apply,
    },
  ];
}
