// What Codex does not tell its hook: where a patch runs, and whether a command leaves the sandbox.
// Only the session's transcript has the model's own call.

import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { limits } from "../../../protocol/constants.js";
import { text } from "../../hook-input.js";
import { wordsOf } from "../../quote.js";

const TAIL_BYTES = 4 * limits.callBytes;

type ModelCall = Record<string, string | undefined>;

/** Where the patch's relative paths start. Null if that cannot be told. */
export function patchFolder(patch: string, sessionFolder: string, transcript: unknown): string | null {
  return agreedOn(transcript, (call) => foldersOf(call, patch.trim(), sessionFolder));
}

export function sandboxOf(command: string | null, transcript: unknown): "inside" | "outside" | "unknown" {
  const found = agreedOn(transcript, (call): ("inside" | "outside" | null)[] => {
    // Code that calls tools can make any command, with any permissions.
    if (call.input !== undefined) return call.name === "apply_patch" ? [] : [null];
    const given = JSON.parse(call.arguments ?? "{}");
    if (scriptIn(given) !== command) return [];
    const permissions = given.sandbox_permissions ?? "use_default";
    return [permissions === "use_default" && !given.with_escalated_permissions ? "inside" : "outside"];
  });
  return found ?? "unknown";
}

/** The folder that the model asked for the command to run in, if it asked for one. */
export function workdirOf(command: string | null, transcript: unknown): string | null {
  return agreedOn(transcript, (call): string[] => {
    const given = JSON.parse(call.arguments ?? "{}");
    return scriptIn(given) === command && typeof given.workdir === "string" ? [given.workdir] : [];
  });
}

/** What all the calls that have no output yet say, of those that say anything. Null unless they agree. */
function agreedOn<Answer>(
  transcript: unknown,
  answersOf: (call: ModelCall) => (Answer | null)[],
): Answer | null {
  try {
    const finished = new Set<string>();
    const answers = new Set<Answer | null>();
    for (const line of tailOf(text(transcript)).split("\n").slice(1, -1).reverse()) {
      const item = /"type":"(?:function|custom_tool)_call/.test(line) ? JSON.parse(line).payload : undefined;
      if (item?.type?.endsWith("_call_output")) finished.add(item.call_id);
      else if (item && !finished.has(item.call_id)) for (const answer of answersOf(item)) answers.add(answer);
    }
    const [only = null] = answers;
    return answers.size === 1 ? only : null;
  } catch {
    return null;
  }
}

function scriptIn({ cmd, command = cmd }: Record<string, unknown>): unknown {
  return [command].flat().at(-1);
}

/** Empty if this call does not carry the patch. */
function foldersOf(call: ModelCall, patch: string, from: string): (string | null)[] {
  if (call.input?.includes(patch)) return [call.name === "apply_patch" ? from : null];
  const given = JSON.parse(call.arguments ?? "{}");
  const script = scriptIn(given);
  if (typeof script !== "string" || !script.includes(patch)) return [];
  const start = /^\s*(?:cd\s+([^"$`\n]+?)\s*&&\s*)?apply_?patch\b/.exec(script);
  return [start && resolve(from, given.workdir ?? "", ...wordsOf(start[1] ?? ""))];
}

export function tailOf(path: string, bytes = TAIL_BYTES): string {
  if (!statSync(path).isFile()) return "";
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const tail = Buffer.allocUnsafe(Math.min(size, bytes));
    return tail.toString("utf8", 0, readSync(file, tail, 0, tail.length, size - tail.length));
  } finally {
    closeSync(file);
  }
}
