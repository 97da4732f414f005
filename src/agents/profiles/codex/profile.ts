import { resolve } from "node:path";
import { applyPatch } from "../../apply-patch.js";
import { checkIsPermissionRequest, hookOutputOf, text, toolUseOf, turnEventOf } from "../../hook-input.js";
import type { HookProfile, ToolUse } from "../../profile.js";
import { resultOf } from "./events.js";
import { inCodexHome } from "./home.js";
import { patchFolder, sandboxOf, workdirOf } from "./transcript.js";

const FOLDER_UNSURE =
  "Codex did not say where this patch runs. Its relative paths are shown from the session's folder.";

export const codex: HookProfile = {
  id: "codex",
  title: "Codex",
  // Codex shows no dialog while a hook waits.
  waitSeconds: 60,

  read(payload) {
    const turn = turnEventOf(payload);
    if (turn) return turn;
    const use = toolUseOf(payload);
    const { hook_event_name: event, session_id, agent_id, turn_id, transcript_path: transcript } = payload;
    // Only the request has the model's justification.
    const identity = [session_id, agent_id, turn_id, use.tool, use.input.command ?? use.input].map(
      (part) => part ?? null,
    );
    if (event === "PostToolUse") return { type: "ran", identity, result: () => resultOf(payload) };
    checkIsPermissionRequest(payload);
    return { type: "permission", use: completed(use, transcript), identity };
  },
  rehearse({ tool, input }, files) {
    if (tool === "apply_patch") applyPatch(text(input.command), files);
  },
  word: hookOutputOf,

  /** A justification already tells a call that leaves the sandbox from one that stays, as stored grants rely on. */
  essenceOf: (call) => (isJustified(call.arguments) ? { ...call, sandbox: undefined } : call),

  desk: async () => (await import("./desk.js")).desk,
  install: {
    by: "hook",
    file: () => inCodexHome("hooks.json"),
    events: ["PermissionRequest"],
    statusMessage: "Asking your devices through Shōnin. Press an arrow key to answer here",
    sessionEvents: ["PostToolUse", "SessionStart", "UserPromptSubmit", "Stop", "Interrupt", "SessionEnd"],
    check: async (hook, others) => (await import("./check.js")).checkSettings(hook, others),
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
