import { error, type Finding, ok, warning } from "../../../protocol/finding.js";
import type { InstalledHook } from "../../profile.js";

export function checkSettings({ path, setting }: InstalledHook): Finding[] {
  if (setting("disableAllHooks") === true) {
    return [error("claude-hooks-on", "Claude Code runs no hooks.", `Remove disableAllHooks from ${path}.`)];
  }
  const mode = String(setting("permissions", "defaultMode") ?? "auto");
  const fix = `Start it with \`claude --permission-mode manual\`, or set permissions.defaultMode to "default" in ${path}.`;
  if (mode === "bypassPermissions" || mode === "dontAsk") {
    return [error("claude-mode", `Claude Code starts in ${mode} mode, in which it never asks.`, fix)];
  }
  if (mode !== "auto" && mode !== "acceptEdits")
    return [ok("claude-mode", `Claude Code starts in ${mode} mode.`)];
  const message = `Claude Code starts in ${mode} mode, in which edits and commands such as rm -rf can run with no ask.`;
  return [warning("claude-mode", message, `${fix} A permissions.ask rule brings back single tools.`)];
}
