// Reads a diff of `shown` into numbered rows, and finds the words that changed in each line.
import { diffArrays } from "diff/lib/diff/array.js";
import { type ShownField, spansOf } from "../sdk.js";

/** Escaped text, and whether the line's other version lacks it. */
export interface Piece {
  text: string;
  changed: boolean;
}

export interface Line {
  kind: "added" | "removed" | "same";
  /** In the old file for a removed line, and otherwise in the new one. */
  number: number;
  pieces: Piece[];
  /** The file ends here, without a newline. */
  isUnended?: boolean;
}

export type Row = Line | { kind: "fold"; lines: number };

export interface FileDiff {
  path: string;
  fate: "created" | "deleted" | "changed";
  rows: Row[];
  added: number;
  removed: number;
  /** Every line ends in CRLF. That is said once, and left off the lines. */
  isCrlf: boolean;
}

const CR = "\\u{d}";
/** Past these sizes the search for changed words would freeze a phone, and lines are marked only whole. */
const MOST = { lines: 2000, block: 200, words: 400, changedWords: 100 };
/** A longer block is drawn line against line, so that the old and the new are on the screen together. */
const SHORT_BLOCK = 3;

export function readDiff({ name, value }: ShownField): FileDiff {
  // A value cannot end in an empty line, so its last newline is written as an escape.
  const [from, to, ...body] = value.replace(/\\u\{a\}$/, "\n").split("\n");
  const rows = rowsOf(body);
  const lines = rows.filter((row) => row.kind !== "fold");
  const ended = lines.filter(({ isUnended }) => !isUnended);
  const isCrlf = ended.length > 0 && ended.every((line) => textOf(line).endsWith(CR));
  for (const line of isCrlf ? ended : []) line.pieces = whole(textOf(line).slice(0, -CR.length));
  const count = (kind: Line["kind"]): number => lines.filter((line) => line.kind === kind).length;
  return {
    path: name,
    fate: from !== `--- ${name}` ? "created" : to !== `+++ ${name}` ? "deleted" : "changed",
    rows: rows.length > MOST.lines ? rows : withWordMarks(rows),
    added: count("added"),
    removed: count("removed"),
    isCrlf,
  };
}

export function textOf({ pieces }: Line): string {
  return pieces.map(({ text }) => text).join("");
}

function whole(text: string): Piece[] {
  return [{ text, changed: false }];
}

function rowsOf(body: string[]): Row[] {
  const rows: Row[] = [];
  let [before, after] = [1, 1];
  for (const text of body) {
    const hunk = /^@@ -(\d+),\d+ \+(\d+),\d+ @@$/.exec(text);
    const last = rows.at(-1);
    if (hunk) {
      if (Number(hunk[1]) > before) rows.push({ kind: "fold", lines: Number(hunk[1]) - before });
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
    } else if (text.startsWith("\\") && last && last.kind !== "fold") {
      last.isUnended = true;
    } else {
      const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "same";
      rows.push({ kind, number: kind === "removed" ? before : after, pieces: whole(text.slice(1)) });
      if (kind !== "added") before++;
      if (kind !== "removed") after++;
    }
  }
  return rows;
}

function withWordMarks(rows: Row[]): Row[] {
  const drawn: Row[] = [];
  let block: Line[] = [];
  for (const row of [...rows, null]) {
    if (row?.kind === "added" || row?.kind === "removed") {
      block.push(row);
      continue;
    }
    drawn.push(...compared(block), ...(row ? [row] : []));
    block = [];
  }
  return drawn;
}

interface Worded {
  line: Line;
  words: string[];
  /** Its distinct words, without the blanks. */
  solid: Set<string>;
}

function worded(line: Line): Worded {
  const words = wordsOf(textOf(line));
  return { line, words, solid: new Set(words.filter((word) => !/^(?: +|\\u\{(?:9|d|20)\})$/.test(word))) };
}

/** Pairs each removed line with the added line that it became, and marks what differs between the two. */
function compared(block: Line[]): Line[] {
  const [removed = [], added = []] = (["removed", "added"] as const).map((kind) =>
    block.flatMap((line) => (line.kind === kind ? worded(line) : [])),
  );
  if (removed.length === 0 || added.length === 0) return block;
  const runs = diffArrays(removed, added, { comparator: areAlike, maxEditLength: MOST.block });
  if (!runs) return block;
  const paired = runs.flatMap((run) =>
    run.value.flatMap(() => {
      const [old, fresh] = [run.added ? undefined : removed.shift(), run.removed ? undefined : added.shift()];
      if (old && fresh) markWords(old, fresh);
      return [old, fresh].flatMap((each) => each?.line ?? []);
    }),
  );
  return block.length > 2 * SHORT_BLOCK ? paired : block;
}

/** An escape or a mark is one word. So is each character of a script that has no spaces. */
function wordsOf(escaped: string): string[] {
  return spansOf(escaped).flatMap(({ kind, text }) =>
    kind === "text" ? (text.match(/[\w\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]+| +|.\p{M}*/gsu) ?? []) : text,
  );
}

/** Whether at least half of the two lines' words are in both. */
function areAlike(old: Worded, fresh: Worded): boolean {
  if (old.words.length + fresh.words.length > 2 * MOST.words) return false;
  const shared = [...old.solid].filter((word) => fresh.solid.has(word)).length;
  return 4 * shared >= old.solid.size + fresh.solid.size;
}

function markWords(old: Worded, fresh: Worded): void {
  const runs = diffArrays(old.words, fresh.words, { maxEditLength: MOST.changedWords });
  if (!runs) return;
  const piecesWithout = (side: "added" | "removed"): Piece[] =>
    runs
      .filter((run) => !run[side])
      .map(({ value, added, removed }) => ({ text: value.join(""), changed: added || removed }));
  old.line.pieces = piecesWithout("added");
  fresh.line.pieces = piecesWithout("removed");
}
