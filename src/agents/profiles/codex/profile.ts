import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { checkIsPermissionRequest, hookOutputOf, taskOf, text, toolUseOf } from "../../hook-input.js";
import type { AgentProfile, ToolUse } from "../../profile.js";
import { applyPatch } from "./apply-patch.js";
import { patchFolder, sandboxOf, workdirOf } from "./transcript.js";

const FOLDER_UNSURE =
  "Codex did not say where this patch runs. Its relative paths are shown from the session's folder.";

export const codex: AgentProfile = {
  id: "codex",
  title: "Codex",
  // Codex shows no dialog while a hook waits, so somebody at its terminal is kept waiting all that time.
  waitSeconds: 60,

  read(payload) {
    const use = toolUseOf(payload);
    checkIsPermissionRequest(payload);
    return { type: "permission", use: completed(use, payload.transcript_path), task: taskOf(payload) };
  },
  rehearse({ tool, input }, files) {
    if (tool === "apply_patch") applyPatch(text(input.command), files);
  },
  word: hookOutputOf,

  /** A justification already tells a call that leaves the sandbox from one that stays, as stored grants rely on. */
  essenceOf: (call) => (isJustified(call.arguments) ? { ...call, sandbox: undefined } : call),

  install: {
    file: () => resolve(process.env.CODEX_HOME || join(homedir(), ".codex"), "hooks.json"),
    events: ["PermissionRequest"],
    check: async (hook) => (await import("./check.js")).checkSettings(hook),
  },
  supervise: async () => (await import("./launch.js")).launch,
};

/** Adds what the hook's input leaves out. */
function completed(use: ToolUse, transcript: unknown): ToolUse {
  const { tool, input, folder } = use;
  const command = typeof input.command === "string" ? input.command : null;
  if (tool === "Bash") {
    const sandbox = isJustified(input) ? "outside" : sandboxOf(command, transcript);
    const workdir = workdirOf(command, transcript);
    return { ...use, sandbox, runsIn: workdir && folder ? resolve(folder, workdir) : undefined };
  }
  if (tool !== "apply_patch" || folder === null) return use;
  const found = command !== null && patchFolder(command, folder, transcript);
  return found ? { ...use, folder: found } : { ...use, reason: FOLDER_UNSURE };
}

/** Codex gives the model's justification for leaving the sandbox as the `description`. */
function isJustified({ description }: ToolUse["input"]): boolean {
  return typeof description === "string";
}
