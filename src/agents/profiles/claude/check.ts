import { resolve } from "node:path";
import { readJsonIfPresent } from "../../../home/files.js";
import { error, type Finding, ok, warning } from "../../../protocol/finding.js";
import type { InstalledHook } from "../../profile.js";

/** An administrator's settings, which override the person's. */
const MANAGED = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"].map(
  (folder) => `${folder}/managed-settings.json`,
);

export function checkSettings({ path, setting }: InstalledHook): Finding[] {
  const inProject = ["settings.json", "settings.local.json"].map((name) => resolve(".claude", name));
  const obstacles = [
    ...[path, ...inProject, ...MANAGED].map((file) => ({ file, key: "disableAllHooks" })),
    ...MANAGED.map((file) => ({ file, key: "allowManagedHooksOnly" })),
  ];
  const obstacle = obstacles.find(({ file, key }) => isOn(file, key));
  if (obstacle)
    return [
      error(
        "claude-hooks-on",
        "Claude Code does not run your hooks.",
        `Remove ${obstacle.key} from ${obstacle.file}.`,
      ),
    ];
  const mode = String(setting("permissions", "defaultMode") ?? "auto");
  const fix = `Start it with \`claude --permission-mode manual\`, or set permissions.defaultMode to "default" in ${path}.`;
  if (mode === "dontAsk")
    return [error("claude-mode", "Claude Code starts in dontAsk mode, in which it never asks.", fix)];
  if (mode === "bypassPermissions") {
    const message =
      "Claude Code starts in bypassPermissions mode, in which it asks only where a permissions.ask rule says so.";
    return [warning("claude-mode", message, fix)];
  }
  if (mode !== "auto" && mode !== "acceptEdits")
    return [ok("claude-mode", `Claude Code starts in ${mode} mode.`)];
  const message = `Claude Code starts in ${mode} mode, in which edits and commands such as rm -rf can run with no ask.`;
  return [warning("claude-mode", message, `${fix} A permissions.ask rule brings back single tools.`)];
}

/** Claude ignores a file that it cannot read. */
function isOn(file: string, key: string): boolean {
  try {
    return readJsonIfPresent<Record<string, unknown>>(file)?.[key] === true;
  } catch {
    return false;
  }
}
