// A patch that Codex runs through the shell starts from that call's folder, but the hook is told the session's.
// Only the session's transcript has the call.
import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { limits } from "../protocol/constants.js";
import { wordsOf } from "./quote.js";

const TAIL_BYTES = 4 * limits.callBytes;

/** Where the patch's relative paths start. Null if that cannot be told. */
export function patchFolder(patch: string, sessionFolder: string, transcript: string): string | null {
  try {
    const answered = new Set<string>();
    const folders = new Set<string | null>();
    for (const line of tailOf(transcript).split("\n").slice(1, -1).reverse()) {
      const item = /"type":"(?:function|custom_tool)_call/.test(line) ? JSON.parse(line).payload : undefined;
      if (item?.type?.endsWith("_call_output")) answered.add(item.call_id);
      else if (item && !answered.has(item.call_id)) {
        for (const folder of foldersOf(item, patch.trim(), sessionFolder)) folders.add(folder);
      }
    }
    const [only = null] = folders;
    return folders.size === 1 ? only : null;
  } catch {
    return null;
  }
}

/** Empty if this call does not carry the patch. */
function foldersOf(item: Record<string, string | undefined>, patch: string, from: string): (string | null)[] {
  if (item.input?.includes(patch)) return [item.name === "apply_patch" ? from : null];
  const { cmd, command = cmd, workdir } = JSON.parse(item.arguments ?? "{}");
  const script = [command].flat().at(-1);
  if (typeof script !== "string" || !script.includes(patch)) return [];
  const start = /^\s*(?:cd\s+([^"$`\n]+?)\s*&&\s*)?apply_?patch\b/.exec(script);
  return [start && resolve(from, workdir ?? "", ...wordsOf(start[1] ?? ""))];
}

function tailOf(path: string): string {
  if (!statSync(path).isFile()) return "";
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
    return tail.toString("utf8", 0, readSync(file, tail, 0, tail.length, size - tail.length));
  } finally {
    closeSync(file);
  }
}
