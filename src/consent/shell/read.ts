// Parses a shell call and finds every command in it, however deeply nested.
import {
  type Command,
  forEachChild,
  type ParsedScript,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { INTERPRETER, programOf, runsItsInput, scriptIn, textOf, type Words, wrappedBy } from "./programs.js";

export interface ShellCommand {
  /** As typed, with its settings and redirections. */
  text: string;
  /** Its name and arguments. Empty when it only sets variables. */
  words: Words;
  node: Command;
  /** Whether it starts another listed command, as `sudo` and `sh -c` do. */
  delegates: boolean;
}

export interface ShellScript {
  source: string;
  tree: ParsedScript;
  /** The command that runs it, if one does. */
  runner?: Command;
}

export interface ShellReading {
  /** The call, then each script that it hands to a shell. */
  scripts: ShellScript[];
  commands: ShellCommand[];
  /** The files that redirections write to. */
  outputs: string[];
  substitution: boolean;
  /** When set, there may be commands that are not listed. */
  unparsed: boolean;
  /** Set, with `unparsed`, when it nests too deeply to read to the end. Its trees are then not safe to walk. */
  abandoned: boolean;
}

/** Each level of nesting is read anew. Reading stops at this many times the call's length, to stay linear. */
const REREADINGS = 6;
const FREE_CHARACTERS = 50_000;
/** The parser takes time quadratic in the number of here-documents that are open at once. */
const MAX_HERE_DOCUMENTS = 2000;
/** The parser's stacks grow with the substitutions that are open at once, and it builds them anew at each level. */
const MAX_OPEN_SUBSTITUTIONS = 10_000;
/** The commands that wrap one another all share their redirections, and each looks through them. */
const MAX_WRAPPED = 32;

export function readShell(source: string): ShellReading {
  const reading: ShellReading = {
    scripts: [],
    commands: [],
    outputs: [],
    substitution: false,
    unparsed: false,
    abandoned: false,
  };
  let budget = REREADINGS * source.length + FREE_CHARACTERS;

  const wrappedCounts = new Map<Command, number>();

  function afford(characters: number): boolean {
    budget -= characters;
    if (budget < 0) reading.abandoned = true;
    return budget >= 0;
  }

  function readScript(text: string, runner?: Command): void {
    if (!afford(text.length)) return;
    if (isTooMuchToParse(text)) {
      reading.abandoned = true;
      return;
    }
    const tree = parse(text);
    reading.scripts.push({ source: text, tree, runner });
    visit(tree, text);
  }

  function visit(node: SyntaxNode, outer: string): void {
    let text = outer;
    switch (node.type) {
      case "Script":
        if (node.errors?.length) reading.unparsed = true;
        text = node.source ?? outer;
        break;
      case "Command":
        addCommand(node.name ? [node.name, ...node.args] : [], node, text, text.slice(node.pos, node.end));
        break;
      case "Redirect":
        if (writesFile(node)) reading.outputs.push(textOf(node.target));
        if (isExpandedAgain(node, textOf(node.target))) readScript(`: ${textOf(node.target)}`);
        break;
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "ArithmeticCommandExpansion":
        reading.substitution ||= literalOutputOf(node.script) === undefined;
        if (!afford(node.end - node.pos)) return;
        if (!node.script) reading.unparsed = true;
        break;
      case "ParameterExpansion":
      case "ArithmeticExpansion":
      case "BraceExpansion":
      case "ExtendedGlob":
        if (!afford(node.end - node.pos)) return;
    }
    forEachChild(node, (child) => visit(child, text));
  }

  function addCommand(words: Words, node: Command, script: string, text: string): void {
    const wrapped = wrappedBy(words);
    const scripts = scriptsRunBy(words, node);
    reading.commands.push({ text, words, node, delegates: wrapped.length + scripts.length > 0 });
    for (const inner of wrapped) {
      const innerText = script.slice(inner[0]?.pos, inner.at(-1)?.end);
      const count = (wrappedCounts.get(node) ?? 0) + 1;
      wrappedCounts.set(node, count);
      if (count > MAX_WRAPPED) reading.abandoned = true;
      else if (afford(innerText.length)) addCommand(inner, node, script, innerText);
    }
    for (const inner of scripts) readScript(inner, node);
  }

  try {
    readScript(source);
  } catch {
    // The parser or this walk ran out of stack. What was found so far still stands.
    reading.abandoned = true;
  }
  reading.unparsed ||= reading.abandoned;
  return reading;
}

/** It counts without regard to quotes, so the limits are far past what any script or data holds. */
function isTooMuchToParse(text: string): boolean {
  if (text.split("<<", MAX_HERE_DOCUMENTS + 2).length > MAX_HERE_DOCUMENTS + 1) return true;
  let open = 0;
  for (const [mark] of text.matchAll(/\$\(|\)/g)) {
    open = mark === ")" ? Math.max(0, open - 1) : open + 1;
    if (open > MAX_OPEN_SUBSTITUTIONS) return true;
  }
  return false;
}

function scriptsRunBy(words: Words, node: Command): string[] {
  const script = scriptIn(words);
  if (script.length > 0) return [script.map(textOf).join(" ")];
  const program = programOf(words);
  if (program === "alias") return words.flatMap((word) => /=(.+)/s.exec(textOf(word))?.[1] ?? []);
  return runsItsInput(words) && !INTERPRETER.test(program) ? inputsOf(node) : [];
}

/** For a substitution that only quotes text, as `$(cat <<'EOF' … EOF)` does: that text. */
export function literalOutputOf(script: ParsedScript | undefined): string | undefined {
  const only =
    script?.commands.length === 1 && !script.errors?.length ? script.commands[0]?.command : undefined;
  if (only?.type !== "Command" || only.name?.text !== "cat" || only.prefix.length + only.suffix.length !== 1)
    return undefined;
  const [input] = only.redirects;
  if (input?.type !== "HereDoc" || !(input.delimiter?.quoted || !/[$`\\]/.test(input.body.text)))
    return undefined;
  return input.body.text.replace(/(?<!\n)\n+$/, "");
}

/** The here-documents and here-strings that a command reads, as it receives them. */
export function inputsOf(node: Command): string[] {
  return node.redirects.flatMap((redirect) => {
    if (redirect.type === "HereString") return [textOf(redirect.target)];
    if (redirect.type !== "HereDoc") return [];
    const { text } = redirect.body;
    return [redirect.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, "$1")];
  });
}

export function writesFile(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || !redirect.operator.includes(">")) return false;
  const target = textOf(redirect.target);
  if (redirect.operator === ">&" && /^(?:\d+-?|-)$/.test(target)) return false;
  return !/^\/dev\/(?:null|stdout|stderr)$/.test(target);
}

/** Bash expands the file name after `>&` twice, so quotes do not keep it from running a command. */
export function isExpandedAgain(redirect: Redirection, target: string): boolean {
  return redirect.type === "Redirect" && redirect.operator === ">&" && /[$`\\'"*?[{(]/.test(target);
}
