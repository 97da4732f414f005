// What our hooks look like in an agent's settings.
import { resolve } from "node:path";
import type { BridgeFlags } from "../agents/access.js";
import type { AgentProfile, Input, InstalledHook } from "../agents/profile.js";
import { commandLine, wordsOf } from "../agents/quote.js";
import { cliPath } from "../home/paths.js";
import { isObject } from "../protocol/parse.js";
import type { SettingsFile } from "./settings-file.js";

type FoundHook = InstalledHook & { words: string[] };

/** What a hook may take beyond the bridge's wait: to start a bridge, to give up itself, and to send its receipt. */
const MARGIN_SECONDS = 30;

/** Every path is whole, since an agent may run with another PATH and without SHONIN_HOME. */
export function groupFor(
  { id, waitSeconds, install }: AgentProfile,
  event: string,
  home: string,
  flags: BridgeFlags & { wait?: number },
): Input {
  const { url, tokenFile, wait = waitSeconds } = flags;
  const asks = event === install.events[0];
  const command = commandLine([
    ...[process.execPath, cliPath, "hook", id, "--home", home],
    ...(asks ? ["--wait", String(wait)] : []),
    ...(url ? ["--url", url] : []),
    ...(tokenFile ? ["--token-file", resolve(tokenFile)] : []),
  ]);
  const timeout = (asks ? wait : 0) + MARGIN_SECONDS;
  const status = asks ? { statusMessage: "Asking your devices through Shōnin" } : {};
  return { hooks: [{ type: "command", command, timeout, ...status }] };
}

export function findHooks(file: SettingsFile, agent: string, event: string): FoundHook[] {
  const inFile = { path: file.path, setting: (...at: string[]) => file.get(...at) };
  return itemsOf(file.get("hooks", event)).flatMap(([groupIndex, group]) =>
    itemsOf(group.hooks).flatMap(([index, handler]): FoundHook[] => {
      const words = wordsOf(String(handler.command));
      const at = words.indexOf("hook");
      const isOurs = words[at + 1] === agent && /(?:shonin|dist\/cli\/main\.js)"?$/.test(words[at - 1] ?? "");
      return isOurs ? [{ ...inFile, group, handler, place: [groupIndex, index], words }] : [];
    }),
  );
}

function itemsOf(list: unknown): [number, Input][] {
  return Array.isArray(list) ? [...list.entries()].filter(([, item]) => isObject(item)) : [];
}
