// Sorts a command's words into flags and operands, by what its program's entry says of its options.
import type { Syntax } from "../programs/entry.js";
import { type KnownProgram, programNamed } from "../programs/index.js";
import type { Command } from "./model.js";

export function readCommand(words: string[]): Command {
  const name = words[0] ?? "";
  const program = name.slice(name.lastIndexOf("/") + 1);
  const known = programNamed(program);
  const command = sort(words, program, known, [known?.entry ?? {}]);
  const own = Object.entries(known?.entry.subcommands ?? {}).find(([names]) =>
    listed(names).includes(command.operands[0] ?? ""),
  );
  return own && known ? sort(words, program, known, [known.entry, own[1]]) : command;
}

/** The words of a list that is written with spaces between. */
export function listed(list: string | undefined): string[] {
  return list?.trim().split(/\s+/) ?? [];
}

/** Whether it has any flag of the list. */
export function has({ flags }: Command, list: string | undefined): boolean {
  return listed(list).some((flag) => flags.has(flag));
}

/** The values that were given to any flag of the list. */
export function valuesOf({ flags }: Command, list: string | undefined): string[] {
  return [...new Set(listed(list).flatMap((flag) => flags.get(flag) ?? []))];
}

/** `own` is the program's syntax, and then its subcommand's, which holds from the subcommand on. */
function sort(words: string[], program: string, known: KnownProgram | undefined, own: Syntax[]): Command {
  const command: Command = {
    words,
    program,
    operands: [],
    places: [],
    flags: new Map(),
    leading: new Map(),
    typed: [],
    certain: Number.POSITIVE_INFINITY,
  };
  const options = own.map((syntax) => known?.optionsOf(syntax));
  const current = () => options[command.operands.length > 0 ? options.length - 1 : 0];
  const seen = new Set<string>();
  let index = 1;

  function add(typed: string, attached: string | undefined): void {
    const meant = known?.entry.abbreviates ? known.completionsOf(typed) : [typed];
    const { valued, same, switches } = current() ?? {};
    const takesValue = meant.some((flag) => valued?.has(flag));
    const value = attached ?? (takesValue ? words[++index] : undefined);
    if (value === undefined && !switches?.has(typed)) {
      command.certain = Math.min(command.certain, command.operands.length);
    }
    seen.add(typed);
    const flags = known?.entry.leads && command.operands.length === 0 ? command.leading : command.flags;
    for (const flag of meant.flatMap((each) => same?.get(each) ?? each)) {
      const values = flags.get(flag) ?? [];
      flags.set(flag, values);
      if (value !== undefined) values.push(value);
    }
  }

  function addCluster(word: string): void {
    for (let at = 1; at < word.length; at++) {
      const flag = `-${word[at]}`;
      const rest = word.slice(at + 1);
      const endsHere = rest !== "" && (current()?.valued.has(flag) || !/^[a-z\d]/i.test(rest));
      add(flag, endsHere ? rest.replace(/^=/, "") : undefined);
      if (endsHere) return;
    }
  }

  for (let isOver = false; index < words.length; index++) {
    const word = words[index] as string;
    const [, flag, value] = /^(--?[^=\s]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (isOver || !/^-./s.test(word)) {
      command.operands.push(word);
      command.places.push(index);
    } else if (word === "--") {
      isOver = true;
      command.flags.set(word, []);
    } else if (flag && (word.startsWith("--") || /^-\d+$/.test(word) || known?.entry.oneDash))
      add(flag, value);
    else addCluster(word);
  }
  command.typed = [...seen];
  return command;
}
