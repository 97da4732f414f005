// Compares single terms of a rule with parts of a call. An allow is strict about it, and a deny or an ask is not.
import { posix } from "node:path";
import { domainOf } from "../../consent/facts/hosts.js";
import type { Command, Facts } from "../../consent/facts/model.js";
import { isWithin } from "../../consent/facts/paths.js";
import { isTrusted } from "../../consent/facts/recognise.js";
import { programNamed } from "../../consent/programs/index.js";
import type { Ask } from "../../protocol/ask.js";
import type { Compiled } from "./compile.js";

/** Flags that do what another does, though they are no spelling of it. */
const IMPLIED: Record<string, string[]> = {
  "--force": ["--force-with-lease", "--mirror"],
  "-f": ["--force-with-lease", "--mirror"],
};

/** `*` in the pattern stands for any text. */
export function fitsWord(pattern: string, word: string | undefined): boolean {
  if (word === undefined || !pattern.includes("*")) return pattern === word;
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop() ?? "";
  let at = first.length;
  for (const piece of pieces) {
    const found = word.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return word.startsWith(first) && word.endsWith(last) && at + last.length <= word.length;
}

export function isForAgent({ terms: { agent } }: Compiled, source: Ask["source"]): boolean {
  return (
    agent === undefined ||
    [source.agent, source.name, source.id].some((name) => name.toLowerCase() === agent.toLowerCase())
  );
}

/** For an allow. `isSure` is set if the table of programs has told the command's flags from its operands. */
export function startsWith(command: Command, wanted: Command, isSure: boolean): boolean {
  if (command.program !== wanted.program) return false;
  const [name = "", wantedName = ""] = [command.words[0], wanted.words[0]];
  const isSameProgram =
    (isTrusted(command) && !wantedName.includes("/")) ||
    (wantedName.includes("/") && posix.normalize(name) === posix.normalize(wantedName));
  const hasFlags = flagsOf(wanted).every(([flag, values]) => {
    const given = command.flags.get(flag) ?? command.leading.get(flag);
    return (
      given !== undefined &&
      (values.length === 0 ||
        (given.length > 0 && given.every((value) => values.some((each) => fitsWord(each, value)))))
    );
  });
  if (!isSameProgram || !hasFlags) return false;
  if (wanted.words.every((word, index) => index === 0 || fitsWord(word, command.words[index]))) return true;
  return (
    (isSure || command.certain >= wanted.operands.length) &&
    wanted.operands.every((word, index) => fitsWord(word, command.operands[index]))
  );
}

/** For a deny or an ask: the same program by any path, with those operands in order and those flags anywhere. */
export function resembles(command: Command, wanted: Command): boolean {
  const versionless = (name: string): string => name.replace(/(?<=^(?:python|pip))[\d.]+$/, "");
  if (versionless(command.program) !== versionless(wanted.program)) return false;
  const hasSubcommands = programNamed(command.program)?.entry.forms.some(({ on }) => on);
  const [subcommand] = wanted.operands;
  if (hasSubcommands && subcommand && command.certain > 0 && !fitsWord(subcommand, command.operands[0]))
    return false;
  // `HEAD:main` and `+main` are both main.
  const spellings = (word: string): string[] => [
    word,
    posix.normalize(word).replace(/(?<=.)\/$/, ""),
    word.replace(/^\+|^.*:(?:refs\/heads\/)?/, ""),
  ];
  let at = 0;
  for (const operand of command.operands) {
    const word = wanted.operands[at];
    if (word !== undefined && spellings(operand).some((each) => fitsWord(word, each))) at++;
  }
  const isForced = command.program === "git" && command.operands.some((word) => word.startsWith("+"));
  const hasFlag = ([flag, values]: [string, string[]]): boolean => {
    const given = command.flags.get(flag) ?? command.leading.get(flag);
    if (!given)
      return Boolean(IMPLIED[flag] && (isForced || IMPLIED[flag].some((other) => command.flags.has(other))));
    return values.every((value) => [...given, ...command.operands].some((each) => fitsWord(value, each)));
  };
  return at === wanted.operands.length && flagsOf(wanted).every(hasFlag);
}

function flagsOf({ flags, leading }: Command): [string, string[]][] {
  return [...leading, ...flags];
}

/** `path` is absolute. With `anywhere`, a relative glob may start at any folder. */
export function fitsPath(
  { path: glob, folder }: Compiled,
  path: string,
  { place }: Facts,
  anywhere: boolean,
): boolean {
  if (!glob?.mayFit(path)) return false;
  const own =
    glob.from === "root"
      ? "/"
      : glob.from === "home"
        ? place?.home
        : (folder ?? place?.repo ?? place?.folder);
  if (own !== undefined && isWithin(path, own) && glob.fits(posix.relative(own, path))) return true;
  if (!anywhere || glob.from === "root" || (own !== undefined && !glob.isName && glob.from === "home"))
    return false;
  if (own !== undefined && !glob.isName && isWithin(path, own)) return false;
  return glob.fitsAnywhere(path);
}

/** With `beneath`, a domain takes in its subdomains. */
export function fitsHost({ domain }: Compiled, host: string, beneath: boolean): boolean {
  if (!domain) return false;
  const name = /:\d+$/.test(domain) ? host.toLowerCase() : domainOf(host);
  if (domain.startsWith("*.")) return /^[\w.:-]+$/.test(name) && name.endsWith(domain.slice(1));
  return name === domain || (beneath && name.endsWith(`.${domain}`));
}
