// Reads the hook input that Claude Code defined and others have taken over. Unknown fields are ignored.

import { basename } from "node:path";
import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { isObject } from "../protocol/parse.js";
import type { TurnNews } from "../protocol/source-sessions.js";
import type { AgentEvent, Input, Permission, Task, ToolUse } from "./profile.js";

/** An event of our own, whose input is otherwise that of the request which was allowed. */
export const ALLOWED_EVENT = "ShoninAllowed";

const LONGEST_ID = 200;

export function toolUseOf({ tool_name: tool, tool_input: input, cwd }: Input): ToolUse {
  if (typeof tool !== "string" || !tool || !isObject(input)) {
    throw new ShoninError("bad_request", "The input needs a tool_name and a tool_input.");
  }
  return { tool, input, folder: typeof cwd === "string" ? cwd : null };
}

export function checkIsPermissionRequest({ hook_event_name: event = "PermissionRequest" }: Input): void {
  if (event !== "PermissionRequest") throw new ShoninError("bad_request", "This event is not one of ours.");
}

/** A subagent is a task of its own, so it neither uses nor makes its parent's grants. */
export function taskOf(
  { session_id: id, agent_id: subagent, agent_type: kind, cwd }: Input,
  named?: string,
): Task {
  const project = typeof cwd === "string" ? basename(cwd).slice(0, LONGEST_ID) : "";
  if (!isId(id)) return { conversation: project };
  const name = named ?? `${project} (${id.slice(-6)})`;
  if (subagent == null) return { session: id, conversation: name };
  if (!isId(subagent)) return { conversation: name };
  return { session: `${id} ${subagent}`, conversation: `${name}, subagent ${isId(kind) ? kind : subagent}` };
}

/** For an ask whose cancellation does not end its turn. The bridge takes it so because it names no task. */
export function asideOf(payload: Input, named?: string): Task {
  return { conversation: taskOf(payload, named).conversation };
}

/** Undefined for an event that is not about a session or a turn. */
export function turnEventOf(payload: Input): AgentEvent | undefined {
  const {
    hook_event_name: event,
    prompt,
    last_assistant_message: last,
    prompt_id,
    turn_id = prompt_id,
  } = payload;
  const said = (value: unknown) =>
    typeof value === "string" ? value.slice(0, limits.textLength) : undefined;
  const all: Record<string, TurnNews["event"]> = {
    SessionStart: { type: "started" },
    // What the agent itself puts in for a background task or a hook stands in a tag.
    UserPromptSubmit: {
      type: "prompt",
      text: /^<[a-z]+[-_][\w-]+[ >]/.test(String(prompt)) ? undefined : said(prompt),
    },
    Stop: { type: "finished", how: "done", text: said(last) },
    StopFailure: { type: "finished", how: "failed", text: said(last) },
    Interrupt: { type: "finished", how: "stopped" },
    SessionEnd: { type: "ended" },
  };
  const news = Object.hasOwn(all, String(event)) ? all[String(event)] : undefined;
  return news && { type: "turn", news, turn: isId(turn_id) ? turn_id : undefined };
}

/** The session that a hook's input is from, and its folder. Undefined if it does not say. */
export function sessionOf({
  session_id: session,
  cwd: folder,
}: Input): { session: string; folder: string } | undefined {
  return isId(session) && typeof folder === "string" ? { session, folder } : undefined;
}

/** Nothing else is ever sent: other keys void a decision in some agents, and grant too much in others. */
export function hookOutputOf(decision: Permission): object {
  return { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}

export function text(value: unknown): string {
  if (typeof value === "string") return value;
  throw new TypeError("The argument is not text.");
}

function isId(value: unknown): value is string {
  return typeof value === "string" && value !== "" && value.length <= LONGEST_ID;
}
