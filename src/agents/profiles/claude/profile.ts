import { join } from "node:path";
import { withoutDescription } from "../../essence.js";
import {
  ALLOWED_EVENT,
  checkIsPermissionRequest,
  hookOutputOf,
  toolUseOf,
  turnEventOf,
} from "../../hook-input.js";
import type { HookProfile } from "../../profile.js";
import { DIALOGUES, FORM, formOutputOf } from "./dialogues.js";
import { rehearse } from "./edits.js";
import { configFolder } from "./home.js";
import { mayIgnoreAllow, promptAfterAllow, promptIn } from "./prompts.js";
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
    const { hook_event_name: event, session_id, agent_id, prompt_id } = payload;
    if (event === "Notification" || event === ALLOWED_EVENT) {
      const prompt = event === ALLOWED_EVENT ? promptAfterAllow(payload) : promptIn(payload);
      return prompt ? { type: "notice", prompt } : { type: "nothing" };
    }
    if (event === FORM)
      return { type: "permission", use: { tool: FORM, input: payload, folder: null }, isAside: true };
    const use = toolUseOf(payload);
    // Claude adds the answers to a dialogue's input before it runs it.
    const input = DIALOGUES.has(use.tool) ? null : use.input;
    const identity = [session_id, agent_id, prompt_id, use.tool, input].map((part) => part ?? null);
    if (AFTER_TOOL.includes(String(event))) return { type: "ran", identity, result: () => resultOf(payload) };
    checkIsPermissionRequest(payload);
    return { type: "permission", use, identity };
  },
  rehearse,
  converse: ({ tool, input }, put) => DIALOGUES.get(tool)?.(input, put),
  word: (permission, payload) =>
    (payload?.hook_event_name === FORM ? formOutputOf : hookOutputOf)(permission),
  mayIgnoreAllow,

  essenceOf: withoutDescription("Bash"),

  desk: async () => (await import("./desk.js")).desk,
  install: {
    by: "hook",
    file: () => join(configFolder(), "settings.json"),
    tolerates: ["byteOrderMark"],
    events: ["PermissionRequest", ...AFTER_TOOL],
    promptEvents: [
      { name: FORM, waits: true },
      { name: "Notification", waits: false },
    ],
    statusMessage: "Asking your devices through Shōnin",
    sessionEvents: ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "Interrupt", "SessionEnd"],
    check: async (hook) => (await import("./check.js")).checkSettings(hook),
  },
  supervise: async () => (await import("./launch.js")).launch,
};
