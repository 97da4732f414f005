import { dirname, join } from "node:path";
import { parse as parseToml, TomlError } from "smol-toml";
import { readIfPresent } from "../../../home/files.js";
import { digest, valueAt } from "../../../home/values.js";
import { error, type Finding, ok, warning } from "../../../protocol/finding.js";
import { realPath } from "../../dry-run.js";
import type { InstalledHook } from "../../profile.js";

export function checkSettings(hook: InstalledHook): Finding[] {
  const path = join(dirname(hook.path), "config.toml");
  const config = readToml(path);
  const profile = String(valueAt(config, ["profile"]));
  const setting = (...at: string[]) => valueAt(config, ["profiles", profile, ...at]) ?? valueAt(config, at);
  const findings = [checkTrust(config, hook)];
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
function checkTrust(config: unknown, { path: hooksPath, group, handler, place }: InstalledHook): Finding {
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
