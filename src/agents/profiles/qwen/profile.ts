import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { withoutDescription } from "../../essence.js";
import { checkIsPermissionRequest, hookOutputOf, text, toolUseOf, turnEventOf } from "../../hook-input.js";
import type { AgentEvent, HookProfile, Input } from "../../profile.js";
import { replaceIn } from "../../replace.js";
import { DIALOGUES } from "./dialogues.js";
import { completed, resultOf } from "./tools.js";

export const qwen: HookProfile = {
  id: "qwen",
  title: "Qwen Code",
  // Qwen Code shows no dialog while a hook waits.
  waitSeconds: 60,

  read(payload) {
    const turn = turnOf(payload);
    if (turn) return turn;
    const use = completed(toolUseOf(payload));
    const { hook_event_name: event, session_id, agent_id } = payload;
    const identity = [session_id, agent_id, use.tool, use.input].map((part) => part ?? null);
    if (event === "PostToolUse" || event === "PostToolUseFailure")
      return { type: "ran", identity, result: () => resultOf(payload) };
    checkIsPermissionRequest(payload);
    return { type: "permission", use, identity, spansTurns: true };
  },
  rehearse({ tool, input }, files) {
    if (tool === "write_file") files.write(text(input.file_path), text(input.content));
    else if (tool === "edit") replaceIn(text(input.file_path), input, files);
    else if (tool === "notebook_edit") files.watch(text(input.notebook_path));
  },
  converse: ({ tool, input }, put) => DIALOGUES.get(tool)?.(input, put),
  word: hookOutputOf,

  essenceOf: withoutDescription("run_shell_command"),

  desk: async () => (await import("./desk.js")).desk,
  install: {
    by: "hook",
    file: () =>
      resolve(
        process.env.QWEN_HOME?.replace(/^~(?=\/|$)/, homedir) || join(homedir(), ".qwen"),
        "settings.json",
      ),
    tolerates: ["byteOrderMark", "comments"],
    // It takes 1,000 or more for milliseconds.
    timeoutOf: (seconds) => (seconds < 1000 ? seconds : seconds * 1000),
    events: ["PermissionRequest"],
    statusMessage: "Asking your devices through Shōnin. Press an arrow key to answer here",
    sessionEvents: [
      ...["PostToolUse", "PostToolUseFailure", "SessionStart", "UserPromptSubmit"],
      ...["Stop", "StopFailure", "Notification", "SessionEnd"],
    ],
    check: async (hook) => (await import("./check.js")).checkSettings(hook),
  },
};

function turnOf(payload: Input): AgentEvent | undefined {
  const { hook_event_name: event, notification_type: notice, prompt, submitted_prompt = prompt } = payload;
  // Nothing else tells of a turn that ended with a No or an Esc.
  if (event === "Notification")
    return notice === "idle_prompt" ? { type: "turn", news: { type: "idle" } } : { type: "nothing" };
  // An empty prompt stands for the results of tools, on their way to the model.
  if (event === "UserPromptSubmit" && !submitted_prompt) return { type: "nothing" };
  return turnEventOf({ ...payload, prompt: submitted_prompt });
}
