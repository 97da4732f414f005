// Whether allow rules cover a call. Every part of it needs a rule, though each part may have a different one.
import { isHarmless } from "../../consent/facts/assess.js";
import { isLocalHost } from "../../consent/facts/hosts.js";
import type { Command, Facts, PathUse, Step } from "../../consent/facts/model.js";
import { endsOf, isWithin } from "../../consent/facts/paths.js";
import { concernsOfWarnings } from "../../consent/facts/risk.js";
import { sensitivityOf } from "../../consent/facts/sensitive.js";
import { EFFECTS } from "../../consent/programs/effects.js";
import type { AskRecord } from "../../queue/record.js";
import type { Compiled } from "./compile.js";
import { fitsHost, fitsPath, fitsWord, isForAgent, startsWith } from "./terms.js";

/** A call as the rules see it. */
export interface Case extends Pick<AskRecord, "context" | "unattended"> {
  ask: Pick<AskRecord["ask"], "source" | "via" | "card" | "kind" | "offered">;
  facts: Facts;
}

/** What keeps a rule from a call that it would otherwise cover. */
export type Obstacle =
  "agent" | "sandbox" | "gated" | "unattended" | "program" | "folder" | "riskier" | "variable";

export type Miss =
  | { step: Step; part: "action"; nearest?: { rule: Compiled; obstacle: Obstacle } }
  | { step: Step; part: "wrapper"; command: Command }
  | { step: Step; part: "path"; use: PathUse };

export interface Coverage {
  used: Set<Compiled>;
  misses: Miss[];
}

export function coverageOf(rules: readonly Compiled[], subject: Case): Coverage {
  const coverage: Coverage = { used: new Set(), misses: [] };
  for (const step of subject.facts.steps) coverStep(rules, step, subject, coverage);
  return coverage;
}

/** As a card would rate the step: what it does is harmless, and so is where it does it. */
export function isLow(step: Step): boolean {
  return isMild(step) && step.concerns.length === 0;
}

/** What it does is harmless, wherever it does it. */
export function isMild({ effect }: Step): boolean {
  return EFFECTS[effect].level === "low";
}

/** The calls that a rule covers only if it names them. */
export function needsNaming({ ask, context, unattended }: Case): Obstacle[] {
  const isFromProgram = ask.via.some((way) => way === "cli" || way === "sdk");
  const needs = [
    context?.sandbox && context.sandbox !== "inside" && "sandbox",
    context?.gated && "gated",
    unattended && "unattended",
    isFromProgram && "program",
  ] as const;
  return needs.filter((need) => typeof need === "string");
}

function coverStep(rules: readonly Compiled[], step: Step, subject: Case, { used, misses }: Coverage): void {
  const { facts } = subject;
  const clear = (rule: Compiled): boolean => obstacleTo(rule, step, subject) === undefined;
  const pathsLeftBy = (actor: Compiled | undefined): PathUse[] =>
    step.paths.filter((use) => !goesWith(actor, use, facts));
  const matching = rules.filter((rule) => isAbout(rule, step, subject));
  const [actor] = matching
    .filter((rule) => clear(rule) && !obstacleInStep(rule, step))
    .sort((a, b) => pathsLeftBy(a).length - pathsLeftBy(b).length);
  const isFree =
    step.isFree &&
    step.variables.every(isHarmless) &&
    step.paths.every((use) => use.isAside || isNearby(use, facts));

  if (actor && !isFree) used.add(actor);
  else if (!isFree) {
    const [rule] = matching;
    const obstacle = rule && (obstacleTo(rule, step, subject) ?? obstacleInStep(rule, step));
    misses.push({ step, part: "action", nearest: rule && obstacle && { rule, obstacle } });
  }
  if (!actor?.step?.wrappers.some(({ isTransparent }) => !isTransparent)) {
    for (const { command } of step.wrappers.filter(({ isTransparent }) => !isTransparent)) {
      const rule = rules.find(
        (each) =>
          each.step?.command &&
          isPlainCommand(each) &&
          startsWith(command, each.step.command, true) &&
          clear(each),
      );
      if (rule) used.add(rule);
      else misses.push({ step, part: "wrapper", command });
    }
  }
  for (const use of isFree ? step.paths.filter(({ isAside }) => isAside) : pathsLeftBy(actor)) {
    const rule = rules.find((each) => isForPath(each, use, facts) && clear(each));
    if (rule) used.add(rule);
    else misses.push({ step, part: "path", use });
  }
}

function isPlainCommand({ step, path, domain }: Compiled): boolean {
  return !path && !domain && step?.wrappers.length === 0;
}

/** Whether the rule's own subject is this step, whatever else may stand in its way. */
function isAbout(rule: Compiled, step: Step, { facts, ask }: Case): boolean {
  const { starter, tool } = rule.terms;
  if (starter) return isStarter(step) && concernsOfWarnings(ask.card.warnings).length === 0;
  if (rule.step && !hasCommand(step, rule.step)) return false;
  if (tool && !fitsWord(tool, facts.tool)) return false;
  if (rule.domain && !(step.hosts.length > 0 && step.hosts.every((host) => fitsHost(rule, host, false))))
    return false;
  const own = step.paths.filter(({ isAside }) => !isAside);
  if (rule.path && !(own.length > 0 && own.every((use) => fitsAll(rule, use, facts)))) return false;
  if (rule.step || tool) return true;
  // By itself, a domain covers requests and a path covers the agent's own file tools. Neither covers any other program.
  if (rule.domain)
    return (
      /^(?:fetches|queries|changes)$/.test(step.effect) &&
      step.wrappers.every(({ isTransparent }) => isTransparent)
    );
  return step.command === null && (step.effect === "edits" || step.effect === "reads");
}

function hasCommand({ command, wrappers, form }: Step, wanted: Step): boolean {
  if (!command || !wanted.command || !startsWith(command, wanted.command, form !== undefined)) return false;
  const [given, named] = [wrappers, wanted.wrappers].map((all) =>
    all.filter(({ isTransparent }) => !isTransparent),
  );
  if (!named?.length) return true;
  return (
    named.length === given?.length &&
    given.every((each, index) => startsWith(each.command, named[index]?.command as Command, true))
  );
}

function isStarter({ effect, concerns, hosts, paths, folders }: Step): boolean {
  if (!EFFECTS[effect].starter || concerns.some(({ isOfPath }) => !isOfPath) || !hosts.every(isLocalHost))
    return false;
  const needsNoRepo = (effect === "queries" || effect === "prints") && paths.length === 0;
  return needsNoRepo || folders.every(isOrdinary);
}

function isOrdinary({ zone, isResolved, sensitive, access }: PathUse): boolean {
  return zone === "repo" && isResolved && !sensitive && access !== "delete";
}

/** Inside the repo or, where there is none, inside the session's folder. */
function isNearby(use: PathUse, { place }: Facts): boolean {
  return (
    use.isResolved &&
    !use.sensitive &&
    (use.zone === "repo" || (!place?.repo && isInside(use, place?.folder)))
  );
}

function isInside(use: PathUse, folder: string | undefined): boolean {
  return folder !== undefined && use.isResolved && endsOf(use).every((path) => isWithin(path, folder));
}

function obstacleTo(rule: Compiled, step: Step, subject: Case): Obstacle | undefined {
  const { agent, tool, outsideSandbox, unattended } = rule.terms;
  if (!isForAgent(rule, subject.ask.source)) return "agent";
  if (rule.folder && !step.folders.every((use) => isInside(use, rule.folder))) return "folder";
  const namesTool = tool === subject.facts.tool;
  const named: Partial<Record<Obstacle, boolean>> = {
    sandbox: outsideSandbox,
    gated: namesTool,
    unattended,
    program: namesTool || agent !== undefined,
  };
  return needsNaming(subject).find((need) => !named[need]);
}

function obstacleInStep(rule: Compiled, step: Step): Obstacle | undefined {
  const { onlyLow, onlyPlain } = rule.terms;
  if (onlyLow && !isLow(step)) return "riskier";
  const isOtherForm = rule.step
    ? step.form?.apart && step.form !== rule.step.form && !isMild(step)
    : step.effect === "changes";
  if (onlyPlain && isOtherForm) return "riskier";
  return step.variables.every((variable) => isHarmless(variable) || rule.step?.variables.includes(variable))
    ? undefined
    : "variable";
}

/** Whether the rule that covers a step's action covers this path of it too. With no such rule, whether one would. */
function goesWith(actor: Compiled | undefined, use: PathUse, facts: Facts): boolean {
  if (!use.isResolved || use.mayBeFlag) return false;
  if (actor?.terms.starter) return isOrdinary(use);
  if (use.spellings.length === 1 && actor?.step?.paths.some(({ given }) => given === use.given)) return true;
  if (actor?.path && !use.isAside) return fitsAll(actor, use, facts);
  const changes = use.access === "write" || use.access === "delete";
  if (use.sensitive || (use.isAside && changes)) return false;
  if (use.zone === "scratch") return true;
  if (actor?.folder) return isInside(use, actor.folder);
  return (actor !== undefined && !changes) || isNearby(use, facts);
}

function isForPath(rule: Compiled, use: PathUse, facts: Facts): boolean {
  const { starter, command, domain, tool } = rule.terms;
  if (starter) return isOrdinary(use) && !use.mayBeFlag;
  return !command && !domain && (!tool || fitsWord(tool, facts.tool)) && fitsAll(rule, use, facts);
}

/** Both a link and its target must fit. A wide glob does not reach a sensitive file. */
function fitsAll(rule: Compiled, use: PathUse, facts: Facts): boolean {
  if (
    !use.isResolved ||
    use.mayBeFlag ||
    (use.sensitive && sensitivityOf(rule.terms.path ?? "") !== use.sensitive)
  )
    return false;
  return endsOf(use).every((path) => fitsPath(rule, path, facts, false));
}
