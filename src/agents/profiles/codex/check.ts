import { dirname, join } from "node:path";
import { digest, valueAt } from "../../../home/values.js";
import { error, type Finding, ok, warning } from "../../../protocol/finding.js";
import { realPath } from "../../dry-run.js";
import type { InstalledHook } from "../../profile.js";
import { hasAutomaticReviewer, readConfig, settingIn } from "./config.js";

export function checkSettings(hook: InstalledHook, others: InstalledHook[]): Finding[] {
  const path = join(dirname(hook.path), "config.toml");
  const config = readConfig(path);
  const setting = (...at: string[]): unknown => settingIn(config, ...at);
  const trust = checkTrust(config, hook);
  const findings = [trust, ...(hasAutomaticReviewer(config) ? [checkOrder(hook)] : [])];
  const untrusted = others.find((other) => !valueAt(stateOf(config, other), ["trusted_hash"]));
  if (untrusted && trust.level === "ok") {
    const message = `Codex does not trust the ${untrusted.event} hook yet, so its sessions are not followed in full.`;
    findings.push(
      warning("codex-trust", message, "Start `codex`, and trust all of Shōnin's hooks in /hooks."),
    );
  }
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
function checkTrust(config: unknown, hook: InstalledHook): Finding {
  const { group, handler } = hook;
  const state = stateOf(config, hook);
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

/** Codex runs the hook first, so the reviewer gets only what Shōnin hands back. */
function checkOrder({ words }: InstalledHook): Finding {
  const first = words.includes("--first") ? words[words.indexOf("--first") + 1] : undefined;
  if (first === "shonin")
    return ok("codex-reviewer", "Your devices are asked before Codex's automatic reviewer.");
  if (first === "reviewer") {
    const fix = "To be asked on your devices instead, run `shonin connect codex --first shonin`.";
    return warning("codex-reviewer", "Codex's automatic reviewer answers its asks, so none comes here.", fix);
  }
  return warning(
    "codex-reviewer",
    "Codex has an automatic reviewer, which Shōnin holds up: each ask goes to your devices first.",
    "Choose who goes first, with `shonin connect codex --first reviewer` or `--first shonin`.",
  );
}

function stateOf(config: unknown, { path, event, place }: InstalledHook): unknown {
  const name = event.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return [path, join(realPath(dirname(path)), "hooks.json")]
    .map((each) => valueAt(config, ["hooks", "state", `${each}:${name}:${place.join(":")}`]))
    .find(Boolean);
}
