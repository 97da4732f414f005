// Where each agent keeps its hooks, and what ours look like there.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { BridgeFlags } from "../agents/access.js";
import { type Input, isInput } from "../agents/calls.js";
import { type Agent, WAIT_SECONDS } from "../agents/names.js";
import { commandLine, wordsOf } from "../agents/quote.js";
import { cliPath } from "../home/paths.js";
import type { SettingsFile } from "./settings-file.js";

/** A hook of ours in a settings file, whether `connect` or a person wrote it. */
export interface FoundHook {
  group: Input;
  handler: Input;
  /** The group's place in the event's list, and the handler's in the group. */
  place: [number, number];
  words: string[];
}

export const EVENTS: Record<Agent, string[]> = {
  claude: ["PermissionRequest", "PostToolUse", "PostToolUseFailure"],
  codex: ["PermissionRequest"],
};

/** What a hook may take beyond the bridge's wait: to start a bridge, to give up itself, and to send its receipt. */
const MARGIN_SECONDS = 30;

export function hooksFileOf(agent: Agent): string {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME } = process.env;
  return agent === "claude"
    ? resolve(CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json")
    : resolve(CODEX_HOME || join(homedir(), ".codex"), "hooks.json");
}

/** Every path is whole, since an agent may run with another PATH and without SHONIN_HOME. */
export function groupFor(
  agent: Agent,
  event: string,
  home: string,
  flags: BridgeFlags & { wait?: number },
): Input {
  const { url, tokenFile, wait = WAIT_SECONDS[agent] } = flags;
  const asks = event === "PermissionRequest";
  const command = commandLine([
    ...[process.execPath, cliPath, "hook", agent, "--home", home],
    ...(asks ? ["--wait", String(wait)] : []),
    ...(url ? ["--url", url] : []),
    ...(tokenFile ? ["--token-file", resolve(tokenFile)] : []),
  ]);
  const timeout = (asks ? wait : 0) + MARGIN_SECONDS;
  const status = asks ? { statusMessage: "Asking your devices through Shōnin" } : {};
  return { hooks: [{ type: "command", command, timeout, ...status }] };
}

export function findHooks(file: SettingsFile, agent: Agent, event: string): FoundHook[] {
  return itemsOf(file.get("hooks", event)).flatMap(([groupIndex, group]) =>
    itemsOf(group.hooks).flatMap(([index, handler]): FoundHook[] => {
      const words = wordsOf(String(handler.command));
      const at = words.indexOf("hook");
      const isOurs = words[at + 1] === agent && /(?:shonin|dist\/cli\/main\.js)"?$/.test(words[at - 1] ?? "");
      return isOurs ? [{ group, handler, place: [groupIndex, index], words }] : [];
    }),
  );
}

function itemsOf(list: unknown): [number, Input][] {
  return Array.isArray(list) ? [...list.entries()].filter(([, item]) => isInput(item)) : [];
}
