// What would stop a connected agent's asks from arriving.

import type { AgentProfile, HookProfile, InstalledHook } from "../../agents/profile.js";
import { PROFILES } from "../../agents/profiles/index.js";
import { readSettings } from "../../home/settings.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import { askEventsOf, findHooks, goneFrom } from "../hook-settings.js";
import { readRecord } from "../record.js";
import { SettingsFile } from "../settings-file.js";
import { requireStrictJson } from "../strict-json.js";
import { checkPlugin } from "./agent-plugin.js";
import { probeHook } from "./probe.js";

/** With `runsHooks`, each hook is run as well as read, which may start the bridge. */
export async function checkAgents(home: string, runsHooks = false): Promise<Finding[]> {
  const recorded = Object.entries(readRecord(home));
  const { agents = [] } = readSettings(home);
  const checks = PROFILES.flatMap((profile) => {
    // Beside a plugin, the record also has the settings that make its agent ask.
    const own = profile.install.by === "plugin" ? "folder" : "file";
    const paths = recorded.flatMap(([path, { owner, kind }]) =>
      owner === `agent:${profile.id}` && kind === own ? [path] : [],
    );
    if (paths.length === 0 && agents.includes(profile.id)) paths.push(profile.install.file());
    return paths.map((path) => checkAgent(profile, path, runsHooks));
  });
  return (await Promise.all(checks)).flat();
}

export async function checkAgent(profile: AgentProfile, path: string, runsHook = false): Promise<Finding[]> {
  try {
    return await ("serve" in profile
      ? checkPlugin(profile, path, runsHook)
      : checkHooks(profile, path, runsHook));
  } catch (cause) {
    return [error(`${profile.id}-${profile.install.by}`, messageOf(cause), "Mend the file.")];
  }
}

async function checkHooks(profile: HookProfile, path: string, runsHook: boolean): Promise<Finding[]> {
  const { id: agent, title, install } = profile;
  const check = `${agent}-hook`;
  const again = `Run \`shonin connect ${agent}\`.`;
  requireStrictJson(profile, path);
  const file = new SettingsFile(path, "json");
  const [hook] = findHooks(file, agent, install.events[0]);
  if (!hook) return [error(check, `${path} no longer has the hook.`, again)];
  const { words } = hook;
  const gone = goneFrom(words);
  if (gone) return [error(check, `The hook in ${path} needs ${gone}, which is gone.`, again)];
  const events = [
    ...askEventsOf(install).slice(1),
    ...(words.includes("--sessions") ? install.sessionEvents : []),
  ];
  const others = events.flatMap((event) => findHooks(file, agent, event));
  const absent = events.find((event) => !others.some((other) => other.event === event));
  const loss = install.events.includes(absent ?? "")
    ? "cards outlast a Yes in the terminal"
    : install.sessionEvents.includes(absent ?? "")
      ? "sessions are not followed in full"
      : "some prompts do not arrive";
  return [
    absent
      ? warning(check, `${path} lacks the ${absent} hook, so ${loss}.`, again)
      : ok(check, `${title} has the hook, in ${path}.`),
    ...checkMatcher(check, hook),
    ...(runsHook ? [await probeHook(profile, hook)] : []),
    ...(await install.check(hook, others)),
  ];
}

function checkMatcher(check: string, { path, group: { matcher } }: InstalledHook): Finding[] {
  if (!matcher || matcher === "*" || matcher === ".*") return [];
  return [
    warning(
      check,
      `The hook asks only about tools that match ${JSON.stringify(matcher)}.`,
      `Remove its matcher from ${path}.`,
    ),
  ];
}
