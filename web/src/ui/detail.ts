// How finely long text is drawn. It is always whole, but an element for each line and escape would freeze a phone.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { ESCAPE_OR_MARK, type Span, spansOf } from "../sdk.js";

const MOST_MARKS = 10_000;
const MOST_LINES = 5000;

const BLANK = /\\u\{(?:9|a|20)\}|\\u\{d\}$/;
const SET_APART = {
  all: new RegExp(ESCAPE_OR_MARK, "g"),
  allButBlanks: new RegExp(`(?!${BLANK.source})${ESCAPE_OR_MARK.source}`, "gm"),
};

export interface Detail {
  /** Whether each line is an element, with its number. */
  lines: boolean;
  /** Which escapes and marks are set apart. The others stand as they do in the signed text. */
  marks: "all" | "allButBlanks" | "none";
}

/** For text that is one of several which share the limits. */
export const SharedDetail = createContext<Detail | undefined>(undefined);

/** The texts share the limits. The shortest are served first, so that a long file cannot take a command's marks. */
export function detailsOf(texts: string[]): Detail[] {
  const details: Detail[] = [];
  const left = { lines: MOST_LINES, marks: MOST_MARKS };
  const take = (what: keyof typeof left, pattern: RegExp, text: string): boolean => {
    let count = 0;
    pattern.lastIndex = 0;
    while (count <= left[what] && pattern.test(text)) count++;
    if (count > left[what]) return false;
    left[what] -= count;
    return true;
  };
  for (const [index, text] of [...texts.entries()].sort(([, a], [, b]) => a.length - b.length)) {
    details[index] = {
      lines: take("lines", /\n/g, text),
      marks: take("marks", SET_APART.all, text)
        ? "all"
        : take("marks", SET_APART.allButBlanks, text)
          ? "allButBlanks"
          : "none",
    };
  }
  return details;
}

export function useDetail(text: string): Detail {
  return useContext(SharedDetail) ?? (detailsOf([text])[0] as Detail);
}

/** As `spansOf` gives them, but what is not to be set apart is part of the text around it. */
export function spansIn(text: string, { marks }: Detail): Span[] {
  const pieces = marks === "none" ? [text] : text.split(SET_APART[marks]);
  return pieces.flatMap((piece, index): Span[] =>
    index % 2 ? spansOf(piece) : piece ? [{ kind: "text", text: piece }] : [],
  );
}
