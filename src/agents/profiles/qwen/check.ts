import { resolve } from "node:path";
import { valueAt } from "../../../home/values.js";
import { error, type Finding, ok, warning } from "../../../protocol/finding.js";
import type { InstalledHook } from "../../profile.js";
import { settingsIn } from "../../settings.js";

const SYSTEM_FOLDER =
  process.platform === "darwin" ? "/Library/Application Support/QwenCode" : "/etc/qwen-code";

export function checkSettings({ path }: InstalledHook): Finding[] {
  const system = process.env.QWEN_CODE_SYSTEM_SETTINGS_PATH || `${SYSTEM_FOLDER}/settings.json`;
  const defaults = process.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || resolve(system, "../system-defaults.json");
  // The first file that has a setting decides it.
  const layers = [system, resolve(".qwen/settings.json"), path, defaults].map((file) => ({
    file,
    all: settingsIn(file),
  }));
  const find = (...at: string[]) =>
    layers
      .map(({ file, all }) => ({ file, value: valueAt(all, at) }))
      .find(({ value }) => value !== undefined);

  const off = find("disableAllHooks");
  if (off?.value === true)
    return [error("qwen-hooks-on", "Qwen Code runs no hooks.", `Remove disableAllHooks from ${off.file}.`)];
  const { file = path, value = "auto" } = find("tools", "approvalMode") ?? {};
  const mode = String(value).trim().toLowerCase();
  const fix = `Start it with \`qwen --approval-mode default\`, or set tools.approvalMode to "default" in ${file}.`;
  if (mode === "default" || mode === "plan") return [ok("qwen-mode", `Qwen Code starts in ${mode} mode.`)];
  if (mode === "auto")
    return [
      warning(
        "qwen-mode",
        "Qwen Code starts in auto mode, in which a model judges most calls and no ask is made.",
        fix,
      ),
    ];
  if (/^auto[-_]?edit$/.test(mode))
    return [warning("qwen-mode", "Qwen Code starts in auto-edit mode, in which edits run with no ask.", fix)];
  const why =
    mode === "yolo"
      ? "starts in yolo mode, in which it never asks"
      : `does not start, since it has no mode ${JSON.stringify(value)}`;
  return [error("qwen-mode", `Qwen Code ${why}.`, fix)];
}
