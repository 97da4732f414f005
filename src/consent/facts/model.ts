// What is known of a call. Every string here is raw, so facts are never stored or sent to a device.
import type { CallKind, Place } from "../../protocol/call.js";
import type { Bilingual } from "../../protocol/card.js";
import type { Effect } from "../programs/effects.js";
import type { Form } from "../programs/entry.js";
import type { Phrase } from "./phrase.js";
import type { Sensitive } from "./sensitive.js";

export interface Facts {
  kind: CallKind;
  tool: string;
  /** One for each command of a shell call, in the order in which they start. Any other call is one step. */
  steps: Step[];
  /** Why the steps may not be all that the call does. Null if the account is complete. */
  gap: Gap | null;
  place: Place | undefined;
}

/** `computed`: a word is only known at run time. `code`: it runs code that is not read. */
export type Gap = "unparsed" | "computed" | "code" | "cut";

export interface Step {
  /** Null for a tool that is not a shell. */
  command: Command | null;
  /** The commands that start it, outermost first. */
  wrappers: Wrapper[];
  /** What the call sets in its environment, each as NAME=value. */
  variables: string[];
  /** Where it runs. There are several if a `cd` before it may have failed. */
  folders: PathUse[];
  paths: PathUse[];
  hosts: string[];
  effect: Effect;
  /** What it does, in words. Null where the command is its own best summary. */
  says: Phrase | null;
  concerns: Concern[];
  /** The entry of the program's table that it fits. */
  form?: Form;
  /** The words that tell this use of its program from others. Absent if no rule for it would be safe. */
  signature?: string[];
  /** Set if it only filters a pipe or changes the folder, and so needs no rule of its own. */
  isFree?: boolean;
  /** Set if it is left out of a headline that has anything else to say. */
  isMinor?: boolean;
}

export interface Command {
  /** Its name and arguments, without their quotes. */
  words: string[];
  /** Its name without a folder. */
  program: string;
  operands: string[];
  /** The place of each operand in `words`. */
  places: number[];
  /** Each flag under all of its spellings, with the values that it was given. */
  flags: Map<string, string[]>;
  /** For a program whose own flags mean something else after a subcommand: those that come before it. */
  leading: Map<string, string[]>;
  /** The distinct flags as they were typed, one for each letter of `-rf`. */
  typed: string[];
  /** How many operands come before the first flag that may or may not take the next word as its value. */
  certain: number;
}

export interface Wrapper {
  /** Without the words of the command that it starts. */
  command: Command;
  /** Set if it changes nothing about what that command may do, as `timeout` does. */
  isTransparent: boolean;
}

/** `name`: the path is given to a program, which may do no more than look at it. */
export type Access = "name" | "read" | "write" | "delete";

export interface PathUse {
  given: string;
  access: Access;
  /** Set if it takes in all that is beneath the path. */
  isRecursive?: boolean;
  /** Set if a redirection or an option uses it, beside what the command is for. */
  isAside?: boolean;
  /** What the source's host is asked to resolve. Null if only the running shell, or another machine, knows it. */
  query: PathQuery | null;
  /** Absolute: first as it is written, then wherever its links lead. */
  spellings: string[];
  isResolved: boolean;
  /** Set for a pattern that matches a name which starts with a dash, and which a program would take for a flag. */
  mayBeFlag?: boolean;
  /** `scratch` is the system's temporary folder. */
  zone: "repo" | "scratch" | "outside" | "unknown";
  sensitive?: Sensitive;
}

export interface PathQuery {
  path: string;
  isPattern: boolean;
}

/** A reason why a step is not low risk. */
export interface Concern {
  level: "medium" | "high";
  why: Bilingual;
  /** The headline, if this is the gravest thing about the step. */
  says?: Phrase;
  /** Set if it is about a path, rather than about what the step does. */
  isOfPath?: boolean;
}
