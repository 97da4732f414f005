// Whether OpenCode, started in this folder, would load the plugin and ask at all.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { valueAt } from "../../../home/values.js";
import { error, type Finding, ok, warning } from "../../../protocol/finding.js";
import { isObject } from "../../../protocol/parse.js";
import type { Input, SettingsCheck } from "../../profile.js";
import { settingsIn, settingsOf } from "../../settings.js";
import { gatedIn, matches, personalFiles, type Rule, rulesOf, switchesIn, tableOf } from "./permissions.js";

const CHECK = "opencode-permissions";
const MANAGED = process.platform === "darwin" ? "/Library/Application Support/opencode" : "/etc/opencode";
const ACTIONS: unknown[] = ["ask", "allow", "deny"];
const NAMES = new Map([
  ["bash", "commands"],
  ["edit", "edits"],
  ["webfetch", "fetches"],
]);

export function checkSettings(): SettingsCheck {
  const { OPENCODE_CONFIG_CONTENT: inline = "", OPENCODE_PERMISSION: permission = "" } = process.env;
  const [files, managed] = [filesInForce().filter(existsSync), filesIn(MANAGED).filter(existsSync)];
  const read = (file: string) => ({ place: file, settings: settingsIn(file) });
  const layers = [
    ...files.map(read),
    { place: "OPENCODE_CONFIG_CONTENT", settings: settingsOf(inline) },
    ...managed.map(read),
    { place: "OPENCODE_PERMISSION", settings: { permission: settingsOf(permission) } },
  ];
  return { files: [...files, ...managed], findings: [checkPure() ?? checkPermissions(layers)] };
}

function checkPure(): Finding | undefined {
  if (!/^(?:1|true)$/i.test(process.env.OPENCODE_PURE ?? "")) return undefined;
  return error("opencode-plugins-on", "OpenCode loads no plugins.", "Unset OPENCODE_PURE.");
}

function checkPermissions(layers: { place: string; settings: Input }[]): Finding {
  for (const { place, settings } of layers) {
    const wrong = rulesOf(settings.permission).find(({ action }) => !ACTIONS.includes(action));
    if (!wrong) continue;
    const message = `OpenCode does not start, since permission.${wrong.permission} is ${JSON.stringify(wrong.action)} in ${place}.`;
    return error(CHECK, message, 'Write "ask", "allow" or "deny".');
  }
  const all = layers
    .map(({ settings }): Input => ({ ...settings, permission: tableOf(settings.permission) }))
    .reduce(merged);
  const agent = valueAt(all, ["agent", String(all.default_agent ?? "build"), "permission"]);
  const rules = [...switchesIn(all), ...rulesOf(all.permission), ...rulesOf(agent)];
  const unasked = gatedIn(all).filter((name) => usualAction(name, rules) === "allow");
  if (unasked.length === 0)
    return ok(
      CHECK,
      "OpenCode runs no command, edit, fetch or MCP tool unasked, except as your own patterns say.",
    );
  const things = new Intl.ListFormat("en").format(
    unasked.map((name) => NAMES.get(name) ?? `the tools ${name}`),
  );
  const choosing = layers.findLast(({ settings }) => unasked.some((name) => mentions(settings, name)));
  const keys = unasked.map((name) => `permission.${name}`).join(", ");
  const fix = choosing
    ? `Set ${keys} to "ask" in ${choosing.place}.`
    : `Set ${keys} to "ask". \`shonin connect opencode --no-keep-permissions\` does that, except for a project's own MCP servers.`;
  const asksAtAll = rules.some(
    ({ permission, action }, index) =>
      action === "ask" && usualAction(permission, rules.slice(index + 1), "ask") === "ask",
  );
  return (asksAtAll ? warning : error)(CHECK, `OpenCode runs ${things} with no ask.`, fix);
}

/** What happens to a call that none of the person's narrower patterns matches. */
function usualAction(name: string, rules: Rule[], otherwise = "allow"): unknown {
  return (
    rules.findLast(({ permission, pattern }) => pattern === "*" && matches(name, permission))?.action ??
    otherwise
  );
}

function mentions(settings: Input, name: string): boolean {
  const agents = Object.values(isObject(settings.agent) ? settings.agent : {});
  return [
    ...switchesIn(settings),
    ...[settings, ...agents].flatMap((each) => rulesOf(valueAt(each, ["permission"]))),
  ].some(({ permission }) => matches(name, permission) || matches(permission, name));
}

function merged(under: Input, over: Input): Input {
  const entries = Object.entries(over).map(([key, value]) => {
    const old = under[key];
    return [key, isObject(old) && isObject(value) ? merged(old, value) : value];
  });
  return { ...under, ...Object.fromEntries(entries) };
}

/** In the order in which OpenCode reads them. */
function filesInForce(): string[] {
  const {
    OPENCODE_CONFIG: file,
    OPENCODE_CONFIG_DIR: folder,
    OPENCODE_DISABLE_PROJECT_CONFIG: off,
  } = process.env;
  const project = off ? [] : foldersUpToRepo(process.cwd());
  return [
    ...personalFiles(),
    ...(file ? [file] : []),
    ...project.toReversed().flatMap(filesIn),
    ...[...project, homedir()].flatMap((each) => filesIn(join(each, ".opencode"))),
    ...(folder ? filesIn(folder) : []),
  ];
}

function filesIn(folder: string): string[] {
  return [join(folder, "opencode.json"), join(folder, "opencode.jsonc")];
}

function foldersUpToRepo(folder: string): string[] {
  const isLast = existsSync(join(folder, ".git")) || dirname(folder) === folder;
  return [folder, ...(isLast ? [] : foldersUpToRepo(dirname(folder)))];
}
