// The grammar of `shown`, shared by its writer (src/consent) and its reader (src/client). See docs/card.md.

/** What opens the line of a field that has no name of its own. */
export const LABELS = {
  tool: "Tool",
  folder: "Folder",
  agent: "Agent",
  conversation: "Conversation",
  reason: "Reason",
  question: "Question",
  option: "Option",
  notice: "Notice",
} as const;

/** What stands before the name of a field that has one. */
export const PREFIXES = { argument: "  ", claim: "Model's claim in ", diff: "Diff of " } as const;

/** Opens each line of a value that has several. A space follows it, unless the line is empty. */
export const GUTTER = "    |";

export const EMPTY_MARK = "[empty string]";
export const secretMark = (tag: string): string => `[secret:${tag}]`;
export const cutMark = (count: number, unit: "characters" | "more"): string =>
  `[not shown: ${count} ${unit}]`;

/** A typed `\` or `[` that would be read as the start of an escape or a mark. */
export const POSER = /\\(?=u\{)|\[(?=secret:|empty string\]|not shown:)/gi;

/** An escape or a mark, as one captured group. */
export const ESCAPE_OR_MARK =
  /(\\u\{[0-9a-f]+\}|\[(?:secret:[0-9a-f]+|empty string|not shown: \d+ [a-z]+)\])/;

export function escapeOf(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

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
  /** An argument's name (with its type, unless a string: `timeout (number)`), a diff's path, or the role. */
  name: string;
  /** Still escaped and masked. It may hold newlines. */
  value: string;
}
