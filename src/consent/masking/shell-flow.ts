// Spots the ways in which a shell call can turn data into a command, or into the target of one.
import type { CommandArgument } from "unbash";
import {
  codeIn,
  fileRunBy,
  isFixed,
  programOf,
  runsItsInput,
  scriptIn,
  textOf,
  type Words,
} from "../shell/programs.js";
import { inputsOf, type ShellCommand, type ShellReading } from "../shell/read.js";
import { DESTROYS, type Passage } from "./places.js";

/** Every argument of these names a file, a process or a host, or becomes a variable. */
export const ACTS_ON_ARGUMENTS = new Set(
  `rm rmdir unlink shred truncate mv cp ln dd tee touch mkdir chmod chown chgrp mount umount cd pushd find tar
  kill pkill killall ssh scp sftp rsync nc ping telnet set read let alias hash source . awk sed xargs`.split(
    /\s+/,
  ),
);
/** Ways to read a value without naming it. */
const READS_BLINDLY =
  /\$\{?(?:_(?!\w)|BASH_(?:COMMAND|EXEC|ARG))|\$\{!|@P\}|\/(?:environ|cmdline)\b|\b(?:declare|local|typeset) +-\w*n/;
const LISTS_VARIABLES = /^(?:env|printenv|set|export|declare|typeset|compgen|history|fc|ps|type)$/;

export function functionNamesIn(source: string): string[] {
  const definitions = source.matchAll(
    /(?<![\w.:-])(?:(?:function|alias) +([\w.:-]+)|([\w.:-]+)[ \t]*\([ \t]*\))/g,
  );
  return Array.from(definitions, (match) => match[1] ?? match[2] ?? "");
}

/** Whether any value in the call could reach what runs, by a way that cannot be followed. */
export function readsBlindly({ scripts, commands, abandoned }: ShellReading, opaque: boolean): boolean {
  if (abandoned || scripts.some(({ source }) => READS_BLINDLY.test(source))) return true;
  return opaque && commands.some(listsVariables);
}

function listsVariables({ words, delegates }: ShellCommand): boolean {
  const program = programOf(words);
  if (delegates || !LISTS_VARIABLES.test(program)) return false;
  if (program === "set") return words.length === 1;
  return !words.some((word) => textOf(word).includes("="));
}

export function hasLooseDollar({ text, expansions }: Passage): boolean {
  for (let at = text.indexOf("$"); at >= 0; at = text.indexOf("$", at + 1)) {
    if (!expansions?.has(at)) return true;
  }
  return false;
}

/** Whether a command, or the target of one, can come from text that the call itself puts together. */
export function runsComputedText({ commands, outputs, scripts, unparsed }: ShellReading): boolean {
  if (unparsed) return true;
  // A variable that the call never names without a `$` has its value from outside.
  const named = new Set(scripts.flatMap(({ source }) => source.match(/(?<![\w$]|\$\{)\w+/g) ?? []));
  const isComputed = (text: string): boolean =>
    /\$\(|`|[<>]\(|\$\{?(?:[\d@*]|REPLY|MAPFILE|OPTARG|BASH_)/.test(text) ||
    Array.from(text.matchAll(/\$\{?(\w+)/g)).some((match) => named.has(match[1] as string));
  const computes = (word: CommandArgument | undefined): boolean =>
    word !== undefined && !isFixed(word) && isComputed(word.text);
  const written = new Set(outputs.map((path) => path.slice(path.lastIndexOf("/") + 1)));
  const writes = written.size > 0 || commands.some(({ words }) => /^(?:tee|dd)$/.test(programOf(words)));

  return (
    outputs.some(isComputed) ||
    commands.some(({ words, node }) => {
      const program = programOf(words);
      const file = fileRunBy(words);
      if (program === "xargs" || program === "parallel" || computes(words[0]) || computes(file)) return true;
      if (runsItsInput(words) && (inputsOf(node).length === 0 || inputsOf(node).some(isComputed)))
        return true;
      if ([...scriptIn(words), ...codeIn(words)].some(computes)) return true;
      if (writes && (file !== undefined || textOf(words[0]).includes("/") || written.has(program)))
        return true;
      return (ACTS_ON_ARGUMENTS.has(program) || destroys(words)) && words.some(computes);
    })
  );
}

export function destroys(words: Words): boolean {
  return words.slice(0, 4).some((word) => /^[\w-]+$/.test(textOf(word)) && DESTROYS.test(textOf(word)));
}
