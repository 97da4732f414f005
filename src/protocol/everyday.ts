// Invisible characters that ordinary text is full of. They are escaped like the rest, but a warning for them would
// teach people to ignore warnings.

/** How far around a character is looked. */
const NEAR = 40;
const JAPANESE = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]/u;
const EMOJI_END = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?$/u;
/** Scripts whose spelling needs the joiner and the non-joiner. */
const JOINING = /^[\u0600-\u06ff\u0900-\u0dff]{2}$/;
/** England, Scotland and Wales. Any other run of these tags is hidden text. */
const FLAGS = ["gbeng", "gbsct", "gbwls"].map(
  (name) =>
    `\u{1f3f4}${[...name, "\x7f"].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("")}`,
);

/** `exact` is for a command, a path or a URL, where less is ordinary than in prose. */
export function isEveryday(character: string, text: string, at: number, exact = false): boolean {
  if (character === "\t") return true;
  if (character === "\r") return text[at + 1] === "\n";
  const before = text.slice(Math.max(0, at - NEAR), at);
  const after = text.slice(at + character.length, at + NEAR);
  switch (character) {
    case "\u3000":
      return exact ? separatesJapanese(before, after) : JAPANESE.test(before + after);
    case "\ufe0e":
    case "\ufe0f":
      return (
        (EMOJI_END.test(before) && !before.endsWith("\ufe0f")) ||
        (/[\d#*]$/.test(before) && after[0] === "\u20e3")
      );
    case "\u20e3":
      return /[\d#*]\ufe0f?$/.test(before);
    case "\u200c":
    case "\u200d":
      return (
        (character === "\u200d" && EMOJI_END.test(before)) ||
        (!exact && JOINING.test(before.slice(-1) + after[0]))
      );
    case "\ufeff":
      // A byte order mark. A diff may have a file's first line twice.
      return !exact && /(?:^|\n)$/.test(before);
    case "\f":
      return !exact && /(?:^|\n)$/.test(before) && /^\r?\n/.test(after);
    default:
      // The selector of a name's variant of a kanji, or a part of a flag.
      if (/[\u{e0100}-\u{e010f}]/u.test(character)) return /\p{sc=Han}$/u.test(before);
      return character >= "\u{e0020}" && isInFlag(text, at);
  }
}

/** In a command, a wide space beside a name, a path or a flag would pass for the space that ends a word. */
function separatesJapanese(before: string, after: string): boolean {
  const sides = [before.replace(/\u3000+$/, "").slice(-1), after.replace(/^\u3000+/, "").charAt(0)];
  return sides.some((side) => JAPANESE.test(side)) && sides.every((side) => !/[A-Za-z/.~$*-]/.test(side));
}

function isInFlag(text: string, at: number): boolean {
  return FLAGS.some((flag) => text.slice(Math.max(0, at + 2 - flag.length), at + flag.length).includes(flag));
}
