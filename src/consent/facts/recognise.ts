// Looks a command up in the table of programs.
import { EFFECTS, type Effect, graveEffectOf } from "../programs/effects.js";
import type { Details, FileUse, Form } from "../programs/entry.js";
import { type KnownProgram, programNamed } from "../programs/index.js";
import type { Command } from "./model.js";
import { has, listed, valuesOf } from "./options.js";
import { isStream } from "./paths.js";
import { type Phrase, say, type Wording } from "./phrase.js";
import { sensitivityOf } from "./sensitive.js";

export interface Recognised extends Details {
  is: Effect;
  files: FileUse[];
  form?: Form;
  /** The folder that a flag sends it to. */
  folder?: string;
  /** The flags that say where it acts, each with its value. */
  selected: [flag: string, value: string][];
  /** Its words, without those that are only text. */
  mentions: string[];
}

/** The system's folders of programs, and those in which a project keeps its own copies of known tools. */
const TRUSTED_NAME =
  /^(?:(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/|(?:\.\/)?(?:\.?venv\/bin|node_modules\/\.bin|vendor\/bin)\/)?[^/]*$|^(?:\.\/)?(?:gradlew|mvnw|manage\.py|artisan|bin\/(?:rails|rake|rspec|rubocop|bundle|phpunit))$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;
const RECURSIVE = "--recursive";

/** Whether the name is sure to mean the program that people know by it, as `./ls` is not. */
export function isTrusted({ words: [name = ""] }: Command): boolean {
  return TRUSTED_NAME.test(name);
}

export function recognise(command: Command, input: string[]): Recognised {
  const known = programNamed(command.program);
  const entry = known?.entry;
  const [form, depth] = (known && formOf(command, known)) ?? [undefined, 0];
  const rest = command.operands.slice(depth);
  const details = { ...form?.look?.(command, rest, input), ...entry?.leads?.(command.leading) };
  const subcommand = entry?.subcommands ? Object.entries(entry.subcommands) : [];
  const textFlags = subcommand.find(([names]) => listed(names).includes(command.operands[0] ?? ""))?.[1].text;
  const texts = new Set(valuesOf(command, [entry?.text, textFlags].join(" ")));
  const mentions = [...command.operands, ...[...command.flags.values()].flat()].filter(
    (word) => !texts.has(word),
  );
  const selected = listed(entry?.selects).flatMap((flag): Recognised["selected"] =>
    valuesOf(command, flag).map((value) => [flag, value]),
  );
  const found: Recognised = {
    is: form?.is ?? "unknown",
    signature: form ? command.operands.slice(0, depth) : leadingNames(command),
    ...details,
    says:
      details.says ??
      (form?.says && (details.is ?? form.is) === form.is
        ? phraseOf(form.says, command, rest, form.files ? ", " : " ")
        : undefined),
    files: [
      ...(details.files ?? (form?.files ? filesOf(form, command, rest) : [])),
      ...valuesOf(command, entry?.reads).map((given): FileUse => ({ given, access: "read" })),
      ...valuesOf(command, entry?.writes).map(
        (given): FileUse => ({ given, access: "write", isAside: true }),
      ),
    ].filter(({ given }) => !isStream(given)),
    form: command.certain < depth ? undefined : form,
    folder:
      valuesOf(entry?.leads ? { ...command, flags: command.leading } : command, entry?.folder).join("/") ||
      undefined,
    selected,
    mentions,
  };
  if (!form?.files && !details.files && found.is !== "prints" && !details.starts) {
    found.files.push(...namedFiles(found));
  }
  if (has(command, entry?.runs)) found.gap ??= "code";
  return weighed(found, command, form === undefined || command.certain < depth || !isTrusted(command));
}

/** Takes in what holds for every program. `isInDoubt` is set if the form may not be the one that runs. */
function weighed(found: Recognised, command: Command, isInDoubt: boolean): Recognised {
  const { words, typed, operands } = command;
  const last = words.at(-1) ?? "";
  // After another flag, `--help` may be that flag's value.
  const onlyExplains = /^--(?:help|version)$/.test(last) && typed.length === 1 && typed[0] === last;
  if (onlyExplains && programNamed(command.program) && isTrusted(command) && !found.starts) {
    const isPlain =
      operands.length === 0 || (found.form?.on !== undefined && EFFECTS[found.is].level === "high");
    if (isPlain)
      return {
        ...found,
        is: operands.length === 0 ? "prints" : "unknown",
        says: undefined,
        files: [],
        gap: undefined,
      };
  }
  let { is, says } = found;
  if (isInDoubt && EFFECTS[is].level !== "high") {
    const script = command.program.replace(/\.\w+$/, "");
    const names = operands.slice(0, 4).filter((word) => SUBCOMMAND.test(word));
    const flags = typed.filter((flag) => /^--(?:delete|destroy|drop|purge|wipe)(?:-|$)/.test(flag));
    is = graveEffectOf([script, ...names, ...flags]) ?? (words[0]?.includes("/") ? "runs" : "unknown");
    says = undefined;
  }
  const isRehearsal = command.flags.get("--dry-run")?.every((value) => !/^(?:none|false|0|no)$/.test(value));
  if (isRehearsal && EFFECTS[is].level === "high" && !/^(?:downloadsCode|secrets|controlsShonin)$/.test(is)) {
    return { ...found, is: "unknown", says: undefined, signature: words.slice(1) };
  }
  return { ...found, is, says };
}

function formOf(command: Command, known: KnownProgram): [Form, depth: number] | undefined {
  const joined = (operands: string[]): string =>
    operands.map((word) => word.slice(0, 500).replace(/\s|^$/g, "·")).join(" ");
  const leading = joined(command.operands.slice(0, 8));
  for (const form of known.entry.forms) {
    const depth = known.depthOf(form, leading);
    if (depth === null || has(command, form.without)) continue;
    if (![form.with ?? []].flat().every((list) => has(command, list))) continue;
    if (form.where && !form.where.test(joined(command.operands.slice(depth, depth + 200)))) continue;
    const permitted = form.only === undefined ? command.typed : listed(form.only);
    if (
      command.typed.every(
        (flag) => /^-\d+$/.test(flag) || permitted === command.typed || permitted.includes(flag),
      )
    )
      return [form, depth];
  }
  return undefined;
}

/** For a program that has no entry: the words after its name that look like subcommands. */
function leadingNames({ words }: Command): string[] {
  const names = words.slice(1, 3);
  const end = names.findIndex((word) => !SUBCOMMAND.test(word));
  return end < 0 ? names : names.slice(0, end);
}

/** Undefined if the command lacks a word that the phrase needs. */
function phraseOf(wording: Wording, command: Command, rest: string[], between: string): Phrase | undefined {
  const slots = [...new Set(wording[0].match(/\{[^}]+\}/g))];
  const values = slots.map((slot) => {
    const name = slot.slice(1, -1);
    const value =
      name === "*"
        ? rest.join(between)
        : name.startsWith("-")
          ? valuesOf(command, name)[0]
          : rest[Number(name) - 1];
    return value?.trim().split("\n", 1)[0] ?? "";
  });
  const numbered = (text: string): string => text.replace(/\{[^}]+\}/g, (slot) => `{${slots.indexOf(slot)}}`);
  return values.includes("") ? undefined : say([numbered(wording[0]), numbered(wording[1])], ...values);
}

function filesOf({ files, skip = 0 }: Form, command: Command, rest: string[]): FileUse[] {
  const isRecursive = has(command, RECURSIVE);
  const paths = rest.slice(skip);
  if (files !== "copy" && files !== "move") {
    return paths.map((given) => ({ given, access: files as FileUse["access"], isRecursive }));
  }
  const target = valuesOf(command, "--target-directory")[0] ?? paths.pop() ?? ".";
  // The target may be a folder, in which each source then keeps its own name.
  const landings = paths.map(
    (source) => `${target.replace(/\/+$/, "")}/${source.replace(/\/+$/, "").split("/").at(-1)}`,
  );
  const isFolder = paths.length > 1 || /(?:^|\/)\.{0,2}$/.test(target);
  const written = isFolder
    ? landings
    : [target, ...landings.filter((path) => sensitivityOf(path) && !sensitivityOf(target))];
  return [
    ...paths.map((given): FileUse => ({ given, access: "read" })),
    ...[...(files === "move" ? paths : []), ...written].map((given): FileUse => ({ given, access: "write" })),
  ];
}

/** The words that could be paths, for a command whose entry does not say which are. */
function namedFiles({ mentions, files, is }: Recognised): FileUse[] {
  const isRemote = is !== "unknown" && is !== "runs" && EFFECTS[is].remote;
  const taken = new Set(files.map(({ given }) => given));
  return [...new Set(mentions.map((word) => word.replace(/^[\w.-]+=|^@/, "")))].flatMap(
    (given): FileUse[] => {
      if (taken.has(given) || isStream(given) || /\s|:\/\/|^\/\//.test(given) || given.length > 4096)
        return [];
      const isPath = isRemote
        ? sensitivityOf(given)?.holdsSecrets
        : /\/|^~|^\.\.$/.test(given) || sensitivityOf(given);
      return isPath ? [{ given, access: "name" }] : [];
    },
  );
}
