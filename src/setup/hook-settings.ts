// What our hooks look like in an agent's settings.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { HookFlags } from "../agents/hook.js";
import type { AgentProfile, HookProfile, Input, InstalledHook } from "../agents/profile.js";
import { commandLine, wordsOf } from "../agents/quote.js";
import { homeFiles } from "../home/paths.js";
import { isObject } from "../protocol/parse.js";
import type { SettingsFile } from "./settings-file.js";

export interface ConnectFlags extends Omit<HookFlags, "sessions"> {
  asksOnly?: boolean;
  /** The settings that make an agent ask are left as they are. */
  keepPermissions?: boolean;
}

/** What a hook may take beyond the bridge's wait: to start a bridge, to give up itself, and to send its receipt. */
const MARGIN_SECONDS = 30;
const INTERACTIVE_WAIT_SECONDS = 8 * 3600;
/**
 * Takes the hook's input and returns at once, while the rest of the line runs on its own. An agent's own way to do
 * that is not enough, since it kills such hooks when it exits, and the end of its last turn would go untold.
 */
const IN_BACKGROUND = [
  ...["exec", "/bin/sh", "-c"],
  'export SHONIN_HOOK_PARENT=$PPID; input=$(cat); (printf %s "$input" | "$0" "$@") >/dev/null 2>&1 &',
];

/** An agent may exit straight after these, before a hook that it does not wait for has even started. */
const LAST_EVENTS = /^(?:Stop|StopFailure|Interrupt|SessionEnd)$/;

export function groupFor(profile: HookProfile, event: string, home: string, flags: ConnectFlags): Input {
  const { events, promptEvents, statusMessage, timeoutOf = (seconds) => seconds } = profile.install;
  if (event !== events[0] && !promptEvents?.some(({ name, waits }) => waits && name === event)) {
    const command = commandLine([...IN_BACKGROUND, ...wordsFor(profile, home, flags, false)]);
    return { hooks: [{ type: "command", command, ...(!LAST_EVENTS.test(event) && { async: true }) }] };
  }
  const timeout = timeoutOf(Math.max(...waitsOf(profile, flags)) + MARGIN_SECONDS);
  return {
    hooks: [
      { type: "command", command: commandLine(wordsFor(profile, home, flags)), timeout, statusMessage },
    ],
  };
}

/** Every path is whole, since an agent may run with another PATH and without SHONIN_HOME. */
export function wordsFor(profile: AgentProfile, home: string, flags: ConnectFlags, asks = true): string[] {
  const { url, tokenFile, first } = flags;
  const [wait, interactiveWait] = waitsOf(profile, flags);
  return [
    ...[homeFiles(home).launcher, "hook", profile.id, "--home", home],
    // A plugin keeps the command's input open, so that cannot be read to its end first.
    ...(asks && profile.install.by === "hook" ? ["--shortcut"] : []),
    ...(asks ? ["--wait", String(wait), "--interactive-wait", String(interactiveWait)] : []),
    ...(asks && first ? ["--first", first] : []),
    ...(flags.asksOnly ? [] : ["--sessions"]),
    ...(url ? ["--url", url] : []),
    ...(tokenFile ? ["--token-file", resolve(tokenFile)] : []),
  ];
}

function waitsOf({ waitSeconds }: AgentProfile, { wait, interactiveWait }: ConnectFlags): [number, number] {
  return [wait ?? waitSeconds, interactiveWait ?? wait ?? INTERACTIVE_WAIT_SECONDS];
}

/** A file that this command line of ours needs, and that no longer exists. */
export function goneFrom(words: string[]): string | undefined {
  const needed = words.filter((_, at) => at < words.indexOf("hook") || words[at - 1] === "--token-file");
  return needed.find((word) => isAbsolute(word) && !existsSync(word));
}

/** The flags from which `wordsFor` made the command for asks. A default does not count as one. */
export function flagsOf({ words }: { words: string[] }, { waitSeconds }: AgentProfile): ConnectFlags {
  const text = (flag: string) => (words.includes(flag) ? words[words.indexOf(flag) + 1] : undefined);
  const seconds = (flag: string, usual: number) =>
    [Number(text(flag))].find((value) => value > 0 && value !== usual);
  const wait = seconds("--wait", waitSeconds);
  return {
    url: text("--url"),
    tokenFile: text("--token-file"),
    first: text("--first") as ConnectFlags["first"],
    wait,
    interactiveWait: seconds("--interactive-wait", wait ?? INTERACTIVE_WAIT_SECONDS),
    // A hook with neither flag is from a release that had no sessions to decline.
    asksOnly: words.includes("--interactive-wait") && !words.includes("--sessions"),
  };
}

export function findHooks(file: SettingsFile, agent: string, event: string): InstalledHook[] {
  const inFile = { path: file.path, event, setting: (...at: string[]) => file.get(...at) };
  return itemsOf(file.get("hooks", event)).flatMap(([groupIndex, group]) =>
    itemsOf(group.hooks).flatMap(([index, handler]): InstalledHook[] => {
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

/** The events that get the hook even with `--asks-only`. */
export function askEventsOf({ events, promptEvents = [] }: HookProfile["install"]): string[] {
  return [...events, ...promptEvents.map(({ name }) => name)];
}
