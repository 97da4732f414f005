// Says, for each character of a shell call, whether a value there could run or change what runs.
import { type Command, forEachChild, type SyntaxNode } from "unbash";
import {
  codeIn,
  fileRunBy,
  INTERPRETER,
  isFixed,
  programOf,
  scriptIn,
  textOf,
  type Words,
} from "../shell/programs.js";
import {
  inputsOf,
  type ShellCommand,
  type ShellReading,
  type ShellScript,
  writesFile,
} from "../shell/read.js";
import { Allow, type Passage } from "./places.js";
import {
  ACTS_ON_ARGUMENTS,
  destroys,
  functionNamesIn,
  hasLooseDollar,
  readsBlindly,
  runsComputedText,
} from "./shell-flow.js";

const PRINTS = /^(?:echo|printf)$/;
/** What these are given goes to a server, and not to their output. */
const SENDS = /^(?:curl|wget)$/;
const CARRIES_DATA = /^(?:-[A-Za-z]*[HduFb]|--(?:header|data[a-z-]*|json|user|form|cookie|post-data))$/;
const STEERING_VARIABLE =
  /(?:PATH|PRELOAD|ENV|CMD|COMMAND|EDITOR|PAGER|SHELL|ASKPASS|HOST|DIR|HOME|FILE|IFS|OPTS|OPTIONS|PS\d)$/i;

export interface ShellPlaces {
  passages: Passage[];
  /** Programs in other languages, and scripts being written, that the call holds. They are judged as such. */
  code: string[];
  scripts: string[];
}

export function placesInShell(reading: ShellReading): ShellPlaces {
  const { commands, scripts } = reading;
  const byNode = new Map<Command, ShellCommand[]>();
  for (const command of commands) {
    const siblings = byNode.get(command.node);
    if (siblings) siblings.push(command);
    else byNode.set(command.node, [command]);
  }
  const functions = new Set(scripts.flatMap(({ source }) => functionNamesIn(source)));
  const opaque = runsComputedText(reading);
  const blind = readsBlindly(reading, opaque);
  const passages = scripts.map((script): Passage => {
    const passage = { text: script.source, allows: new Uint8Array(script.source.length), opaque };
    return blind ? passage : paint(script, passage, { byNode, functions, reading });
  });
  // A `$` that is not yet an expansion can be joined to a name and run.
  if (opaque && passages.some(hasLooseDollar)) for (const { allows } of passages) allows.fill(Allow.nothing);

  const places: ShellPlaces = { passages, code: [], scripts: [] };
  for (const { words, node } of commands) {
    places.code.push(...codeIn(words).map(textOf));
    for (const input of inputsOf(node)) {
      if (INTERPRETER.test(programOf(words))) places.code.push(input);
      else if (input.startsWith("#!")) (isShellScript(input) ? places.scripts : places.code).push(input);
    }
  }
  return places;
}

export function isShellScript(text: string): boolean {
  return /^#![^\n]{0,64}\b(?:ba|da|z|k)?sh\b/.test(text);
}

interface Call {
  byNode: Map<Command, ShellCommand[]>;
  functions: Set<string>;
  reading: ShellReading;
}

/** Fills in `allows`, and notes where variables are set and read. What it does not reach allows nothing. */
function paint(script: ShellScript, passage: Passage, call: Call): Passage {
  const { text, allows, opaque } = passage;
  const variables: (string | undefined)[] = [undefined];
  const variableAt = new Uint32Array(text.length);
  const expansions = new Set<number>();
  const inWord = new Uint8Array(text.length);
  let depth = 0;

  function paintWord(node: SyntaxNode, allow: Allow): void {
    switch (node.type) {
      case "Assignment":
        if (node.value.type !== "Word" || node.index) break;
        allows.fill(allow, node.pos, node.value.pos);
        paintWord(node.value, allow);
        return;
      case "Word":
      case "HereDocBody":
      case "DoubleQuoted":
        if (node.parts) for (const part of node.parts) paintWord(part, allow);
        else allows.fill(allow, node.pos, node.end);
        return;
      case "Literal":
      case "SingleQuoted":
        allows.fill(allow, node.pos, node.end);
        return;
      case "Glob":
        // The `?` of an unquoted URL, or the `*` in a password.
        if (node.kind !== "bracket") allows.fill(allow, node.pos, node.end);
        break;
      case "SimpleExpansion":
      case "ParameterExpansion":
        expansions.add(node.pos);
        if (/^\$\{?\w+\}?$/.test(node.text)) allows.fill(allow, node.pos + 1, node.end);
        break;
      case "CommandExpansion":
      case "ArithmeticExpansion":
        expansions.add(node.pos);
    }
    forEachChild(node, (child) => walk(child, true));
  }

  function paintCommand(node: Command, captured: boolean): void {
    const commands = call.byNode.get(node) ?? [];
    const innermost = commands.at(-1)?.words ?? [];
    // What a command prints may be run, if anything is, and an error message repeats its arguments.
    const exposed =
      opaque &&
      (captured || printsInput(innermost) || (node.redirects.some(writesFile) && !fileRunBy(innermost)));
    const sends = SENDS.test(programOf(innermost)) && !call.functions.has(programOf(innermost));
    const allowed = new Map<SyntaxNode, Allow>();
    for (const { words } of commands) {
      const redefined = call.functions.has(programOf(words));
      allowsOf(words, captured).forEach((allow, index) => {
        allowed.set(words[index] as SyntaxNode, redefined || (exposed && !sends) ? Allow.nothing : allow);
      });
    }
    const input = exposed && !sends ? Allow.nothing : allowOfInput(innermost);
    forEachChild(node, (child) => {
      if (child.type === "HereDoc") paintOuterWord(child.body, input);
      else if (child.type === "HereString" && child.target) paintOuterWord(child.target, input);
      else if (child.type === "Redirect") walk(child, true);
      else paintOuterWord(child, allowed.get(child) ?? Allow.slotOrEvident);
    });
  }

  function paintOuterWord(node: SyntaxNode, allow: Allow): void {
    if (depth === 0) inWord.fill(1, node.pos, node.end);
    const variable = /^["']?(\w+)\+?=/.exec(text.slice(node.pos, node.end))?.[1];
    if (variable) variableAt.fill(variables.push(variable) - 1, node.pos, node.end);
    depth++;
    paintWord(node, variable && STEERING_VARIABLE.test(variable) ? Allow.nothing : allow);
    depth--;
  }

  function walk(node: SyntaxNode, captured: boolean): void {
    // A script in escaped backticks has offsets of its own.
    if (node.type === "Script" && node.source !== undefined) return;
    if (node.type === "Command") paintCommand(node, captured);
    else if (node.type === "Word" || node.type === "HereDocBody") paintOuterWord(node, Allow.nothing);
    else {
      const last = node.type === "Pipeline" ? node.commands.at(-1) : undefined;
      const diverts = node.type === "Redirected" || node.type === "Function" || node.type === "Coproc";
      forEachChild(node, (child) =>
        walk(child, captured || diverts || (last !== undefined && child !== last)),
      );
    }
  }

  walk(script.tree, script.runner !== undefined);
  if (!call.reading.unparsed) {
    for (const { 0: comment, index } of text.matchAll(/(?<!\S)#(?!!)[^\n]*/g)) {
      if (!inWord[index]) allows.fill(Allow.anything, index, index + comment.length);
    }
  }
  return { ...passage, expansions, assigned: (at) => variables[variableAt[at] as number] };
}

function printsInput(words: Words): boolean {
  return PRINTS.test(programOf(words)) || programOf(words) === "cat";
}

function allowOfInput(words: Words): Allow {
  return /^(?:read|mapfile|readarray|xargs|source|\.|at|crontab)$/.test(programOf(words))
    ? Allow.nothing
    : Allow.slotOrEvident;
}

/** What may be masked in each of a command's words. A command that it wraps has the last say on its own. */
function allowsOf(words: Words, captured: boolean): Allow[] {
  const program = programOf(words);
  const scripts = new Set(scriptIn(words));
  const code = new Set(codeIn(words));
  const file = scripts.size + code.size === 0 ? fileRunBy(words) : undefined;
  const acts = ACTS_ON_ARGUMENTS.has(program) || (program === "printf" && textOf(words[1]) === "-v");
  const destructive = destroys(words) && !SENDS.test(program) && !PRINTS.test(program);
  return words.map((word, index): Allow => {
    if (index === 0 || word === file) return Allow.nothing;
    if (scripts.has(word)) return isFixed(word) ? Allow.anything : Allow.slot;
    if (code.has(word)) return Allow.slotOrEvident;
    if (acts || scripts.size + code.size > 0) return Allow.nothing;
    if (destructive) return Allow.evidentInSlot;
    if (SENDS.test(program))
      return CARRIES_DATA.test(textOf(words[index - 1])) ? Allow.slotOrEvident : Allow.slot;
    return PRINTS.test(program) && !captured ? Allow.anything : Allow.slotOrEvident;
  });
}
