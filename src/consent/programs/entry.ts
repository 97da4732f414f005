// The form of an entry in the table of programs. A list is a string with spaces between its items.
import type { Access, Command, Gap } from "../facts/model.js";
import type { Phrase, Wording } from "../facts/phrase.js";
import type { Effect } from "./effects.js";

export interface Syntax {
  /** Flags whose value is the next word. */
  valued?: string;
  /** Flags whose value is the next word, and is only text, such as a message or a pattern. */
  text?: string;
  /** Flags that take no value, and may stand before a subcommand. After any other, the subcommand is in doubt. */
  switches?: string;
  /** Spellings of one flag, joined by `=`. */
  same?: string;
}

export interface Program extends Syntax {
  names: string;
  /** Set if `-name` is one flag, rather than four. */
  oneDash?: boolean;
  /** Set if it takes the start of a long flag for the whole. */
  abbreviates?: boolean;
  /** Set if the flags before its subcommand are another set than those after it. It judges the first set. */
  leads?(flags: Command["leading"]): Details;
  /** More syntax, which holds after any subcommand of each list. */
  subcommands?: Record<string, Syntax>;
  /** Flags that pick the folder in which it works. */
  folder?: string;
  /** Flags that pick the cluster, account or server on which it acts. */
  selects?: string;
  /** Flags whose value is a file that it reads, or one that it writes. */
  reads?: string;
  writes?: string;
  /** Flags that make it run another program, or change its settings so that it might. */
  runs?: string;
  /** The first that fits counts. A command that fits none is unknown. */
  forms: Form[];
  /** Commands, by the risk that each must have in a repo. The tests check them. */
  examples: { low?: string[]; medium?: string[]; high?: string[] };
}

export interface Form {
  /** A regular expression for its first operands, which are joined by spaces. It must match whole words. */
  on?: string;
  /** It must have one flag of each of these lists. */
  with?: string | string[];
  /** It must have no flag of this list. */
  without?: string;
  /** Tested on the operands that follow those of `on`. */
  where?: RegExp;
  /** It must have no flag but these. Use it where another flag could make a reader write. */
  only?: string;
  is: Effect;
  /** `{*}` is the operands after those of `on`, `{1}` is the first of them, and `{-m}` is that flag's value. */
  says?: Wording;
  /** What it does with those operands. `copy` reads all but the last, which it writes. */
  files?: Access | "copy" | "move";
  /** How many of them are not files, such as the pattern of `grep`. */
  skip?: number;
  /** Set if a rule for the program or its subcommand does not cover this form, unless it spells the form out. */
  apart?: boolean;
  /** Set if it is left out of a headline that has anything else to say. */
  minor?: boolean;
  /** Set if it needs no rule when it only filters a pipe. */
  filters?: boolean;
  /** For what a table cannot say. `input` is the text that the call gives it to read. */
  look?(command: Command, rest: string[], input: string[]): Details;
}

/** What a form's `look` has found. Each member replaces what the form says. */
export interface Details {
  is?: Effect;
  says?: Phrase;
  files?: FileUse[];
  hosts?: string[];
  gap?: Gap;
  /** The words that a rule for this use should have, after the program's name. Null if there should be no rule. */
  signature?: string[] | null;
  /** The command that it starts, from this place in its words on. */
  starts?: { at: number; isTransparent?: boolean; isElsewhere?: boolean; mayDownload?: boolean };
  /** Shell scripts that it runs. */
  scripts?: string[];
  /** Code in another language that it runs. */
  code?: string[];
  /** The files that it lists, as patterns. */
  finds?: string[];
}

export interface FileUse {
  given: string;
  access: Access;
  isRecursive?: boolean;
  isAside?: boolean;
}
