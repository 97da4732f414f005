// Text as a search sees it. The index holds every run of one to three characters within a word, so it
// finds any part of a word, in a script with spaces or without.
import type { Pace } from "../pace.js";

const LONGEST_GRAM = 3;
/** A piece ends only where the next character cannot combine with its last. */
const PIECE = /.{1,4096}[\p{M}\uff9e\uff9f\u1160-\u11ff]*/gsu;

/** Equal for texts that differ only in case, width or normal form. */
function fold(text: string): string {
  const lower = text.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase();
  return lower.replaceAll("ς", "σ").normalize("NFKC");
}

export function wordsOf(query: string): string[] {
  return [...new Set(fold(query).match(/\S+/g))];
}

/** Whether each of the folded words is somewhere in the text. */
export async function holdsAll(text: string, words: string[], pace: Pace): Promise<boolean> {
  const overlap = words.reduce((longest, { length }) => Math.max(longest, length), 0);
  let missing = words;
  let seen = "";
  for (const [piece] of text.matchAll(PIECE)) {
    seen = seen.slice(-overlap) + fold(piece);
    missing = missing.filter((word) => !seen.includes(word));
    if (missing.length === 0) return true;
    await pace.breathe();
  }
  return false;
}

/**
 * Folded text as the index spells it. Marks are left out, so a letter is found whether or not one follows it.
 * ASCII punctuation would end a term, so it takes its wide form, which folded text never has.
 */
function spell(folded: string): string {
  return folded
    .toWellFormed()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\sa-z\d\x80-\uffff]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + 0xfee0));
}

/** The terms under which a text is indexed. Null if there are more than `most`. */
export async function gramsIn(text: string, most: number, pace: Pace): Promise<Set<string> | null> {
  const grams = new Set<string>();
  let openWord = "";
  for (const [piece] of text.matchAll(PIECE)) {
    const words = (openWord + spell(fold(piece))).split(/\s+/);
    for (const word of new Set(words)) {
      let [one, two] = ["", ""];
      for (const letter of word) {
        const three = two + letter;
        two = one + letter;
        one = letter;
        grams.add(one).add(two).add(three);
      }
    }
    if (grams.size > most) return null;
    openWord = [...(words.at(-1) ?? "")].slice(1 - LONGEST_GRAM).join("");
    await pace.breathe();
  }
  return grams;
}

/** Terms that every text which holds this folded word is indexed under. */
export function gramsFor(word: string): string[] {
  const letters = [...spell(word)];
  const count = letters.length === 0 ? 0 : Math.max(1, letters.length - LONGEST_GRAM + 1);
  return Array.from({ length: count }, (_, at) => letters.slice(at, at + LONGEST_GRAM).join(""));
}
