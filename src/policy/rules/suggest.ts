// Proposes rules that would cover a call from now on.
import { posix } from "node:path";
import { isHarmless, steers } from "../../consent/facts/assess.js";
import { domainOf, isLocalHost } from "../../consent/facts/hosts.js";
import type { Facts, PathUse, Step } from "../../consent/facts/model.js";
import { endsOf, isWithin } from "../../consent/facts/paths.js";
import { commandLineOf } from "../../consent/kinds.js";
import { INTERPRETER, SHELL } from "../../consent/shell/programs.js";
import { RuleTerms, type SuggestedRule } from "../../protocol/rule-terms.js";
import { type Compiled, compile } from "./compile.js";
import { type Case, coverageOf, isLow, isMild, type Miss, needsNaming } from "./cover.js";
import { reachOfAll } from "./reach.js";

type Subject = Omit<RuleTerms, "action">;

const MOST_RULES = 4;
const LONGEST_COMMAND = 200;
/** With nothing after them, these run anything. */
const RUNNER = /^(?:env|xargs|eval|exec|sudo|time|timeout|nice|nohup|watch|ssh|npx|uvx|java|source|\.)$/;

/** Best first. `rules` are those in force, of which `misses` are what they leave uncovered. */
export function suggestionsFor(subject: Case, rules: readonly Compiled[], misses: Miss[]): SuggestedRule[] {
  const { place } = subject.facts;
  if (misses.length === 0 || misses.length > 4 * MOST_RULES) return [];
  const here = place && (place.repo ?? (isWithin(place.home, place.folder) ? undefined : place.folder));
  const wide = misses.map((miss) => subjectFor(miss, subject.facts, false));
  const narrow = misses.map((miss) => subjectFor(miss, subject.facts, true));
  // What a domain or a tool does is the same in every folder.
  const isPlaceless = misses.every(({ step }) => step.command === null && step.paths.length === 0);
  const isEdit = misses.every(({ step }) => step.command === null && step.paths.length > 0);
  const drafts = isPlaceless
    ? [draft(wide), here && draft(wide, here)]
    : [here && draft(wide, here), isEdit ? draft(narrow, here) : draft(wide)];

  function draft(subjects: (Subject | undefined)[], folder?: string): RuleTerms[] | undefined {
    if (!subjects.every((each) => each !== undefined)) return undefined;
    const all = subjects.map(
      (each): RuleTerms => ({ action: "allow", ...each, ...(folder && { folder }), ...namesFor(subject) }),
    );
    return [...new Map(all.map((terms) => [JSON.stringify(terms), terms])).values()];
  }

  const distinct = new Map(
    drafts.flatMap((terms) => (terms ? [[JSON.stringify(terms), terms] as const] : [])),
  );
  return [...distinct.values()].flatMap((terms) => {
    const compiled = terms.length <= MOST_RULES ? compiledOrNull(terms) : null;
    const covers = compiled && coverageOf([...compiled, ...rules], subject).misses.length === 0;
    return covers ? [{ rules: terms, reach: reachOfAll(terms) }] : [];
  });
}

function compiledOrNull(terms: RuleTerms[]): Compiled[] | null {
  try {
    return terms.map((each) => compile("", RuleTerms.parse(each)));
  } catch {
    // It would be too long, or hold a secret or a hidden character.
    return null;
  }
}

/** A rule for a call that has to be named says so. */
function namesFor(subject: Case): Subject {
  const needs = needsNaming(subject);
  return {
    ...(needs.length > 0 && { agent: subject.ask.source.agent }),
    ...(needs.includes("gated") && { tool: subject.facts.tool }),
    ...(needs.includes("sandbox") && { outsideSandbox: true }),
    ...(needs.includes("unattended") && { unattended: true }),
  };
}

function subjectFor(miss: Miss, facts: Facts, isNarrow: boolean): Subject | undefined {
  const { step } = miss;
  const kind: Subject = isLow(step) ? { onlyLow: true } : { onlyPlain: true };
  if (miss.part === "path")
    return forPath(miss.use, facts, step.command !== null || !isLow(step), isNarrow, kind);
  const hosts = new Set(step.hosts.map((host) => (isLocalHost(host) ? host.toLowerCase() : domainOf(host))));
  const isRequest = hosts.size === 1 && step.wrappers.every(({ isTransparent }) => isTransparent);
  const domain = isRequest ? { domain: [...hosts][0] } : {};
  if (step.command) {
    const command = commandFor(step);
    if (isRequest && step.effect === "fetches" && step.signature) return { ...domain, ...kind };
    return command ? { command, ...domain, ...kind } : undefined;
  }
  const [first] = step.paths;
  if (first && /^(?:edits|reads)$/.test(step.effect)) {
    const subject = forPath(first, facts, !isLow(step), isNarrow, kind);
    // A rule that was made to read must not write.
    return subject && step.effect === "reads" ? { ...subject, tool: facts.tool } : subject;
  }
  if (facts.kind === "fetch") return isRequest ? { ...domain, onlyPlain: true } : undefined;
  // One change to a database cannot be told from another.
  return step.effect === "changes" ? undefined : { tool: facts.tool, ...domain, ...(isLow(step) && kind) };
}

function forPath(
  use: PathUse,
  { place }: Facts,
  isExact: boolean,
  isNarrow: boolean,
  kind: Subject,
): Subject | undefined {
  const [path] = endsOf(use);
  if (!path || use.sensitive || !use.isResolved || use.query?.isPattern) return undefined;
  const literal = (text: string): string => text.replace(/[*?[\]{}\\!]/g, "\\$&");
  if (use.zone !== "repo" || !place?.repo) return { path: literal(path) };
  const relative = posix.relative(place.repo, path);
  if (isExact) return { path: `./${literal(relative)}` };
  const folder = posix.dirname(relative);
  return {
    path: !isNarrow ? "**" : folder === "." ? `./${literal(relative)}` : `${literal(folder)}/**`,
    ...kind,
  };
}

function commandFor(step: Step): string | undefined {
  const { signature, variables, wrappers, form, paths } = step;
  const program = step.command?.program ?? "";
  if (!signature || variables.some(steers) || step.effect === "exposes") return undefined;
  if (signature.length === 1 && (SHELL.test(program) || INTERPRETER.test(program) || RUNNER.test(program)))
    return undefined;
  // A rule for a riskier form, or for a program that may be a runner, has to spell the whole command out.
  const isWhole =
    (form?.apart && form.with && !isMild(step)) ||
    paths.some(({ sensitive }) => sensitive) ||
    (!form && signature.length === 1 && !signature[0]?.includes("/"));
  const outer = wrappers.filter(
    ({ command, isTransparent }) =>
      !isTransparent || /^(?:npx|uv|poetry|bundle|python)/.test(command.program),
  );
  const words = [
    ...variables.filter((each) => !isHarmless(each)),
    ...outer.flatMap(({ command }) => command.words),
    ...(isWhole ? (step.command?.words ?? []) : signature),
  ];
  const line = commandLineOf(words);
  return line && line.length <= LONGEST_COMMAND ? line : undefined;
}
