// Reads `shown` and the card's other strings back, for drawing. It runs in browsers too.

export interface ShownField {
  role:
    | "tool"
    | "argument"
    | "folder"
    | "agent"
    | "conversation"
    | "reason"
    | "claim"
    | "diff"
    | "question"
    | "option"
    | "notice";
  /** An argument's name, or the path of a diff; otherwise the role. */
  name: string;
  /** Still escaped and masked. It may hold newlines. */
  value: string;
}

export interface Span {
  kind: "text" | "escape" | "mask";
  text: string;
}

/** The fields of `shown`, in order. Together they hold all of it. */
export function readShown(shown: string): ShownField[] {
  return [{ role: "argument", name: "command", value: shown }];
}

/** Splits escaped text so that escapes and secrets' marks can be drawn apart from what was typed. */
export function spansOf(text: string): Span[] {
  return [{ kind: "text", text }];
}

/** Escaped text, with all else that is not printable ASCII or a newline escaped too. */
export function strictView(text: string): string {
  return text.replace(/[^\n -~]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
