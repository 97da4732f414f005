// Follows a shell call in the order in which it runs, with its folder, its variables and its pipes.
import { posix } from "node:path";
import {
  type AndOr,
  type Assignment,
  type Command,
  type For,
  forEachChild,
  type ParsedScript,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import type { Place } from "../../protocol/call.js";
import { isExpandedAgain, readShell, writesFile } from "../shell/read.js";
import { type Launch, type Shell, start } from "./command.js";
import type { Gap, Step } from "./model.js";
import { isStream, type Mention, usePath } from "./paths.js";
import { type Argument, argument, expand, type Scope } from "./words.js";

/** Past these, the rest of a call is not followed, and its account is incomplete. */
const MOST_STEPS = 1000;
const MOST_DEPTH = 8;
const MOST_FOLDERS = 4;
const MOST_TURNS = 12;
const LONGEST_VARIABLE = 4096;

/** What a command inherits from the syntax around it. */
type Setting = Omit<Launch, "words" | "variables">;

export function stepsOfShell(
  script: ParsedScript,
  folder: string | null,
  place: Place | undefined,
): { steps: Step[]; gap: Gap | null } {
  const shell = new Interpreter(folder, place);
  shell.visit(script, { wrappers: [], redirections: [], inputs: [], upstream: [] });
  return { steps: shell.steps, gap: shell.gap };
}

class Interpreter implements Shell {
  readonly steps: Step[] = [];
  readonly downloads = new Map<string, string>();
  gap: Gap | null = null;
  folders: (string | null)[];
  exported: string[] = [];
  private variables = new Map<string, Argument>();
  private depth = 0;

  constructor(
    folder: string | null,
    readonly place: Place | undefined,
  ) {
    this.folders = [folder];
  }

  doubt(gap: Gap): void {
    this.gap ??= gap;
  }

  runScript(text: string, setting: Setting): void {
    const reading = this.depth < MOST_DEPTH ? readShell(text) : undefined;
    const tree = reading?.abandoned ? undefined : reading?.scripts[0]?.tree;
    if (!tree) {
      this.doubt("unparsed");
      return;
    }
    this.depth++;
    this.inSubshell(() => this.visit(tree, setting));
    this.depth--;
  }

  visit(node: SyntaxNode, setting: Setting): void {
    if (this.steps.length >= MOST_STEPS) {
      this.doubt("cut");
      return;
    }
    const children = (inner = setting): void => forEachChild(node, (child) => this.visit(child, inner));
    switch (node.type) {
      case "Script":
        if (node.errors?.length) this.doubt("unparsed");
        children();
        return;
      case "Statement":
        if (node.command.type === "AndOr") this.chain(node.command, setting);
        else this.mayFail(children);
        return;
      case "Pipeline":
        this.mayFail(() => this.pipe(node.commands, setting));
        return;
      case "Command":
        this.command(node, setting);
        return;
      case "Redirected":
        this.visit(node.command, this.redirected(node.redirects, setting));
        return;
      case "Subshell":
        this.inSubshell(children);
        return;
      case "For":
        this.loop(node, setting);
        return;
      case "Word":
        this.expand(node, setting);
        return;
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "ArithmeticCommandExpansion":
        this.scope(setting).substitute(node.script);
        return;
      case "CompoundList":
      case "BraceGroup":
      case "If":
      case "Elif":
        children();
        return;
      default:
        // Functions, loops with no fixed list, and arithmetic can all run what their text does not show.
        this.doubt("computed");
        children();
        return;
    }
  }

  /** What follows may start in any folder that `work` passed through. */
  private mayFail(work: () => void): void {
    const before = this.folders;
    work();
    this.mayAlsoBeIn(before);
  }

  private mayAlsoBeIn(others: (string | null)[]): void {
    const folders = [...new Set([...this.folders, ...others])];
    this.folders = folders.length > MOST_FOLDERS ? [...folders.slice(0, MOST_FOLDERS - 1), null] : folders;
  }

  private chain({ commands, operators }: AndOr, setting: Setting): void {
    let passed = this.folders;
    for (const [index, command] of commands.entries()) {
      const isFallback = operators[index - 1] === "||";
      if (isFallback) this.mayAlsoBeIn(passed);
      this.visit(command, setting);
      if (isFallback) this.mayAlsoBeIn(passed);
      passed = [...new Set([...this.folders, ...passed])];
    }
    this.mayAlsoBeIn(passed);
  }

  private pipe(commands: readonly SyntaxNode[], setting: Setting): void {
    const first = this.steps.length;
    const before = this.folders;
    for (const [index, command] of commands.entries()) {
      this.folders = before;
      this.visit(command, index === 0 ? setting : { ...setting, upstream: this.steps.slice(first) });
    }
  }

  private inSubshell(work: () => void): void {
    const { folders, variables, exported } = this;
    this.variables = new Map(variables);
    work();
    Object.assign(this, { folders, variables, exported });
  }

  private loop({ name, wordlist, body }: For, setting: Setting): void {
    const values = wordlist?.flatMap((word) => this.expand(word, setting)) ?? [];
    const isListed = values.length > 0 && values.length <= MOST_TURNS && /^[a-z]\w*$/.test(name.value);
    // zsh ties these to variables that steer the shell.
    if (!isListed || /path$/.test(name.value)) this.doubt("computed");
    for (const value of isListed ? values : [argument(`$${name.value}`, { certainty: "computed" })]) {
      this.variables.set(name.value, value);
      this.visit(body, setting);
    }
    this.variables.delete(name.value);
  }

  private command(node: Command, outer: Setting): void {
    const setting = this.redirected(node.redirects, outer);
    const assignments = node.prefix.filter((each) => each.type === "Assignment");
    const variables = assignments.map((each) => this.assignment(each, outer));
    const words = (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
      word.type === "Word" ? this.expand(word, outer) : this.assignment(word, outer),
    );
    const program = words[0]?.value ?? "";
    const declares = /^(?:export|declare|typeset|local|readonly)$/.test(program);
    if (words.length === 0 || declares) {
      const set = [...variables, ...words.filter(({ value }) => /^\w+\+?=/.test(value))];
      for (const each of set) this.remember(each, declares);
      if (words.length === 0 || set.length === words.length - 1) {
        start(this, { ...setting, words: words.slice(0, 1), variables: set });
        return;
      }
    }
    start(this, { ...setting, words, variables });
    if (program === "cd" || program === "pushd") this.enter(words.slice(1));
    else if (program === "popd") this.folders = [null];
  }

  private remember({ value: assignment, ...traits }: Argument, isExported: boolean): void {
    const [, name = "", appends, value = ""] = /^(\w+)(\+?)=(.*)$/s.exec(assignment) ?? [];
    const isKnown = !appends && traits.certainty !== "computed" && value.length <= LONGEST_VARIABLE;
    const known = isKnown ? { value, certainty: "inferred" as const } : { certainty: "computed" as const };
    this.variables.set(name, argument(`$${name}`, { sources: traits.sources, ...known }));
    if (isExported) this.exported = [...this.exported.slice(-MOST_TURNS), assignment];
  }

  private enter(words: Argument[]): void {
    const [target = argument("~"), ...more] = words;
    const isPlain = more.length === 0 && target.certainty !== "computed" && !/^[-+]/.test(target.value);
    this.folders = this.folders.map((from) => {
      const mention: Mention = { given: target.value, access: "name" };
      const path = isPlain && !target.isPattern ? usePath(mention, from, this.place).query?.path : null;
      return path ? posix.resolve(path) : null;
    });
  }

  /** As one word, NAME=value. */
  private assignment(node: Assignment, setting: Setting): Argument {
    if (node.value.type !== "Word" || node.index) {
      this.scope(setting).search(node);
      return argument(node.text, { certainty: "computed" });
    }
    const [value = argument("")] = expand(node.value, this.scope(setting), true);
    return { ...value, value: `${node.name}${node.append ? "+" : ""}=${value.value}` };
  }

  private redirected(redirects: readonly Redirection[], setting: Setting): Setting {
    if (redirects.length === 0) return setting;
    const redirections = [...setting.redirections];
    const inputs = [...setting.inputs];
    for (const redirect of redirects) {
      // `{PATH}>file` sets that variable.
      if (redirect.descriptor?.type === "FileDescriptorVariable") this.doubt("computed");
      if (redirect.type === "HereDoc") {
        const { text: value, parts } = redirect.body;
        inputs.push(
          ...expand(
            { value, parts: redirect.delimiter?.quoted ? undefined : parts },
            this.scope(setting),
            true,
          ),
        );
        continue;
      }
      const targets = redirect.target ? this.expand(redirect.target, setting) : [];
      for (const { value } of targets) if (isExpandedAgain(redirect, value)) this.expandAgain(value, setting);
      const access = writesFile(redirect) ? "write" : redirect.operator === "<" ? "read" : undefined;
      if (redirect.type === "HereString") inputs.push(...targets);
      else if (access) {
        const files = targets.filter(({ value }) => value === "-" || !isStream(value));
        redirections.push(
          ...files.map((word) => ({ word, access, empties: redirect.operator === ">" }) as const),
        );
      }
    }
    return { ...setting, redirections, inputs };
  }

  private expandAgain(text: string, { wrappers, elsewhere }: Setting): void {
    this.doubt("computed");
    this.runScript(`: ${text}`, { wrappers, elsewhere, redirections: [], inputs: [], upstream: [] });
  }

  private expand(word: Parameters<typeof expand>[0], setting: Setting): Argument[] {
    return expand(word, this.scope(setting));
  }

  private scope({ wrappers, elsewhere }: Setting): Scope {
    const inner: Setting = { wrappers, elsewhere, redirections: [], inputs: [], upstream: [] };
    return {
      variables: this.variables,
      folder: this.folders.length === 1 && !elsewhere ? (this.folders[0] ?? undefined) : undefined,
      substitute: (script) => {
        const first = this.steps.length;
        if (script) this.inSubshell(() => this.visit(script, inner));
        else this.doubt("unparsed");
        return this.steps.slice(first);
      },
      search: (node) => {
        // An expansion such as ${x:=y} or $((x=1)) can set a variable, even where its own value does not matter.
        if (node.type !== "Glob" && node.type !== "SimpleExpansion") this.doubt("computed");
        forEachChild(node, (child) => child.type !== "Literal" && this.visit(child, inner));
      },
    };
  }
}
