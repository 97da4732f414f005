import { type KeyPath, valueAt } from "../../home/values.js";

/** Reads and edits one kind of settings file, touching only the text of the value that changes. */
export interface Format {
  /** Throws a `SyntaxProblem` for a broken file. An empty file is an empty map. */
  parse(text: string): unknown;
  /** The parent of `at` exists. `undefined` removes; an index equal to a list's length appends. */
  set(text: string, at: KeyPath, value: unknown): string;
  /** Where the value at `at` begins, for messages. */
  offsetOf(text: string, at: KeyPath): number;
}

export class SyntaxProblem extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

export function lineEnding(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

export function splice(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

export function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

/** The start of the line after the one that holds `offset`, or the end of the text. */
export function nextLine(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}

/** Inserts whole lines, with the file's own line ending, at the start of a line or the end of the text. */
export function insertLines(text: string, offset: number, lines: string[]): string {
  const eol = lineEnding(text);
  const unterminated = offset > 0 && text[offset - 1] !== "\n";
  return splice(text, offset, offset, (unterminated ? eol : "") + lines.join(eol) + eol);
}

/** A copy of `data` with one change, as `Format.set` makes it. Nothing that `data` shares is altered. */
export function withValue(data: unknown, [key, ...rest]: KeyPath, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(valueAt(data, [key]), rest, value);
  if (Array.isArray(data)) return data.toSpliced(Number(key), 1, ...(child === undefined ? [] : [child]));
  const copy: Record<string, unknown> = { ...(data as object), [key]: child };
  if (child === undefined) delete copy[key];
  return copy;
}
