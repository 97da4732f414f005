// Reads what Claude Code and Codex give a hook. Fields that are not known here are ignored.
import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { type Input, isInput, type ToolUse } from "./calls.js";
import { patchFolder } from "./patch-folder.js";
import { isDialogue } from "./permission.js";

interface HookRequest {
  event: unknown;
  use: ToolUse;
  task: { session?: string; conversation: string };
  /** The same in a permission request and in the report of that tool once it has finished. */
  identity: unknown[];
}

const LONGEST_ID = 200;
const FOLDER_UNSURE =
  "Codex did not say where this patch runs. Its relative paths are shown from the session's folder.";

export function readRequest(bytes: Buffer): HookRequest {
  const payload = isUtf8(bytes) && parseJson(bytes.toString().replace(/^\uFEFF/, ""));
  if (!isInput(payload)) throw new ShoninError("bad_request", "The input is not a JSON object in UTF-8.");
  const { hook_event_name: event = "PermissionRequest", session_id, agent_id, prompt_id } = payload;
  const use = toolUseOf(payload);
  // Claude adds the answers to a dialogue's input before it runs it.
  const identity = [session_id, agent_id, prompt_id, use.tool, isDialogue(use.tool) ? null : use.input];
  return { event, use, task: taskOf(payload), identity: identity.map((part) => part ?? null) };
}

function toolUseOf({ tool_name: tool, tool_input: input, cwd, transcript_path }: Input): ToolUse {
  if (typeof tool !== "string" || !tool || !isInput(input)) {
    throw new ShoninError("bad_request", "The input needs a tool_name and a tool_input.");
  }
  const folder = typeof cwd === "string" ? cwd : null;
  if (tool !== "apply_patch" || folder === null) return { tool, input, folder };
  const { command: patch } = input;
  const found =
    typeof patch === "string" &&
    typeof transcript_path === "string" &&
    patchFolder(patch, folder, transcript_path);
  return found ? { tool, input, folder: found } : { tool, input, folder, reason: FOLDER_UNSURE };
}

/** A subagent is a task of its own, so it neither uses nor makes its parent's grants. */
function taskOf({ session_id: id, agent_id: subagent, agent_type: kind, cwd }: Input): HookRequest["task"] {
  const project = typeof cwd === "string" ? basename(cwd).slice(0, LONGEST_ID) : "";
  if (!isId(id)) return { conversation: project };
  const name = `${project} (${id.slice(-6)})`;
  if (subagent == null) return { session: id, conversation: name };
  if (!isId(subagent)) return { conversation: name };
  return { session: `${id} ${subagent}`, conversation: `${name}, subagent ${isId(kind) ? kind : subagent}` };
}

function isId(value: unknown): value is string {
  return typeof value === "string" && value !== "" && value.length <= LONGEST_ID;
}
