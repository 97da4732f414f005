// Commands to be read. None of these is ever run.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { unresolvedIn } from "../../src/consent/facts/facts.js";
import { PROGRAMS } from "../../src/consent/programs/index.js";
import { mutantsOf, ODD, oneOf, soupOf } from "./fuzz.js";

export const SYNTAX = [
  ..." \n;&|()<>{}[]'\"`\\$#!=*?,-",
  ...[
    "  ",
    "; ",
    " && ",
    " || ",
    " | ",
    "|&",
    "$(",
    "${",
    "$((",
    "))",
    "((",
    "[[ ",
    " ]]",
    "<(",
    ">(",
    "$'",
    '$"',
  ],
  ...[
    "\\\n",
    "<<E\n",
    "<<'E'\n",
    "<<-E\n",
    "\nE\n",
    "<<<",
    ">>",
    "2>&1",
    ">&",
    "&>",
    ";;",
    ":-",
    ":=",
    "@P",
    "X=",
    "$X",
  ],
  ...[
    "if ",
    "; then ",
    "; fi",
    "for X in ",
    "; do ",
    "; done",
    "case ",
    " in ",
    " esac",
    "{ ",
    "; }",
    "time ",
  ],
];

/** Names that every object has, which a table of programs or flags must not take for entries. */
const INHERITED = ["constructor", "__proto__", "toString"];
const WORDS = [
  "..",
  "/",
  "~",
  " -- ",
  " --",
  "{0}",
  "$&",
  "http://",
  "@",
  ":",
  "%",
  "sudo ",
  "xargs ",
  "sh -c ",
];
export const PIECES = [...SYNTAX, ...WORDS, ...ODD, ...INHERITED.flatMap((name) => [name, ` ${name} `])];

export const DAY = readFileSync("test/fixtures/days/day-1.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line).request);

export const examples = oneOf<string>([
  ...DAY.flatMap(({ tool_input }) => tool_input.command ?? []),
  ...PROGRAMS.flatMap((program) => Object.values(program.examples ?? {}).flat()),
]);

export const commands = fc.oneof({ arbitrary: mutantsOf(examples, PIECES), weight: 4 }, soupOf(PIECES));

/** The call as it would be reported from a repo that has no links. No disk is read. */
export function inRepo(tool: string, given: Record<string, unknown>) {
  const [home, folder] = ["/home/user", "/home/user/shop"];
  const call = { tool, arguments: given, folder, place: { home, folder, repo: folder, links: {} } };
  const links = Object.fromEntries(unresolvedIn(call).map(({ path }) => [path, [path]]));
  return { ...call, place: { ...call.place, links } };
}
