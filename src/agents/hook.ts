// `shonin hook`: one request on standard input, one decision on standard output. Its caller handles failure.
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { shoninHome } from "../home/paths.js";
import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { type BridgeFlags, openSource } from "./access.js";
import { type Input, isInput, type ToolUse } from "./calls.js";
import { Markers } from "./markers.js";
import { type Agent, WAIT_SECONDS } from "./names.js";
import { patchFolder } from "./patch-folder.js";
import { isDialogue, type Put, permissionFor } from "./permission.js";

export interface HookFlags extends BridgeFlags {
  wait?: number;
}

/** A bridge that has been away this long is not restarting, and the agent's own prompt is the better hope. */
const OUTAGE_MS = 30_000;
/** Agents write their input at once. */
const INPUT_MS = 10_000;
const FOLDER_UNSURE =
  "Codex did not say where this patch runs. Its relative paths are shown from the session's folder.";

/** Calls `reply` only with a decision. It resolves once the bridge has its receipt. */
export async function runHook(
  agent: Agent,
  flags: HookFlags,
  reply: (output: object) => void,
): Promise<void> {
  const stop = new AbortController();
  // Claude sends SIGTERM for a No or an Esc in its terminal.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => stop.abort());
  const payload = await readPayload(stop.signal);
  const { hook_event_name: event = "PermissionRequest", session_id, agent_id, prompt_id } = payload;
  const use = toolUseOf(payload);
  // Claude adds the answers to a dialogue's input before it runs it.
  const identity = [session_id, agent_id, prompt_id, use.tool, isDialogue(use.tool) ? null : use.input];
  const markers =
    agent === "claude"
      ? new Markers(
          flags.home ?? shoninHome(),
          identity.map((part) => part ?? null),
        )
      : undefined;

  if (event === "PostToolUse" || event === "PostToolUseFailure") {
    const request = markers?.ran();
    if (!request) return;
    const source = await openSource(agent, flags);
    source.ran(request);
    return source.close();
  }
  if (event !== "PermissionRequest") throw new ShoninError("bad_request", "This event is not one of ours.");

  const deadline = Date.now() + (flags.wait ?? WAIT_SECONDS[agent]) * 1000;
  const source = await openSource(agent, { ...flags, outageMs: OUTAGE_MS });
  const put: Put = (subject) => {
    const id = randomUUID();
    markers?.waiting(id);
    const waitMs = Math.max(1, deadline - Date.now());
    const terms = { via: "hook", canHandBack: true, needsDevice: true, signal: stop.signal } as const;
    return source.ask({ ...subject, ...taskOf(payload), ...terms, id, waitMs });
  };
  try {
    const decision = await permissionFor(use, put, flags);
    markers?.ended(stop.signal.aborted ? null : decision?.behavior === "deny" ? "denied" : "released");
    if (decision) reply({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } });
  } finally {
    await source.close();
  }
}

async function readPayload(stopped: AbortSignal): Promise<Input> {
  const { stdin } = process;
  const giveUp = (): void => void stdin.destroy(new ShoninError("bad_request", "No input came."));
  const patience = setTimeout(giveUp, INPUT_MS);
  stopped.addEventListener("abort", giveUp);
  const chunks: Buffer[] = [];
  let size = 0;
  // What is too large is still read to its end, so that the agent's write does not fail.
  for await (const chunk of stdin) {
    size += chunk.length;
    if (size <= limits.sourceFrameBytes) chunks.push(chunk);
  }
  clearTimeout(patience);
  stopped.removeEventListener("abort", giveUp);
  if (size > limits.sourceFrameBytes) throw new ShoninError("too_large");
  const payload = parseJson(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  if (isInput(payload)) return payload;
  throw new ShoninError("bad_request", "The input is not a JSON object.");
}

function toolUseOf({ tool_name: tool, tool_input: input, cwd, transcript_path }: Input): ToolUse {
  if (typeof tool !== "string" || !tool || !isInput(input)) {
    throw new ShoninError("bad_request", "The input needs a tool_name and a tool_input.");
  }
  const folder = typeof cwd === "string" ? cwd : null;
  if (tool !== "apply_patch" || folder === null) return { tool, input, folder };
  const found = patchFolder(String(input.command), folder, String(transcript_path));
  return found ? { tool, input, folder: found } : { tool, input, folder, reason: FOLDER_UNSURE };
}

/** A subagent is a task of its own, so it neither uses nor makes its parent's grants. */
function taskOf({ session_id: id, agent_id: subagent, agent_type: kind, cwd }: Input) {
  const project = typeof cwd === "string" ? basename(cwd) : "";
  if (typeof id !== "string" || !id) return { conversation: project };
  const name = `${project} (${id.slice(-6)})`;
  if (typeof subagent !== "string") return { session: id, conversation: name };
  const conversation = `${name}, subagent ${typeof kind === "string" ? kind : subagent}`;
  return { session: `${id} ${subagent}`, conversation };
}
