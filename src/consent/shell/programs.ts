// What particular programs do with their arguments: which run another command, and which run text as code.
import type { CommandArgument, WordPart } from "unbash";

export type Words = readonly CommandArgument[];

export const SHELL = /^(?:sh|bash|dash|zsh|ksh|ash|fish)$/;
export const INTERPRETER = /^(?:python[\d.]*|node|nodejs|deno|bun|ruby|perl|php|lua|osascript|pwsh)$/;

/** The word with its quotes removed. Expansions stay as they were typed. */
export function textOf(word: CommandArgument | undefined): string {
  if (word === undefined) return "";
  if (word.type === "Word") return word.value;
  return word.value.type === "Word" && !word.index ? `${word.name}=${word.value.value}` : word.text;
}

/** Whether the shell passes the word on as it stands, without working anything out. */
export function isFixed(word: CommandArgument): boolean {
  if (word.type === "Word") return word.parts?.every(isFixedPart) ?? true;
  return word.value.type === "Word" && isFixed(word.value);
}

function isFixedPart(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isFixedPart);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

/** The program's name without its folder. */
export function programOf(words: Words): string {
  const name = textOf(words[0]);
  return name.slice(name.lastIndexOf("/") + 1);
}

interface Syntax {
  /** Options whose value is the next word. */
  valued?: RegExp;
  /** How many operands come before the command. */
  operands?: number;
  /** Whether NAME=value words may come before the command. */
  settings?: boolean;
}

const WRAPPERS = new Map<string, Syntax>(
  Object.entries({
    sudo: { valued: /^(?:-[A-Za-z]*[ughpCDRTUrt]|--(?:user|group|host|prompt|chdir))$/, settings: true },
    doas: { valued: /^-[uC]$/ },
    env: { valued: /^(?:-[uCP]|--unset|--chdir)$/, settings: true },
    nice: { valued: /^(?:-n|--adjustment)$/ },
    ionice: { valued: /^-[cnp]$/ },
    timeout: { valued: /^(?:-[sk]|--signal|--kill-after)$/, operands: 1 },
    stdbuf: { valued: /^-[ioe]$/ },
    exec: { valued: /^-a$/ },
    time: { valued: /^-[fo]$/ },
    xargs: { valued: /^(?:-[0rt]*[IJnPdLsEa]|--(?:max-args|max-procs|delimiter|arg-file))$/ },
    parallel: { valued: /^(?:-[jnNSIa]|--(?:jobs|results|joblog|sshlogin|timeout|delay|halt))$/ },
    flock: { valued: /^-[wE]$/, operands: 1 },
    sshpass: { valued: /^-[pfdP]$/ },
    chroot: { operands: 1 },
    taskset: { operands: 1 },
    builtin: {},
    busybox: {},
    command: {},
    nohup: {},
    setsid: {},
  }),
);
const CONTAINER_EXEC: Syntax = { valued: /^(?:-[euw]|--(?:env|env-file|user|workdir))$/, operands: 2 };
const SSH: Syntax = { valued: /^-[A-Za-z]*[BbcDEeFIiJLlmOopQRSWw]$/, operands: 1 };
const WATCH: Syntax = { valued: /^(?:-n|--interval)$/ };
const SHELL_OPTIONS: Syntax = { valued: /^(?:[-+][a-z]*[oO]|--rcfile|--init-file)$/ };

/** To `env`, a variable's name can be anything at all. */
export function isSetting(word: string): boolean {
  return word.includes("=") && !word.startsWith("-");
}

/** What follows the program's own options, settings and operands. */
function restOf<Word extends CommandArgument>(
  words: readonly Word[],
  { valued, operands = 0, settings }: Syntax,
): readonly Word[] {
  let toSkip = operands;
  for (let index = 1; index < words.length; index++) {
    const text = textOf(words[index]);
    if (valued?.test(text)) index++;
    else if (settings && isSetting(text)) continue;
    else if (!text.startsWith("-") && toSkip-- === 0) return words.slice(index);
  }
  return [];
}

/** The commands that this one starts from its own words: the `rm x` of `sudo rm x`. */
export function wrappedBy<Word extends CommandArgument>(words: readonly Word[]): (readonly Word[])[] {
  const program = programOf(words);
  const first = textOf(words[1]);
  let wrapped: readonly Word[] = [];
  if (program === "find") return actionsOfFind(words);
  if (program === "command" && /^-[vV]$/.test(first)) return [];
  if ((program === "docker" || program === "podman") && first === "exec") {
    wrapped = restOf(words, CONTAINER_EXEC);
  } else if (program === "kubectl") {
    const dashes = words.findIndex((word) => textOf(word) === "--");
    if (dashes > 0) wrapped = words.slice(dashes + 1);
  } else {
    const syntax = WRAPPERS.get(program);
    if (syntax && scriptIn(words).length === 0) wrapped = restOf(words, syntax);
  }
  return wrapped.length > 0 ? [wrapped] : [];
}

function actionsOfFind<Word extends CommandArgument>(words: readonly Word[]): Word[][] {
  const actions: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of words) {
    const text = textOf(word);
    if (open && (text === ";" || (text === "+" && textOf(open.at(-1)) === "{}"))) open = undefined;
    else if (open) open.push(word);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(text)) {
      open = [];
      actions.push(open);
    }
  }
  return actions.filter((action) => action.length > 0);
}

/** The words which, joined by spaces, this command runs as a shell script. */
export function scriptIn<Word extends CommandArgument>(words: readonly Word[]): readonly Word[] {
  const program = programOf(words);
  if (SHELL.test(program)) {
    const rest = restOf(words, SHELL_OPTIONS);
    const options = words.slice(1, words.length - rest.length);
    return options.some((word) => /^-(?=[a-z]*$).*c/i.test(textOf(word))) ? rest.slice(0, 1) : [];
  }
  switch (program) {
    case "eval":
      return words.slice(1);
    case "ssh":
      return restOf(words, SSH);
    case "watch":
      return restOf(words, WATCH);
    case "trap":
      return words.length > 2 ? restOf(words, {}).slice(0, 1) : [];
    case "env":
      return /^(?:-S|--split-string)$/.test(textOf(words[1])) ? words.slice(2) : [];
    case "flock":
      return /^(?:-c|--command)$/.test(textOf(words.at(-2))) ? words.slice(-1) : [];
    case "su":
    case "runuser":
      return wordAfter(words, /^(?:-l?c|--command)$/);
    default:
      return [];
  }
}

/** The word that an interpreter runs as a program: the `…` of `python -c …`. */
export function codeIn<Word extends CommandArgument>(words: readonly Word[]): readonly Word[] {
  return INTERPRETER.test(programOf(words)) ? wordAfter(words, /^(?:-[a-z]{0,3}[ceEr]|-p|--eval)$/) : [];
}

/** The file that a shell or an interpreter is told to run. */
export function fileRunBy<Word extends CommandArgument>(words: readonly Word[]): Word | undefined {
  const program = programOf(words);
  if (program === "source" || program === ".") return words[1];
  if (!SHELL.test(program) && !INTERPRETER.test(program)) return undefined;
  const rest = restOf(words, SHELL.test(program) ? SHELL_OPTIONS : {});
  const options = words.slice(1, words.length - rest.length).map(textOf);
  const readsInput = options.includes("-") || (SHELL.test(program) && options.includes("-s"));
  return readsInput || textOf(rest[0]) === "/dev/stdin" ? undefined : rest[0];
}

/** Whether the command takes its program from standard input, as in `curl … | sh`. */
export function runsItsInput(words: Words): boolean {
  const program = programOf(words);
  if (program === "ssh" || program === "su") return scriptIn(words).length === 0;
  if (/^(?:-[vV]|--version|--help)$/.test(textOf(words[1])) && words.length === 2) return false;
  if (program === "node" && textOf(words[1]) === "--test") return false;
  return (SHELL.test(program) || INTERPRETER.test(program)) && fileRunBy(words) === undefined;
}

function wordAfter<Word extends CommandArgument>(words: readonly Word[], option: RegExp): readonly Word[] {
  const index = words.findIndex((word) => option.test(textOf(word)));
  return index > 0 ? words.slice(index + 1, index + 2) : [];
}
