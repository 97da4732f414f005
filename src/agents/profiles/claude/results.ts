import type { CallResult } from "../../../protocol/ask.js";
import { isObject } from "../../../protocol/parse.js";
import type { Input } from "../../profile.js";

/** Only a command's output is told. Another tool's response may be a whole file. */
export function resultOf({ hook_event_name: event, tool_response: response, error }: Input): CallResult {
  if (event === "PostToolUseFailure") {
    const [, code, output = null] =
      /^(?:Exit code (\d{1,9})\n?)?(.*)/s.exec(typeof error === "string" ? error : "") ?? [];
    return { failed: true, exitCode: code ? Number(code) : null, output };
  }
  if (!isObject(response) || typeof response.stdout !== "string")
    return { failed: false, exitCode: null, output: null };
  const output = [response.stdout, response.stderr]
    .filter((each) => each && typeof each === "string")
    .join("\n");
  // A command that was interrupted, or sent to the background, has not exited.
  if (response.interrupted || response.backgroundTaskId) return { failed: null, exitCode: null, output };
  // Claude takes some codes for a success, such as that of a `grep` that finds nothing, and does not give them.
  return { failed: false, exitCode: response.returnCodeInterpretation ? null : 0, output };
}
