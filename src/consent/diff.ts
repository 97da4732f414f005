// A file's change as the hunks of a unified diff, in time linear in the file's size.
import { diffArrays } from "diff/lib/diff/array.js";
import type { FileChange } from "../protocol/call.js";
import { unreadSizeOf } from "./files.js";

const CONTEXT_LINES = 3;
/** The search costs up to lines × edits, so it gives up at this many edits. No clock: the digest must repeat. */
const MAX_EDITS = 1000;
/** Lines × edits that one call may spend. */
const SEARCH_STEPS = 20_000_000;

export interface DiffLine {
  /** `@` is for a line that is not the file's own: a hunk's header, or the note on a missing newline. */
  sign: " " | "+" | "-" | "@";
  text: string;
}

export interface FileDiff {
  file: FileChange;
  lines: DiffLine[];
  added: number;
  removed: number;
}

export function diffFiles(files: FileChange[]): FileDiff[] {
  const split = files.map((file) => ({ file, before: linesOf(file.before), after: linesOf(file.after) }));
  const lineCount = split.reduce((sum, { before, after }) => sum + before.length + after.length, 1);
  const maxEdits = Math.min(MAX_EDITS / Math.sqrt(files.length), SEARCH_STEPS / lineCount);
  return split.map(({ file, before, after }) => {
    const all = compare(before, after, Math.ceil(maxEdits));
    const count = (sign: string): number => all.reduce((sum, line) => sum + Number(line.sign === sign), 0);
    return { file, lines: hunksOf(all), added: count("+"), removed: count("-") };
  });
}

/** Each line keeps its newline, so that a last line without one differs. A file that was not read has none to show. */
function linesOf(text: string | null): string[] {
  return text && unreadSizeOf(text) === undefined ? text.split(/(?<=\n)/) : [];
}

/** Every line of both versions. If they differ too much, all between their common ends is replaced whole. */
function compare(before: string[], after: string[], maxEditLength: number): DiffLine[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const old = before.slice(head, before.length - tail);
  const fresh = after.slice(head, after.length - tail);

  const lines: DiffLine[] = [];
  const add = (sign: DiffLine["sign"], texts: string[]): void => {
    for (const text of texts) lines.push({ sign, text });
  };
  add(" ", before.slice(0, head));
  const changes = old.length > 0 && fresh.length > 0 ? diffArrays(old, fresh, { maxEditLength }) : undefined;
  if (changes) {
    for (const change of changes) add(change.added ? "+" : change.removed ? "-" : " ", change.value);
  } else {
    add("-", old);
    add("+", fresh);
  }
  add(" ", before.slice(before.length - tail));
  return lines;
}

function hunksOf(all: DiffLine[]): DiffLine[] {
  const kept = new Uint8Array(all.length);
  all.forEach(({ sign }, index) => {
    if (sign !== " ") kept.fill(1, Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
  });
  const range = (skipped: number, count: number): string => `${count ? skipped + 1 : skipped},${count}`;
  const lines: DiffLine[] = [];
  let [oldSeen, newSeen, oldSkipped, newSkipped] = [0, 0, 0, 0];
  let header: DiffLine = { sign: "@", text: "" };
  all.forEach(({ sign, text }, index) => {
    if (kept[index] && !kept[index - 1]) {
      [oldSkipped, newSkipped] = [oldSeen, newSeen];
      header = { sign: "@", text: "" };
      lines.push(header);
    }
    if (sign !== "+") oldSeen++;
    if (sign !== "-") newSeen++;
    if (!kept[index]) return;
    if (text.endsWith("\n")) lines.push({ sign, text: text.slice(0, -1) });
    else lines.push({ sign, text }, { sign: "@", text: "\\ No newline at end of file" });
    if (kept[index + 1]) return;
    header.text = `@@ -${range(oldSkipped, oldSeen - oldSkipped)} +${range(newSkipped, newSeen - newSkipped)} @@`;
  });
  return lines;
}
