// Whether a deny or an ask rule applies. One matching part of the call is enough, however it is spelled or wrapped.
import { posix } from "node:path";
import { hostOf } from "../../consent/facts/hosts.js";
import type { Facts, Step } from "../../consent/facts/model.js";
import { isWithin } from "../../consent/facts/paths.js";
import type { Ask } from "../../protocol/ask.js";
import type { Compiled } from "./compile.js";
import { fitsHost, fitsPath, fitsWord, isForAgent, resembles } from "./terms.js";

export function restricts(rule: Compiled, source: Ask["source"], facts: Facts): boolean {
  const { tool } = rule.terms;
  if (!isForAgent(rule, source) || (tool && !fitsWord(tool.toLowerCase(), facts.tool.toLowerCase())))
    return false;
  // A call that could not be read has no steps, and may be anywhere.
  if (facts.steps.length === 0) return !rule.step && !rule.path && !rule.domain && !rule.folder;
  return facts.steps.some(
    (step) =>
      (!rule.step || runs(step, rule.step)) &&
      (!rule.domain || hostsIn(step).some((host) => fitsHost(rule, host, true))) &&
      (!rule.path || pathsIn(step).some((path) => fitsPath(rule, path, facts, true))) &&
      (!rule.folder || placesOf(step, facts).some((path) => isWithin(path, rule.folder as string))),
  );
}

function runs({ command, wrappers }: Step, wanted: Step): boolean {
  const isWanted = (each: Step["command"], other: Step["command"]) =>
    each !== null && other !== null && resembles(each, other);
  const wraps = (other: Step["command"]) => wrappers.some((wrapper) => isWanted(wrapper.command, other));
  if (!isWanted(command, wanted.command) && !wraps(wanted.command)) return false;
  return wanted.wrappers.every((wrapper) => wrapper.isTransparent || wraps(wrapper.command));
}

/** These are worked out once for each step, since every rule of their kind looks through them. */
function cached(work: (step: Step) => string[]): (step: Step) => string[] {
  const known = new WeakMap<Step, string[]>();
  return (step) => known.get(step) ?? (known.set(step, work(step)).get(step) as string[]);
}

const hostsIn = cached(({ hosts, command }) => [
  ...hosts,
  ...(command?.words ?? []).flatMap(
    (word) => hostOf(word.replace(/^[\w-]+=/, "")) ?? /^[\w.-]+@([\w.-]+):/.exec(word)?.[1] ?? [],
  ),
]);

/** Any operand of a program that has no entry may be a file. */
const pathsIn = cached(({ paths, folders, command, form }) => {
  const from = folders[0]?.spellings[0] ?? "/";
  const guessed = [
    ...paths.map(({ given }) => given),
    ...(form?.files || form?.look ? [] : (command?.operands.slice(0, 100) ?? [])),
  ];
  const written = guessed.filter((given) => given.length < 4096).map((given) => posix.resolve(from, given));
  return [...new Set([...paths.flatMap(({ spellings }) => spellings), ...written])];
});

function placesOf({ folders, paths }: Step, { place }: Facts): string[] {
  return [...(place ? [place.folder] : []), ...[...folders, ...paths].flatMap(({ spellings }) => spellings)];
}
