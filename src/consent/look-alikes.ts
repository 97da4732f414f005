// Decides which characters could pass for others where they stand.
import { createRequire } from "node:module";

/** Where text is exact (a command, a path, a URL), a look-alike needs less company to mislead than in prose. */
export interface Setting {
  exact?: boolean;
  /** Words that name a command. */
  commandWords?: ReadonlySet<string>;
}

const JAPANESE = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]/u;
const FULL_WIDTH = /[！-～]/;
/** Letters of living alphabets, which the table spells with ASCII but nobody mistakes for it. */
const DISTINCT_LETTERS = "æÆœŒþßð";
const JAPANESE_PUNCTUATION = "（）！？：，～・";
const TYPOGRAPHY = "‘’“”„‚‹›–−‐‑…×′″´·";
const QUOTE = /['"`]/;

let skeletons: Record<string, string> | undefined;

/** The ASCII that a character outside ASCII resembles. The table is loaded on first need. */
function asciiTwin(character: string): string | undefined {
  if (character < "\x80" || DISTINCT_LETTERS.includes(character)) return undefined;
  if (FULL_WIDTH.test(character)) return character.normalize("NFKC");
  skeletons ??= createRequire(import.meta.url)("unhomoglyph/data.json") as Record<string, string>;
  const skeleton = skeletons[character];
  return skeleton && /^[!-~]+$/.test(skeleton) ? skeleton : undefined;
}

function isJapanese(character: string): boolean {
  return JAPANESE.test(character);
}

/** The test for the letters of `word`, which starts at `at`, or nothing if the word is what it seems. */
export function lookAlikesIn(
  word: string,
  text: string,
  at: number,
  setting: Setting,
): ((letter: string) => boolean) | undefined {
  const hasTwin = (letter: string): boolean => asciiTwin(letter) !== undefined;
  const before = text.slice(Math.max(0, at - 24), at);
  const after = text.slice(at + word.length, at + word.length + 24);
  const inAddress = /[/@\\]$|\S\.$/.test(before) || /^(?:[/@]|\.[\p{L}\p{N}])/u.test(after);

  if (setting.commandWords?.has(word)) return hasTwin;
  if (/[A-Za-z]/.test(word) || mixesAlphabets(word)) {
    // Turkish needs its dotless i.
    return setting.exact || inAddress ? hasTwin : (letter) => letter !== "ı" && hasTwin(letter);
  }
  if (!inAddress && !setting.exact) return undefined;
  for (const letter of word) if (letter >= "\x80" && !hasTwin(letter)) return undefined;
  if (isJapanese(before.slice(-1)) || isJapanese(after.slice(0, 1))) return undefined;
  const neighbours = `${/\p{L}+,? $/u.exec(before) ?? ""}${/^,? \p{L}+/u.exec(after) ?? ""}`;
  const inSentence = [...neighbours].some((letter) => letter >= "\x80" && !hasTwin(letter));
  return inAddress || !inSentence ? hasTwin : undefined;
}

function mixesAlphabets(word: string): boolean {
  return (
    [/\p{sc=Latin}/u, /\p{sc=Cyrillic}/u, /\p{sc=Greek}/u].filter((script) => script.test(word)).length > 1
  );
}

/** For a character outside any word: punctuation, a symbol, kana or kanji. */
export function isLookAlikeSign(sign: string, before: string, after: string, setting: Setting): boolean {
  const amongJapanese = isJapanese(before) || isJapanese(after);
  if (JAPANESE_PUNCTUATION.includes(sign) || (amongJapanese && isJapanese(sign))) return false;
  const twin = asciiTwin(sign);
  if (twin === undefined) return false;
  if (setting.exact) return !amongJapanese || QUOTE.test(twin);
  return !amongJapanese && !TYPOGRAPHY.includes(sign) && /[!-~]/.test(before + after);
}

/** Whether a character has another spelling that is drawn the same: Å the unit, a radical, a Hangul part. */
export function isSecondSpelling(character: string): boolean {
  return /[\p{Radical}\u1100-\u11ff]/u.test(character) || character.normalize("NFC") !== character;
}
