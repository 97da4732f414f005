import { escapeLine } from "../consent/index.js";

/** Whole emoji and full-width spaces, with the spaces before them, which do not end the name. */
// biome-ignore lint/complexity/useRegexLiterals: the compiler's target has no `v` flag, though Node 20 does.
const HARMLESS = new RegExp("((?: *(?:\\p{RGI_Emoji}|\\u3000))+)", "v");

/** A device's name is never run, so it keeps what people put in names. All else that could mislead is escaped. */
export function presentName(typed: string): string {
  return typed
    .split(HARMLESS)
    .map((piece, index) => (index % 2 === 1 ? piece : escapeLine(piece)))
    .join("");
}
