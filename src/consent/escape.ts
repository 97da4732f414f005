// Makes text safe to print and impossible to misread. Replacing each `\u{…}` gives the text back.
import type { Warning } from "../protocol/card.js";
import { isEveryday } from "../protocol/everyday.js";
import { escapeOf, POSER } from "../protocol/shown-format.js";
import { isLookAlikeSign, isSecondSpelling, lookAlikesIn, type Setting } from "./look-alikes.js";

export interface EscapeOptions extends Setting {
  /** Gains a warning for each kind of thing that was escaped. */
  warnings?: Set<Warning>;
}

const UNUSUAL = /[^\n -~]/;
const MAY_NEED_ESCAPES = /[^ -~]|[\\[]| $/;
/** U+2800 and U+1D159 are symbols by category, and blank on the screen. */
const INVISIBLE = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc\u{1d159}]/u;
/** These letters turn the words around them, so `mv A B` could read as `mv B A`. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** A word in an alphabet, or else one unusual character. Japanese has no spaces, so it makes no words. */
const WORD_OR_SIGN =
  /((?:(?![\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Lm}])[\p{L}\p{N}]|\p{M})+)|[^\n -~]/gu;
/** Tabs and the CR of CRLF are escaped wherever they stand. A run of common kana and kanji, the group, never is. */
const TO_JUDGE = /([ぁ-ゖァ-ヺ一-鿿]{2,})|[^\t\n\r -~]|\r(?!\n)/g;
const TAB = escapeOf("\t");
const RETURN = escapeOf("\r");
const CLUSTER = /(\P{M}?)(\p{M}*)/gu;
/** As many as any script stacks on one letter. More would draw over other lines. */
const MAX_MARKS = 3;

/** Whether escaping would surely leave it as it is. Most of a card's strings are such. */
export function isPlainLine(text: string): boolean {
  return !MAY_NEED_ESCAPES.test(text);
}

/** Escapes all that could mislead, but for newlines. */
export function escapeText(text: string): string {
  return showLineEnds(escapeCharacters(text, {}));
}

/** Escapes all that could mislead, newlines too. */
export function escapeLine(text: string): string {
  return onOneLine(escapeText(text));
}

export function onOneLine(escaped: string): string {
  return separateBackslashes(escaped.replaceAll("\n", escapeOf("\n")));
}

/** The last step of escaping, for whole lines: a space that ends one becomes visible. */
export function showLineEnds(escaped: string): string {
  return separateBackslashes(escaped.replace(/ $/gm, escapeOf));
}

/** Typed backslashes just before an escape would seem to cancel it, so they are escaped as well. */
function separateBackslashes(escaped: string): string {
  if (!escaped.includes("\\\\u{")) return escaped;
  return escaped.replace(/(\\+)(u\{)?/g, (all, run: string, opensEscape?: string) =>
    opensEscape ? `${escapeOf("\\").repeat(run.length - 1)}\\u{` : all,
  );
}

/** The first step of escaping, for any stretch of text. */
export function escapeCharacters(typed: string, options: EscapeOptions): string {
  const text = typed.replace(POSER, escapeOf);
  if (!UNUSUAL.test(text)) return text;
  const pieces: string[] = [];
  let copied = 0;
  for (let from = nextToJudge(text, 0); from >= 0; ) {
    WORD_OR_SIGN.lastIndex = from;
    const { 0: match, 1: word, index: at } = WORD_OR_SIGN.exec(text) as RegExpExecArray;
    const end = at + match.length;
    const escaped =
      word === undefined ? escapeSign(match, text, at, options) : escapeWord(word, text, at, options);
    if (escaped !== match) {
      pieces.push(text.slice(copied, at), escaped);
      copied = end;
    }
    from = nextToJudge(text, end);
  }
  pieces.push(text.slice(copied));
  // `replace` would leave two small objects for each tab, and collecting those takes longer than making the card.
  return pieces.join("").split("\t").join(TAB).split("\r").join(RETURN);
}

/** Where the next word or sign starts that its surroundings could make misleading, or -1. */
function nextToJudge(text: string, from: number): number {
  TO_JUDGE.lastIndex = from;
  for (let match = TO_JUDGE.exec(text); match; match = TO_JUDGE.exec(text)) {
    if (match[1]) continue;
    let start = match.index;
    while (start > from && /[A-Za-z\d]/.test(text.charAt(start - 1))) start--;
    return start;
  }
  return -1;
}

function escapeSign(sign: string, text: string, at: number, options: EscapeOptions): string {
  const before = text.charAt(at - 1);
  const after = text.charAt(at + sign.length);
  if (isHidden(sign, options)) {
    return isEveryday(sign, text, at, options.exact)
      ? escapeOf(sign)
      : flag(sign, "hidden_characters", options);
  }
  const misleads = isSecondSpelling(sign) || isLookAlikeSign(sign, before, after, options);
  return misleads ? flag(sign, "look_alike", options) : sign;
}

function escapeWord(word: string, text: string, start: number, options: EscapeOptions): string {
  if (!UNUSUAL.test(word)) return word;
  const isLookAlike = lookAlikesIn(word, text, start, options);
  const escapeLetter = (letter: string): string => {
    if (letter < "\x80") return letter;
    if (isHidden(letter, options)) return flag(letter, "hidden_characters", options);
    return isSecondSpelling(letter) || isLookAlike?.(letter) ? flag(letter, "look_alike", options) : letter;
  };
  return word.replace(CLUSTER, (cluster: string, letter: string, marks: string, at: number) => {
    const base = escapeLetter(letter);
    if (!marks) return base;
    const belong =
      letter >= "\x80" &&
      base === letter &&
      marks.length <= MAX_MARKS &&
      !INVISIBLE.test(marks) &&
      cluster.normalize("NFC") === cluster;
    if (belong) return cluster;
    const escapeMark = (mark: string, offset: number): string => {
      if (isEveryday(mark, text, start + at + letter.length + offset, options.exact)) return escapeOf(mark);
      return flag(mark, INVISIBLE.test(mark) ? "hidden_characters" : "look_alike", options);
    };
    return base + marks.replace(/./gu, escapeMark);
  });
}

function isHidden(character: string, { exact }: EscapeOptions): boolean {
  return INVISIBLE.test(character) || (exact === true && RIGHT_TO_LEFT.test(character));
}

function flag(character: string, warning: Warning, options: EscapeOptions): string {
  options.warnings?.add(warning);
  return escapeOf(character);
}
