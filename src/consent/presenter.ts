// Turns raw text into what may be shown: masked first, then escaped, and only then cut.
import { createHmac } from "node:crypto";
import type { Warning } from "../protocol/card.js";
import { cutMark, secretMark } from "../protocol/shown-format.js";
import { escapeCharacters, isPlainLine, onOneLine, showLineEnds } from "./escape.js";
import type { Setting } from "./look-alikes.js";
import { MAX_SECRET_LENGTH } from "./masking/find.js";
import { type Occurrence, type Search, searchFor, searchShortTextsFor } from "./masking/search.js";

const TAG_DIGITS = 12;

/** Presents all the strings of one card, so that a value has the same mark in each. */
export class Presenter {
  /** What it has met so far. */
  readonly warnings = new Set<Warning>();
  readonly #marks = new Map<string, string>();
  readonly #search: Search;
  readonly #key: Buffer;

  private constructor(search: Search, key: Buffer) {
    this.#search = search;
    this.#key = key;
  }

  static of(secrets: Iterable<string>, key: Buffer): Presenter {
    return new Presenter(searchFor(secrets), key);
  }

  /** It gives the same results, and is quicker where only a little of a call with many secrets is shown. */
  static ofExcerpts(secrets: string[], key: Buffer): Presenter {
    return new Presenter(searchShortTextsFor(secrets), key);
  }

  text(text: string, setting: Setting = {}): string {
    const found = this.#search(text);
    if (found.length === 0 && isPlainLine(text)) return text;
    return showLineEnds(this.#render(text, found, 0, text.length, setting));
  }

  /** On one line, and cut after about `maxLength` characters. */
  line(text: string, setting: Setting = {}, maxLength = Number.POSITIVE_INFINITY): string {
    if (text.length <= maxLength) return onOneLine(this.text(text, setting));
    const found = this.#search(text.slice(0, maxLength + MAX_SECRET_LENGTH));
    const end = cutNear(maxLength, text, found);
    const rest = end < text.length ? cutMark(text.length - end, "characters") : "";
    return onOneLine(showLineEnds(this.#render(text, found, 0, end, setting) + rest));
  }

  /** About `length` characters from each end. */
  headAndTail(text: string, setting: Setting, length: number): string {
    const found = this.#searchEnds(text, length + 2 * MAX_SECRET_LENGTH);
    const headEnd = cutNear(length, text, found);
    const tailStart = cutNear(text.length - length, text, found);
    if (tailStart <= headEnd) return this.text(text, setting);
    const head = this.#render(text, found, 0, headEnd, setting);
    const tail = this.#render(text, found, tailStart, text.length, setting);
    return showLineEnds(head + cutMark(tailStart - headEnd, "characters") + tail);
  }

  #searchEnds(text: string, length: number): Occurrence[] {
    const from = text.length - length;
    if (from <= length) return this.#search(text);
    const inTail = this.#search(text.slice(from));
    return [
      ...this.#search(text.slice(0, length)),
      ...inTail.map(({ start, end, value }) => ({ start: from + start, end: from + end, value })),
    ];
  }

  #render(text: string, found: Occurrence[], from: number, to: number, setting: Setting): string {
    const options = { ...setting, warnings: this.warnings };
    let shown = "";
    let at = from;
    for (const { start, end, value } of found) {
      if (start < from || end > to) continue;
      shown += escapeCharacters(text.slice(at, start), options) + this.#markOf(value);
      at = end;
    }
    return shown + escapeCharacters(text.slice(at, to), options);
  }

  #markOf(value: string): string {
    let mark = this.#marks.get(value);
    if (mark === undefined) {
      mark = secretMark(
        createHmac("sha256", this.#key).update(`mark\0${value}`).digest("hex").slice(0, TAG_DIGITS),
      );
      this.#marks.set(value, mark);
      this.warnings.add("masked");
    }
    return mark;
  }
}

/** The first place from `at` on that is inside neither a secret nor a surrogate pair. */
function cutNear(at: number, text: string, found: Occurrence[]): number {
  const secret = found.find(({ start, end }) => start < at && at < end);
  return secret?.end ?? ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at);
}
