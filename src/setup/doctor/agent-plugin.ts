// What would stop the asks of an agent that is connected by a plugin.
import type { PluginProfile } from "../../agents/profile.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import { readPlugin } from "../agent-plugin.js";
import { goneFrom } from "../hook-settings.js";
import { SettingsFile } from "../settings-file.js";
import { judgeProbe } from "./probe.js";

/** It throws, naming the line, for a settings file that the agent cannot read. */
export async function checkPlugin(profile: PluginProfile, path: string, runsIt: boolean): Promise<Finding[]> {
  const { id, title, install } = profile;
  const check = `${id}-plugin`;
  const again = `Run \`shonin connect ${id}\`.`;
  const plugin = readPlugin(profile, path);
  if (!plugin) return [error(check, `${path} is no longer the plugin.`, again)];
  if (path !== install.file())
    return [
      error(check, `The plugin is in ${path}, but ${title} now looks for it in ${install.file()}.`, again),
    ];
  const gone = goneFrom(plugin.words);
  if (gone) return [error(check, `The plugin in ${path} needs ${gone}, which is gone.`, again)];
  const { files, findings } = await install.check();
  for (const file of files) new SettingsFile(file, "json");
  return [
    plugin.isCurrent
      ? ok(check, `${title} has the plugin, in ${path}.`)
      : warning(check, `The plugin in ${path} is not the one of this release.`, again),
    ...(runsIt ? [await judgeProbe(profile, install.probe(plugin.text))] : []),
    ...findings,
  ];
}
