// An agent's plugin: one file, which is the profile's script after a line that names our command.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { PluginProfile } from "../agents/profile.js";
import { packageRoot } from "../home/paths.js";
import { ShoninError } from "../protocol/errors.js";
import { planEdits } from "./edit-file.js";
import { missingFolder } from "./folders.js";
import { type ConnectFlags, flagsOf, wordsFor } from "./hook-settings.js";
import type { Plan } from "./plan.js";
import { readRecord, record } from "./record.js";
import type { SettingsFile } from "./settings-file.js";
import { readBytes, replaceFile } from "./text-file.js";

const KEEPS_PERMISSIONS = " // --keep-permissions";
const FIRST_LINE =
  /^const COMMAND = (\["(?:[^"\\\n]|\\.)*"(?:,"(?:[^"\\\n]|\\.)*")*\]);( \/\/ --keep-permissions)?\n/;

export interface InstalledPlugin {
  text: string;
  /** The command line that it starts. */
  words: string[];
  flags: ConnectFlags;
  /** Whether its script is the one in this package. */
  isCurrent: boolean;
}

/** Undefined unless the file is ours. */
export function readPlugin(
  profile: PluginProfile,
  path = profile.install.file(),
): InstalledPlugin | undefined {
  const text = readBytes(path)?.toString() ?? "";
  const [line, command, keeps] = FIRST_LINE.exec(text) ?? [];
  if (!line || !command) return undefined;
  const words: string[] = JSON.parse(command);
  const flags = { ...flagsOf({ words }, profile), keepPermissions: keeps !== undefined };
  return { text, words, flags, isCurrent: text.slice(line.length) === scriptOf(profile) };
}

export async function planAgentPlugin(
  home: string,
  profile: PluginProfile,
  flags: ConnectFlags,
): Promise<Plan> {
  const { file: path, valuesFor } = await profile.install.askSettings();
  const edits = (theirs: SettingsFile) => (flags.keepPermissions ? [] : valuesFor(Object(theirs.data)));
  return [
    ...planFile(home, profile, flags),
    ...planEdits({ home, owner: `agent:${profile.id}`, path, format: "json", edits }),
  ];
}

function planFile(home: string, profile: PluginProfile, flags: ConnectFlags): Plan {
  const path = profile.install.file();
  const command = JSON.stringify(wordsFor(profile, home, flags));
  const text = `const COMMAND = ${command};${flags.keepPermissions ? KEEPS_PERMISSIONS : ""}\n${scriptOf(profile)}`;
  const [old, known] = [readPlugin(profile), readRecord(home)[path]];
  if (old?.text === text && known) return [];
  if (!old && !known && readBytes(path) !== null)
    throw new ShoninError("failed", `${path} is not Shōnin's plugin. Rename it, and run the command again.`);
  const apply = (): void => {
    const madeFolder = known?.madeFolder ?? missingFolder(path);
    record(home, path, { kind: "folder", owner: `agent:${profile.id}`, madeFolder });
    replaceFile(path, Buffer.from(text));
  };
  return [{ path, summary: [`${old ? "~" : "+"} the plugin, which starts ${command}`], apply }];
}

function scriptOf({ install }: PluginProfile): string {
  return readFileSync(join(packageRoot, install.script), "utf8");
}
