// The table of programs. To teach Shōnin a program, add an entry with examples to the file of its family.
import { BUILDERS } from "./builders.js";
import { CLOUD } from "./cloud.js";
import { CONTAINERS } from "./containers.js";
import { DATABASES } from "./databases.js";
import type { Form, Program, Syntax } from "./entry.js";
import { FILES } from "./files.js";
import { FORGES } from "./forges.js";
import { GIT } from "./git.js";
import { INFRASTRUCTURE } from "./infrastructure.js";
import { LANGUAGES } from "./languages.js";
import { NETWORK } from "./network.js";
import { PACKAGES } from "./packages.js";
import { SYSTEM } from "./system.js";
import { TEXT } from "./text.js";

export const PROGRAMS: Program[] = [
  FILES,
  TEXT,
  SYSTEM,
  GIT,
  FORGES,
  LANGUAGES,
  PACKAGES,
  BUILDERS,
  CONTAINERS,
  INFRASTRUCTURE,
  CLOUD,
  DATABASES,
  NETWORK,
].flat();

interface Options {
  valued: Set<string>;
  text: Set<string>;
  switches: Set<string>;
  same: Map<string, string[]>;
}

const words = (...lists: (string | undefined)[]): string[] => lists.join(" ").split(/\s+/).filter(Boolean);

/** An entry, with its lists and patterns compiled when they are first needed. */
export class KnownProgram {
  readonly #options = new Map<Syntax, Options>();
  readonly #patterns = new Map<Form, RegExp>();
  #longFlags: string[] | undefined;

  constructor(readonly entry: Program) {}

  /** For the entry's own syntax, or that of one of its subcommands. */
  optionsOf(syntax: Syntax): Options {
    const known = this.#options.get(syntax);
    if (known) return known;
    const { entry } = this;
    const isOwn = syntax === entry;
    const groups = words(entry.same, syntax.same).map((group) => group.split("="));
    const same = new Map(groups.flatMap((group) => group.map((flag) => [flag, group])));
    const spelled = (flags: string[]) => new Set(flags.flatMap((flag) => same.get(flag) ?? flag));
    const text = words(syntax.text, entry.text);
    const switches = spelled(words(syntax.switches));
    const inherited = [
      entry.selects,
      entry.reads,
      entry.writes,
      ...(isOwn || !entry.leads ? [entry.valued, entry.folder] : []),
    ];
    const valued = spelled([...text, ...words(syntax.valued, ...inherited)]);
    if (!isOwn) for (const flag of switches) valued.delete(flag);
    const options = { valued, text: spelled(text), switches, same };
    this.#options.set(syntax, options);
    return options;
  }

  /** The flags of this entry that a long flag may be short for. */
  completionsOf(typed: string): string[] {
    this.#longFlags ??= JSON.stringify({ ...this.entry, examples: null }).match(/--[a-z][\w-]*/g) ?? [];
    if (!typed.startsWith("--") || this.#longFlags.includes(typed)) return [typed];
    return [typed, ...new Set(this.#longFlags.filter((flag) => flag.startsWith(typed)))];
  }

  /** How many of the operands the form's `on` takes, or null if it does not match them. */
  depthOf(form: Form, operands: string): number | null {
    if (form.on === undefined) return 0;
    const pattern = this.#patterns.get(form) ?? new RegExp(`^(?:${form.on})(?= |$)`);
    this.#patterns.set(form, pattern);
    const match = pattern.exec(operands)?.[0];
    return match === undefined ? null : words(match).length;
  }
}

let byName: Map<string, KnownProgram> | undefined;

/** A version in the name makes no difference: `python3.12` is `python`, and `mkfs.ext4` is `mkfs`. */
export function programNamed(name: string): KnownProgram | undefined {
  byName ??= new Map(
    PROGRAMS.flatMap((entry) => {
      const known = new KnownProgram(entry);
      return words(entry.names).map((each) => [each, known]);
    }),
  );
  return (
    byName.get(name) ??
    byName.get(name.replace(/(?<=^(?:python|pip|php|ruby|gcc|clang))-?[\d.]+$|(?<=^mkfs)\.\w+$/, ""))
  );
}
