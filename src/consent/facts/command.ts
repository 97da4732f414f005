// Turns one command of a shell call into a step, after following the wrappers and scripts that it starts.

import type { Place } from "../../protocol/call.js";
import type { Effect } from "../programs/effects.js";
import type { FileUse } from "../programs/entry.js";
import { INTERPRETER, isSetting, runsItsInput, SHELL, scriptIn, wrappedBy } from "../shell/programs.js";
import { assess, commandText, concernOf } from "./assess.js";
import { commandsInCode, effectOfCode } from "./code.js";
import { mayBeEvaluated } from "./evaluated.js";
import { followFlows } from "./flows.js";
import type { Command, Concern, Gap, PathUse, Step, Wrapper } from "./model.js";
import { readCommand } from "./options.js";
import { usePath } from "./paths.js";
import { type Phrase, say, within } from "./phrase.js";
import { isTrusted, type Recognised, recognise } from "./recognise.js";
import { type Argument, argument } from "./words.js";

/** The state of the shell that starts a command. */
export interface Shell {
  readonly place: Place | undefined;
  readonly steps: Step[];
  /** The host from which each file that the call downloads comes, by the file's name. */
  readonly downloads: Map<string, string>;
  /** Where the command may start. Null stands for a folder that is not known. */
  folders: (string | null)[];
  exported: string[];
  doubt(gap: Gap): void;
  runScript(text: string, setting: Omit<Launch, "words" | "variables">): void;
}

export interface Launch {
  words: Argument[];
  /** Each as NAME=value. */
  variables: Argument[];
  wrappers: Wrapping[];
  redirections: { word: Argument; access: "read" | "write"; empties: boolean }[];
  /** Its here-documents and here-strings. */
  inputs: Argument[];
  /** The commands before it in its pipe. */
  upstream: Step[];
  /** Set if it runs on another machine or in a container, whose files are not this host's. */
  elsewhere?: boolean;
}

interface Wrapping extends Wrapper {
  /** What the wrapper would amount to by itself. */
  own: Step;
  mayDownload?: boolean;
}

/** These change nothing about what the command in them may do, as long as they have none but these flags. */
const TRANSPARENT: Record<string, RegExp> = {
  time: /^-p$/,
  timeout: /^-(?:[sk]|-foreground|-preserve-status)$/,
  nice: /^-n$/,
  nohup: /^$/,
  stdbuf: /^-[ioe0L]$/,
  command: /^$/,
  env: /^$/,
  xargs: /^-[0rnIP]$/,
};
const COMPUTED = say(["Run a command that is only known at run time", "実行時に決まるコマンドを実行"]);
const SHELL_FLAGS = /^-[cleuxo]$/;
/** The files that each `find` lists, for an `xargs` that follows it. */
const FOUND = new WeakMap<Step, Argument[]>();

export function start(shell: Shell, launch: Launch): void {
  const { words, inputs, upstream } = launch;
  if (mayBeEvaluated(words, launch.variables)) shell.doubt("computed");
  const command = readCommand(words.map(({ value }) => value));
  const printed = upstream.at(-1)?.command;
  const piped = printed && /^(?:echo|printf)$/.test(printed.program) ? [printed.operands.join(" ")] : [];
  const input = [...inputs.map(({ value }) => value), ...piped];
  const found = recognise(command, input);
  const inner = found.starts ? [words.slice(found.starts.at)] : wrappedBy(words);
  const scriptWords = found.starts ? [] : scriptIn(words);
  const readsScript = scriptWords.length === 0 && runsItsInput(words) && !INTERPRETER.test(command.program);
  const scripts =
    scriptWords.length > 0 ? [scriptWords.map(({ value }) => value).join(" ")] : readsScript ? input : [];

  if (found.finds || (inner.every((each) => each.length === 0) && scripts.length === 0)) {
    finish(shell, launch, command, found, inner);
    return;
  }
  const first = inner[0]?.[0] ?? scriptWords[0];
  const ownWords = first ? words.slice(0, words.indexOf(first)) : words;
  const settings = /^(?:env|sudo)$/.test(command.program)
    ? ownWords.slice(1).filter(({ value }) => isSetting(value))
    : [];
  const wrapping = wrap(
    shell,
    { ...launch, words: ownWords.filter((word) => !settings.includes(word)) },
    found,
  );
  const within: Launch = {
    ...launch,
    variables: [...launch.variables, ...settings],
    wrappers: [...launch.wrappers, wrapping],
    elsewhere: launch.elsewhere || found.starts?.isElsewhere || /^(?:ssh|chroot)$/.test(command.program),
  };
  inFolder(shell, found.folder, () => {
    for (const each of inner) start(shell, { ...within, words: withInput(each, command, upstream.at(-1)) });
    if (scripts.length > 0) runScripts(shell, within, scripts, scriptWords.length > 0 ? scriptWords : inputs);
  });
}

function runScripts(shell: Shell, launch: Launch, scripts: string[], words: readonly Argument[]): void {
  const { own } = launch.wrappers.at(-1) as Wrapping;
  if (words.some(({ certainty }) => certainty !== "exact")) shell.doubt("computed");
  // What the shell around it fills in could be code too.
  followFlows(own, { ...launch, words: [...words], upstream: [] }, shell, true);
  const { variables } = launch;
  own.variables = variables.map(({ value }) => value);
  const before = shell.steps.length;
  for (const script of scripts) shell.runScript(script, { ...launch, inputs: [] });
  if (shell.steps.length === before) shell.steps.push(own);
}

function wrap(shell: Shell, launch: Launch, found: Recognised): Wrapping {
  const command = readCommand(launch.words.map(({ value }) => value));
  const { program, typed } = command;
  const flags = SHELL.test(program)
    ? SHELL_FLAGS
    : Object.hasOwn(TRANSPARENT, program) && TRANSPARENT[program];
  const isPlain = found.starts
    ? found.starts.isTransparent
    : flags && typed.every((flag) => flags.test(flag));
  const isTransparent = Boolean(isPlain) && isTrusted(command);
  if (launch.words.some(({ certainty }) => certainty !== "exact")) shell.doubt("computed");
  if (/^(?:eval|trap|exec|builtin)$/.test(program) || found.gap) shell.doubt("code");
  const own = stepOf(shell, { ...launch, redirections: [] }, command, {
    ...found,
    is: isTransparent ? "prints" : found.is,
    files: found.starts ? found.files : [],
    mentions: command.words.slice(1),
  });
  assess(own, found.selected, command.words.slice(1), shell.place);
  return { command, isTransparent, own, mayDownload: found.starts?.mayDownload };
}

/** `xargs` adds what it reads to its command's words. */
function withInput(given: readonly Argument[], wrapper: Command, source: Step | undefined): Argument[] {
  if (!/^(?:xargs|parallel)$/.test(wrapper.program)) return [...given];
  // `parallel` takes its inputs after a `:::`, or else from the pipe.
  const listed = wrapper.program === "parallel" ? given.findIndex(({ value }) => value === ":::") : -1;
  const words = listed < 0 ? given : given.slice(0, listed);
  const files =
    listed < 0
      ? ((source && FOUND.get(source)) ?? [argument("…", { certainty: "computed", isFound: true })])
      : given.slice(listed + 1).filter(({ value }) => value !== ":::");
  return words.some(({ value }) => value.includes("{}")) ? withFiles(words, files) : [...words, ...files];
}

function withFiles(words: readonly Argument[], files: Argument[]): Argument[] {
  return words.flatMap((word) =>
    word.value === "{}"
      ? files
      : word.value.includes("{}")
        ? { ...word, certainty: "computed" as const }
        : word,
  );
}

function inFolder(shell: Shell, given: string | undefined, work: () => void): void {
  const { folders, place } = shell;
  if (given === undefined) {
    work();
    return;
  }
  shell.folders = folders.map((from) => usePath({ given, access: "name" }, from, place).query?.path ?? null);
  work();
  shell.folders = folders;
}

/** For a command that does something itself. `actions` are the commands that a `find` runs on what it finds. */
function finish(
  shell: Shell,
  launch: Launch,
  command: Command,
  found: Recognised,
  actions: (readonly Argument[])[],
): void {
  const step = stepOf(shell, launch, command, found);
  shell.steps.push(step);
  const words = [
    ...launch.variables,
    ...(step.effect === "prints" ? launch.words.slice(0, 1) : launch.words),
  ];
  const inputs = found.form?.filters ? [] : launch.inputs;
  if ([...words, ...inputs].some(({ certainty }) => certainty !== "exact")) shell.doubt("computed");
  if (step.paths.some(({ query, access }) => !query && access !== "name") && !launch.elsewhere)
    shell.doubt("computed");
  if (found.gap ?? (found.code?.length || found.scripts?.length)) shell.doubt(found.gap ?? "code");

  const mentions = [...found.mentions, ...shell.exported];
  assess(step, found.selected, mentions, shell.place);
  followFlows(step, launch, shell, false);
  step.concerns.unshift(...launch.wrappers.flatMap((wrapping) => concernsOfWrapper(wrapping, step)));

  const nested = { ...launch, redirections: [], inputs: [], upstream: [] };
  for (const script of found.scripts ?? []) shell.runScript(script, nested);
  for (const code of found.code ?? []) {
    const effect = effectOfCode(code);
    if (effect) step.concerns.push(concernOf(effect, step) as Concern);
    for (const script of commandsInCode(code)) shell.runScript(script, nested);
  }
  if (!found.finds) return;
  const files = found.finds.map((path) => argument(path, { isFound: true }));
  FOUND.set(step, files);
  const finder: Wrapping = { command, isTransparent: true, own: { ...step, concerns: [] } };
  for (const action of actions) {
    start(shell, { ...nested, wrappers: [...launch.wrappers, finder], words: withFiles(action, files) });
  }
}

/** A runner such as `npx` is only as harmless as the tool that it starts is known to be. */
function concernsOfWrapper({ own, mayDownload }: Wrapping, step: Step): Concern[] {
  const effect: Effect = "downloadsCode";
  if (mayDownload && !step.form)
    return [...own.concerns, concernOf(effect, { ...step, says: null }) as Concern];
  if (own.effect !== "widens") return own.concerns;
  // What is done with the wider access matters more than the wrapper's name.
  const action = step.concerns.find(({ level, says }) => level === "high" && says)?.says ?? step.says;
  const says = within(
    ["{}, with the powers that {0} gives", "{}（{0} の権限で実行）"],
    action ?? say(["{0}", "{0}"], commandText({ ...step, wrappers: [] })),
    own.command?.program ?? "",
  );
  return own.concerns.map((concern) => (concern.level === "high" ? { ...concern, says } : concern));
}

function stepOf(shell: Shell, launch: Launch, command: Command, found: Recognised): Step {
  const { words, wrappers, redirections, elsewhere } = launch;
  const place = elsewhere ? undefined : shell.place;
  const starts = elsewhere ? [null] : shell.folders;
  const folders = starts.map((from) => usePath({ given: found.folder ?? ".", access: "name" }, from, place));
  const byValue = new Map(words.map((word) => [word.value, word]));

  function uses(file: FileUse, word: Argument | undefined, from: (string | null)[]): PathUse[] {
    // A pattern that `find` matches at any depth is not one that a host can resolve for a write.
    if (word?.isFound && file.access === "write") shell.doubt("computed");
    const isComputed = word ? word.certainty === "computed" : /[$`]/.test(file.given);
    const isRecursive = file.isRecursive || word?.isFound;
    const mention = { ...file, isRecursive, isComputed, isPattern: word?.isPattern };
    const all = from.map((folder) => usePath(mention, folder, place));
    const distinct = [...new Map(all.map((use) => [use.query?.path, use])).values()];
    return elsewhere ? distinct.map((use) => ({ ...use, query: null })) : distinct;
  }

  const here = folders.map(({ query }) => query?.path ?? null);
  const named = new Set(found.files.map(({ given }) => given));
  // A pattern becomes whatever files it matches, even where the program's entry expects none.
  const patterns = words.filter(
    ({ isPattern, value }) => isPattern && !named.has(value) && !/^-|:\/\/|\?\w+=/.test(value),
  );
  const files = [...found.files, ...patterns.map(({ value }): FileUse => ({ given: value, access: "name" }))];
  const paths = [
    ...files.flatMap((file) =>
      elsewhere && file.access === "name" ? [] : uses(file, byValue.get(file.given), here),
    ),
    ...redirections.flatMap(({ word, access }) =>
      uses({ given: word.value, access, isAside: true }, word, starts),
    ),
  ];
  const variables = [
    ...wrappers.flatMap(({ own }) => own.variables),
    ...launch.variables.map(({ value }) => value),
  ];
  const { form } = found;
  const effect = words.length === 0 ? "prints" : found.is;
  const isFilter = form?.filters && launch.upstream.length > 0 && paths.length === 0 && effect === "reads";
  const isFree =
    (isFilter || /^(?:cd|true|:)$/.test(words[0]?.value ?? "")) &&
    wrappers.every((each) => each.isTransparent);
  const selectors = found.selected.flat();
  return {
    command,
    wrappers: wrappers.map(({ command, isTransparent }) => ({ command, isTransparent })),
    variables: [...new Set(variables)],
    folders: elsewhere
      ? shell.folders.map((from) => usePath({ given: ".", access: "name" }, from, shell.place))
      : folders,
    paths: [...wrappers.flatMap(({ own }) => (own.command?.program === "find" ? [] : own.paths)), ...paths],
    hosts: [...wrappers.flatMap(({ own }) => own.hosts), ...(found.hosts ?? [])],
    effect,
    says: found.says
      ? inFull(found.says, folders[0], place)
      : words[0]?.certainty === "computed"
        ? COMPUTED
        : null,
    concerns: [],
    form,
    signature:
      found.signature && words.length > 0
        ? [command.words[0] as string, ...selectors, ...found.signature]
        : undefined,
    isFree,
    isMinor:
      isFree ||
      (paths.every(({ access }) => access === "name" || !redirections.length) &&
        (form?.minor || effect === "prints")),
  };
}

/** `..` says little to somebody who cannot see the folder. */
function inFull(phrase: Phrase, folder: PathUse | undefined, place: Place | undefined): Phrase {
  const from = folder?.query?.path ?? null;
  const full = (given: string) => usePath({ given, access: "name" }, from, place).spellings[0];
  return {
    ...phrase,
    values: phrase.values.map((value) => (/^\.\.(?:\/\.\.)*\/?$/.test(value) && full(value)) || value),
  };
}
