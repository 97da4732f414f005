import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { checkIsPermissionRequest, hookOutputOf, toolUseOf, turnEventOf } from "../../hook-input.js";
import type { HookProfile } from "../../profile.js";
import { DIALOGUES } from "./dialogues.js";
import { rehearse } from "./edits.js";
import { resultOf } from "./results.js";

const AFTER_TOOL = ["PostToolUse", "PostToolUseFailure"];

export const claude: HookProfile = {
  id: "claude",
  title: "Claude Code",
  // This fits within Claude's own default of 600 s for a hook.
  waitSeconds: 540,

  read(payload) {
    const turn = turnEventOf(payload);
    if (turn) return turn;
    const use = toolUseOf(payload);
    const { hook_event_name: event, session_id, agent_id, prompt_id } = payload;
    // Claude adds the answers to a dialogue's input before it runs it.
    const input = DIALOGUES.has(use.tool) ? null : use.input;
    const identity = [session_id, agent_id, prompt_id, use.tool, input].map((part) => part ?? null);
    if (AFTER_TOOL.includes(String(event))) return { type: "ran", identity, result: () => resultOf(payload) };
    checkIsPermissionRequest(payload);
    return { type: "permission", use, identity };
  },
  rehearse,
  converse: ({ tool, input }, put) => DIALOGUES.get(tool)?.(input, put),
  word: hookOutputOf,

  /** Claude words a command's description anew each time. */
  essenceOf(call) {
    const { description: _, ...rest } = call.arguments;
    return call.tool === "Bash" ? { ...call, arguments: rest } : call;
  },

  desk: async () => (await import("./desk.js")).desk,
  install: {
    by: "hook",
    file: () => resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
    tolerates: ["byteOrderMark"],
    events: ["PermissionRequest", ...AFTER_TOOL],
    statusMessage: "Asking your devices through Shōnin",
    sessionEvents: ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "Interrupt", "SessionEnd"],
    check: async (hook) => (await import("./check.js")).checkSettings(hook),
  },
  supervise: async () => (await import("./launch.js")).launch,
};
