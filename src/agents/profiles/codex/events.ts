// What only Codex's transcript says of a turn: a command's exit code, and that the turn has failed.
import type { CallResult } from "../../../protocol/ask.js";
import { isObject } from "../../../protocol/parse.js";
import { text } from "../../hook-input.js";
import type { Input } from "../../profile.js";
import { tailOf } from "./transcript.js";

const RECENT_BYTES = 2 ** 21;

/** The last event whose line has a match. Undefined if there is none, or the transcript cannot be read. */
export function lastEvent(transcript: unknown, matches: (line: string) => boolean): Input | undefined {
  try {
    const lines = tailOf(text(transcript), RECENT_BYTES).split("\n").slice(1, -1);
    return JSON.parse(lines.findLast((line) => line.includes('"type":"event_msg"') && matches(line)) ?? "")
      .payload;
  } catch {
    return undefined;
  }
}

export function resultOf({ transcript_path, tool_use_id, tool_name, tool_response }: Input): CallResult {
  const item = lastEvent(transcript_path, (line) =>
    line.includes(`"id":${JSON.stringify(tool_use_id)}`),
  )?.item;
  const { status, exit_code: code } = isObject(item) ? item : ({} as Input);
  return {
    failed: status === "failed" ? true : status === "completed" ? false : null,
    exitCode: Number.isInteger(code) ? Number(code) : null,
    output: tool_name === "Bash" && typeof tool_response === "string" ? tool_response : null,
  };
}
