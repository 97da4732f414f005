// What `apply_patch` would do. Codex defined the format and others have taken it over: hunks are found by their text, not by number.
import { isAmbiguousPatch, namesInPatch } from "../consent/patch.js";
import { type DryRun, keepingLineEndings } from "./dry-run.js";

interface Hunk {
  /** A line, such as a function's first, after which the hunk is looked for. */
  anchor: string;
  old: string[];
  next: string[];
  atEnd: boolean;
}

const HEADER = /^\*\*\* (Add|Delete|Update) File: (.+)/;
const MOVE = /^\*\*\* Move to: (.+)/;
/** Codex tries each of these in turn, over the whole rest of the file. */
const LENIENCIES: ((line: string) => string)[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
];

/** Throws on a patch that it cannot follow exactly. Every file that the patch names is watched even then. */
export function applyPatch(patch: string, files: DryRun): void {
  for (const name of namesInPatch(patch)) files.watch(name);
  if (isAmbiguousPatch(patch)) throw new Error("The patch can be read in two ways.");
  const lines = patch.trim().split(/\r?\n/);
  if (lines.shift()?.trim() !== "*** Begin Patch" || lines.pop()?.trim() !== "*** End Patch") {
    throw new Error("This is not a patch.");
  }
  const starts = lines.flatMap((line, index) => (HEADER.test(line) ? [index] : []));
  if (starts[0] !== 0) throw new Error("The patch does not start with a file.");
  for (const [index, start] of starts.entries()) {
    const [, verb, name = ""] = HEADER.exec(lines[start] ?? "") ?? [];
    const body = lines.slice(start + 1, starts[index + 1]);
    if (verb === "Update") update(name, body, files);
    else if (verb === "Delete" && body.length === 0) files.write(name, null);
    else if (verb === "Add" && body.every((line) => line.startsWith("+"))) {
      files.write(name, body.map((line) => `${line.slice(1)}\n`).join(""));
    } else throw new Error("The patch has a line that is not understood.");
  }
}

function update(name: string, body: string[], files: DryRun): void {
  const text = files.read(name);
  if (text === null) throw new Error("The file to update does not exist.");
  const destination = MOVE.exec(body[0] ?? "")?.[1];
  const hunks = hunksOf(destination ? body.slice(1) : body);
  const patched = keepingLineEndings(text, (plain) => applyHunks(plain, hunks));
  files.write(destination ?? name, patched);
  if (destination) files.write(name, null);
}

function hunksOf(body: string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of body) {
    const opens = line === "@@" || line.startsWith("@@ ");
    if (opens || hunks.length === 0) {
      hunks.push({ anchor: opens ? line.slice(3) : "", old: [], next: [], atEnd: false });
    }
    const hunk = hunks.at(-1) as Hunk;
    const sign = line[0] ?? " ";
    if (line === "*** End of File") hunk.atEnd = true;
    else if (!opens && !" +-".includes(sign)) throw new Error("The patch has a line with no sign.");
    if (sign === " " || sign === "-") hunk.old.push(line.slice(1));
    if (sign === " " || sign === "+") hunk.next.push(line.slice(1));
  }
  return hunks;
}

function applyHunks(text: string, hunks: Hunk[]): string {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  const parts: string[][] = [];
  const appended: string[][] = [];
  let copied = 0;
  let from = 0;
  for (let { anchor, old, next, atEnd } of hunks) {
    if (anchor) from = mustFind(find(lines, [anchor], from)) + 1;
    if (old.length === 0) {
      appended.push(next);
      continue;
    }
    const search = (): number => find(lines, old, atEnd ? Math.max(from, lines.length - old.length) : from);
    // A blank last line often stands only for the file's final newline.
    if (old.at(-1) === "" && search() < 0) {
      old = old.slice(0, -1);
      if (next.at(-1) === "") next = next.slice(0, -1);
    }
    const at = mustFind(search());
    parts.push(lines.slice(copied, at), next);
    copied = from = at + old.length;
  }
  const result = [...parts, lines.slice(copied), ...appended].flat();
  if (result.at(-1) !== "") result.push("");
  return result.join("\n");
}

function find(lines: string[], wanted: string[], from: number): number {
  for (const relax of LENIENCIES) {
    const pattern = wanted.map(relax);
    for (let at = from; at + pattern.length <= lines.length; at++) {
      if (pattern.every((line, offset) => line === relax(lines[at + offset] as string))) return at;
    }
  }
  return -1;
}

function mustFind(index: number): number {
  if (index < 0) throw new Error("The patch does not fit the file.");
  return index;
}
