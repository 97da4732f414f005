// Reads the hook input that Claude Code defined and others have taken over. Unknown fields are ignored.
import { basename } from "node:path";
import { ShoninError } from "../protocol/errors.js";
import { isObject } from "../protocol/parse.js";
import type { Input, Permission, Task, ToolUse } from "./profile.js";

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
export function taskOf({ session_id: id, agent_id: subagent, agent_type: kind, cwd }: Input): Task {
  const project = typeof cwd === "string" ? basename(cwd).slice(0, LONGEST_ID) : "";
  if (!isId(id)) return { conversation: project };
  const name = `${project} (${id.slice(-6)})`;
  if (subagent == null) return { session: id, conversation: name };
  if (!isId(subagent)) return { conversation: name };
  return { session: `${id} ${subagent}`, conversation: `${name}, subagent ${isId(kind) ? kind : subagent}` };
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
