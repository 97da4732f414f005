// What would stop a connected agent's asks from arriving.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { parse as parseToml, TomlError } from "smol-toml";
import { realPath } from "../../agents/dry-run.js";
import { AGENTS, type Agent, titleOf } from "../../agents/names.js";
import { readIfPresent } from "../../home/files.js";
import { readSettings } from "../../home/settings.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, ok, warning } from "../../protocol/finding.js";
import { valueAt } from "../formats/format.js";
import { EVENTS, type FoundHook, findHooks, hooksFileOf } from "../hook-settings.js";
import { readRecord } from "../record.js";
import { digest, SettingsFile } from "../settings-file.js";

export function checkAgents(home: string): Finding[] {
  const recorded = Object.entries(readRecord(home));
  const { agents = [] } = readSettings(home);
  return AGENTS.flatMap((agent) => {
    const paths = recorded.flatMap(([path, { owner }]) => (owner === `agent:${agent}` ? [path] : []));
    if (paths.length === 0 && agents.includes(agent)) paths.push(hooksFileOf(agent));
    return paths.flatMap((path) => checkAgent(agent, path));
  });
}

export function checkAgent(agent: Agent, path: string): Finding[] {
  const check = `${agent}-hook`;
  const again = `Run \`shonin connect ${agent}\`.`;
  try {
    const file = new SettingsFile(path, "json");
    const [hook] = findHooks(file, agent, "PermissionRequest");
    if (!hook) return [error(check, `${path} no longer has the hook.`, again)];
    const { words } = hook;
    const needed = words.filter((_, at) => at < words.indexOf("hook") || words[at - 1] === "--token-file");
    const gone = needed.find((word) => isAbsolute(word) && !existsSync(word));
    if (gone) return [error(check, `The hook in ${path} needs ${gone}, which is gone.`, again)];
    const absent = EVENTS[agent].find((event) => findHooks(file, agent, event).length === 0);
    return [
      absent
        ? warning(check, `${path} lacks the ${absent} hook, so cards outlast a Yes in the terminal.`, again)
        : ok(check, `${titleOf(agent)} has the hook, in ${path}.`),
      ...(agent === "claude" ? checkClaude(file) : checkCodex(path, hook)),
    ];
  } catch (cause) {
    return [error(check, messageOf(cause), "Mend the file.")];
  }
}

function checkClaude(file: SettingsFile): Finding[] {
  const { path } = file;
  if (file.get("disableAllHooks") === true) {
    return [error("claude-hooks-on", "Claude Code runs no hooks.", `Remove disableAllHooks from ${path}.`)];
  }
  const mode = String(file.get("permissions", "defaultMode") ?? "auto");
  const fix = `Start it with \`claude --permission-mode manual\`, or set permissions.defaultMode to "default" in ${path}.`;
  if (mode === "bypassPermissions" || mode === "dontAsk") {
    return [error("claude-mode", `Claude Code starts in ${mode} mode, in which it never asks.`, fix)];
  }
  if (mode !== "auto" && mode !== "acceptEdits")
    return [ok("claude-mode", `Claude Code starts in ${mode} mode.`)];
  const message = `Claude Code starts in ${mode} mode, in which edits and commands such as rm -rf can run with no ask.`;
  return [warning("claude-mode", message, `${fix} A permissions.ask rule brings back single tools.`)];
}

function checkCodex(hooksPath: string, hook: FoundHook): Finding[] {
  const path = join(dirname(hooksPath), "config.toml");
  const config = readToml(path);
  const profile = String(valueAt(config, ["profile"]));
  const setting = (...at: string[]) => valueAt(config, ["profiles", profile, ...at]) ?? valueAt(config, at);
  const findings = [checkTrust(config, hooksPath, hook)];
  if (setting("features", "hooks") === false) {
    findings.push(error("codex-hooks-on", "Codex runs no hooks.", `Remove features.hooks from ${path}.`));
  }
  if (setting("approval_policy") === "never") {
    const fix = `Set approval_policy to "on-request" in ${path}.`;
    findings.push(error("codex-policy", 'Codex never asks, since approval_policy is "never".', fix));
  } else if (setting("sandbox_mode") === "danger-full-access") {
    const fix = `Set sandbox_mode to "workspace-write" in ${path}.`;
    findings.push(warning("codex-policy", "Codex has no sandbox to leave, so it seldom asks.", fix));
  }
  return findings;
}

/** Codex trusts a hook by its place in the file and a hash of its definition. */
function checkTrust(config: unknown, hooksPath: string, { group, handler, place }: FoundHook): Finding {
  const spellings = [hooksPath, join(realPath(dirname(hooksPath)), "hooks.json")];
  const state = spellings
    .map((path) => valueAt(config, ["hooks", "state", `${path}:permission_request:${place.join(":")}`]))
    .find(Boolean);
  const fix = "Start `codex`, and trust the hook when it asks, or in /hooks.";
  if (valueAt(state, ["enabled"]) === false) {
    return error("codex-trust", "The hook is switched off in Codex.", "Switch it on in Codex's /hooks.");
  }
  const definition = { async: false, timeout: 600, ...handler };
  const hash = digest({ event_name: "permission_request", matcher: group.matcher, hooks: [definition] });
  const trusted = valueAt(state, ["trusted_hash"]);
  if (trusted === `sha256:${hash}`) return ok("codex-trust", "Codex trusts the hook.");
  const why = trusted ? "The hook has changed since Codex trusted it" : "Codex does not trust the hook yet";
  return error("codex-trust", `${why}, and \`codex exec\` skips it without a word.`, fix);
}

function readToml(path: string): unknown {
  try {
    return parseToml(readIfPresent(path)?.replace(/^\uFEFF/, "") ?? "", { integersAsBigInt: "asNeeded" });
  } catch (cause) {
    // The parser's own message quotes the file, which may hold a key.
    throw cause instanceof TomlError
      ? new Error(`${path}, line ${cause.line}: this is not valid TOML.`)
      : cause;
  }
}
