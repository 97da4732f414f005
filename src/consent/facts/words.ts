// Works out a shell word's value, as far as that can be done without running anything.
import type { ParsedScript, SyntaxNode, Word, WordPart } from "unbash";
import { literalOutputOf } from "../shell/read.js";
import type { Step } from "./model.js";

/** A word after expansion. What could not be worked out stays in `value` as it was typed. */
export interface Argument extends Word {
  /** `inferred` rests on a variable that the call sets. That is good enough to warn or deny, but not to allow. */
  certainty: "exact" | "inferred" | "computed";
  isPattern?: boolean;
  /** The commands whose output it holds. */
  sources?: Step[];
  /** Set if it stands for many files beneath a folder, as the `{}` of `find` does. */
  isFound?: boolean;
}

export interface Scope {
  variables: Map<string, Argument>;
  /** The one folder in which the word is expanded, if that is known. */
  folder: string | undefined;
  /** Reads the commands of a substitution, and returns them. */
  substitute(script: ParsedScript | undefined): Step[];
  /** Reads the commands anywhere inside an expansion that is not understood. */
  search(node: SyntaxNode): void;
}

const MOST_BRACED = 32;
const RANK = ["exact", "inferred", "computed"] as const;
/** Parts the words that an unquoted variable holds. No word of a shell's can contain it. */
const BREAK = "\0";

export function argument(value: string, more: Partial<Argument> = {}): Argument {
  return { type: "Word", text: value, value, pos: 0, end: 0, certainty: "exact", ...more };
}

export function expand(word: Pick<Word, "value" | "parts">, scope: Scope, isQuoted = false): Argument[] {
  if (!word.parts) return [argument(word.value, /^~[^/]/.test(word.value) ? { certainty: "computed" } : {})];
  const traits: Partial<Argument> & Pick<Argument, "certainty"> = { certainty: "exact" };
  let values = [""];

  function add(text: string, certainty: Argument["certainty"] = "exact"): void {
    values = values.map((value) => value + text);
    if (RANK.indexOf(certainty) > RANK.indexOf(traits.certainty)) traits.certainty = certainty;
  }

  function addVariable(name: string, typed: string, quoted: boolean): void {
    const known = scope.variables.get(name);
    if (!known) {
      if (name === "HOME" && values[0] === "") add("~");
      else if (name === "PWD" && scope.folder) add(scope.folder);
      else if (name === "TMPDIR") add("/tmp", "inferred");
      else add(typed, "computed");
      return;
    }
    const splits = !quoted && known.certainty !== "computed";
    add(splits ? known.value.replace(/\s+/g, BREAK) : known.value, known.certainty);
    traits.isPattern ||= known.isPattern || (splits && /[*?[]/.test(known.value));
    if (known.sources) traits.sources = known.sources;
  }

  function addOutput(script: ParsedScript | undefined, typed: string, quoted: boolean): void {
    const steps = scope.substitute(script);
    const literal = quoted ? literalOutputOf(script) : undefined;
    const only = steps.length === 1 ? steps[0] : undefined;
    if (only && (literal !== undefined || only.command?.words.join() === "pwd"))
      only.isFree = only.isMinor = true;
    if (literal !== undefined) add(literal);
    else if (only?.isFree && only.command?.program === "pwd" && scope.folder) add(scope.folder);
    else if (only?.command?.program === "mktemp") add("/tmp/tmp.XXXXXX", "inferred");
    else {
      add(typed, "computed");
      traits.sources = [...(traits.sources ?? []), ...steps.slice(0, MOST_BRACED)];
    }
  }

  function addPart(part: WordPart, quoted: boolean): void {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        add(part.value, part.value.includes(BREAK) ? "computed" : "exact");
        return;
      case "Glob":
        traits.isPattern = true;
        scope.search(part);
        add(part.text, /[$`]/.test(part.text) ? "computed" : "exact");
        return;
      case "DoubleQuoted":
      case "LocaleString":
        for (const inner of part.parts) addPart(inner, true);
        return;
      case "CommandExpansion":
        addOutput(part.script, part.text, quoted);
        return;
      case "ProcessSubstitution":
        addOutput(part.script, part.text, false);
        return;
    }
    const name = /^\$(?:(\w+)|\{(\w+)\})$/.exec(part.text);
    const choices = /^\{([\w./-]*(?:,[\w./-]*)+)\}$/.exec(part.text)?.[1]?.split(",");
    if (name) addVariable(name[1] ?? name[2] ?? "", part.text, quoted);
    else if (choices && choices.length * values.length <= MOST_BRACED) {
      values = values.flatMap((value) => choices.map((choice) => value + choice));
    } else {
      scope.search(part);
      add(part.text, "computed");
    }
  }

  for (const part of word.parts) addPart(part, isQuoted);
  const words = values.flatMap((value) => value.split(BREAK));
  return (words.length > 1 ? words.filter(Boolean) : words).map((value) => argument(value, traits));
}
