// Reads `shown` and the card's other strings back, for drawing. It runs in browsers too.
import { isEveryday } from "../protocol/everyday.js";
import {
  ESCAPE_OR_MARK,
  escapeOf,
  GUTTER,
  LABELS,
  PREFIXES,
  type ShownField,
} from "../protocol/shown-format.js";

export type { ShownField };

export interface Span {
  kind: "text" | "escape" | "mask";
  text: string;
}

type Role = ShownField["role"];

/** The fields of `shown`, in order. Together they hold all of it. */
export function readShown(shown: string): ShownField[] {
  return shown.split(/\n(?! {4}\|)/).map((field) => {
    const [head = "", ...block] = field.split("\n");
    if (block.length > 0) {
      const isBlock =
        head.endsWith(":") && block.every((line) => line === GUTTER || line.startsWith(`${GUTTER} `));
      const value = block.map((line) => line.slice(GUTTER.length + 1)).join("\n");
      return (isBlock && fieldOf(head.slice(0, -1), value)) || unknownField(field);
    }
    const colon = head.indexOf(": ");
    return (colon > 0 && fieldOf(head.slice(0, colon), head.slice(colon + 2))) || unknownField(field);
  });
}

function fieldOf(heading: string, value: string): ShownField | undefined {
  for (const [role, label] of Object.entries(LABELS)) {
    if (heading === label) return { role: role as Role, name: role, value };
  }
  for (const [role, prefix] of Object.entries(PREFIXES)) {
    if (heading.startsWith(prefix)) return { role: role as Role, name: heading.slice(prefix.length), value };
  }
  return undefined;
}

/** A newer bridge may write fields that this reader does not know. They are signed, so they are drawn. */
function unknownField(value: string): ShownField {
  return { role: "notice", name: "notice", value };
}

/** Splits escaped text so that escapes and secrets' marks can be drawn apart from what was typed. */
export function spansOf(text: string): Span[] {
  return text.split(ESCAPE_OR_MARK).flatMap((piece, index): Span[] => {
    if (index % 2 === 0) return piece ? [{ kind: "text", text: piece }] : [];
    return [{ kind: piece.startsWith("[secret:") ? "mask" : "escape", text: piece }];
  });
}

/** Escaped text, with all else that is not printable ASCII or a newline escaped too. */
export function strictView(text: string): string {
  return text.replace(/[^\n -~]/gu, escapeOf);
}

/**
 * Escaped text for reading as prose. Tabs, spaces, line ends and the invisible parts of emoji and of ordinary
 * spelling are themselves again. Every other escape stays, and so does every mark.
 */
export function proseView(text: string): string {
  // A table has millions of tabs, and none needs a look at its surroundings.
  const spans = spansOf(text.replaceAll(escapeOf("\t"), "\t"));
  const pieces = spans.map(({ text }) => {
    const code = /^\\u\{(10[0-9a-f]{4}|[0-9a-f]{1,5})\}$/.exec(text)?.[1];
    return code ? String.fromCodePoint(Number.parseInt(code, 16)) : text;
  });
  const typed = pieces.join("");
  let at = 0;
  const drawn = spans.map((span, index) => {
    const piece = pieces[index] as string;
    const isOrdinary =
      span.kind === "escape" &&
      !/[\f\ufeff]/.test(piece) &&
      (piece === " " || piece === "\n" || isEveryday(piece, typed, at));
    at += piece.length;
    return isOrdinary ? piece.replace("\r", "") : span.text;
  });
  return drawn.join("");
}
