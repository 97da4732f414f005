// What Qwen Code does with a tool's arguments, and how it words a result.
import { resolve } from "node:path";
import type { CallResult } from "../../../protocol/ask.js";
import type { CallKind } from "../../../protocol/call.js";
import { isObject } from "../../../protocol/parse.js";
import type { Input, ToolUse } from "../../profile.js";

/** The tools whose names are not common ones. */
const KINDS = new Map<string, CallKind>([
  ["grep_search", "read"],
  ["notebook_edit", "edit"],
]);
const PATH_ARGUMENTS = ["file_path", "path", "filePath", "notebook_path"];
const ESCAPE = /\\([ \t()[\]{};|*?$`'"#&<>!~,])/g;
const COMMAND_REPORT =
  /\nDirectory: .*\nOutput: ([\s\S]*)\nError: .*\nExit Code: (\d{1,9}|\(none\))\nSignal: /;

/** Gives each path as the tool will take it, which is trimmed and without a shell's escapes. */
export function completed(use: ToolUse): ToolUse {
  const input = { ...use.input };
  for (const name of PATH_ARGUMENTS) {
    const path = input[name];
    if (typeof path === "string") input[name] = path.trim().replace(ESCAPE, "$1");
  }
  const { directory } = input;
  const isElsewhere = /^(?:run_shell_command|monitor)$/.test(use.tool) && typeof directory === "string";
  const runsIn = isElsewhere && use.folder ? resolve(use.folder, directory) : undefined;
  return { ...use, input, kind: KINDS.get(use.tool), runsIn };
}

/** Only a command's output is told. Another tool's response may be a whole file. */
export function resultOf({ hook_event_name: event, tool_name, tool_response, error }: Input): CallResult {
  const failed = event === "PostToolUseFailure";
  const report = isObject(tool_response) ? tool_response.llmContent : error;
  const said = typeof report === "string" ? report : "";
  if (tool_name !== "run_shell_command") return { failed, exitCode: null, output: failed ? said : null };
  const [, output, code] = COMMAND_REPORT.exec(said) ?? [];
  // A command that was sent to the background has not exited.
  if (output === undefined) return { failed: failed || null, exitCode: null, output: said };
  return {
    failed,
    exitCode: code === "(none)" ? null : Number(code),
    output: output === "(empty)" ? "" : output,
  };
}
