// What a set of rules makes of one call. The strictest match wins.
import { type Phrase, say } from "../../consent/facts/phrase.js";
import { GAPS } from "../../consent/facts/risk.js";
import type { SuggestedRule } from "../../protocol/rule-terms.js";
import { mayAnswer } from "../../queue/may-answer.js";
import type { Compiled } from "./compile.js";
import { type Case, type Coverage, coverageOf } from "./cover.js";
import { aboutRule, explainMisses } from "./explain.js";
import { restricts } from "./restrict.js";
import { suggestionsFor } from "./suggest.js";

export type RuleSet = Record<Compiled["terms"]["action"], readonly Compiled[]>;

export interface Advice {
  suggestedRules: SuggestedRule[];
  /** Undefined if no rule comes near the call. */
  why?: Phrase;
}

export function ruleSetOf(rules: readonly Compiled[]): RuleSet {
  const doing = (action: string): Compiled[] => rules.filter(({ terms }) => terms.action === action);
  return { allow: doing("allow"), ask: doing("ask"), deny: doing("deny") };
}

/** The deny rule, or else the ask rule, that applies. */
export function restrictionOn({ deny, ask }: RuleSet, subject: Case): Compiled | undefined {
  const applies = (rule: Compiled): boolean => restricts(rule, subject.ask.source, subject.facts);
  return deny.find(applies) ?? ask.find(applies);
}

/** The allow rules that together cover the call. Empty if they do not, or if no rule may allow it. */
export function allowanceFor({ allow }: RuleSet, subject: Case): Compiled[] {
  if (allow.length === 0 || !isAllowable(subject)) return [];
  const { used, misses } = coverageOf(allow, subject);
  return misses.length === 0 ? [...used] : [];
}

/** For a call that is left to the person. */
export function adviceOn(rules: RuleSet, subject: Case): Advice {
  const restriction = restrictionOn(rules, subject);
  if (restriction)
    return { suggestedRules: [], why: aboutRule(restriction, ["always asks.", "により、必ず確認します。"]) };
  const coverage = coverageOf(rules.allow, subject);
  const isNear =
    coverage.used.size > 0 || coverage.misses.some((miss) => miss.part === "action" && miss.nearest);
  if (!isAllowable(subject)) return { suggestedRules: [], why: isNear ? whyNever(subject) : undefined };
  return {
    suggestedRules: suggestionsFor(subject, rules.allow, coverage.misses),
    why: isNear ? explainMisses(coverage.misses, subject.facts.tool) : undefined,
  };
}

/** As `adviceOn` would say it, even if no rule comes near. */
export function whyAsked(rules: RuleSet, subject: Case): Phrase {
  const { misses }: Coverage = coverageOf(rules.allow, subject);
  const missed = isAllowable(subject) ? explainMisses(misses, subject.facts.tool) : whyNever(subject);
  return missed ?? say(["No rule covers this call.", "該当するルールがありません。"]);
}

function isAllowable(subject: Case): boolean {
  return subject.facts.gap === null && mayAnswer({ kind: "rule" }, subject, "once");
}

function whyNever({ ask, facts: { gap } }: Case): Phrase {
  if (ask.card.risk?.level === "high")
    return say([
      "No rule allows a call that is high risk.",
      "高リスクの呼び出しは、ルールでは許可されません。",
    ]);
  const { en, ja } = gap ? GAPS[gap] : { en: "", ja: "" };
  return say([
    `No rule can allow this call. ${en}`.trim(),
    `この呼び出しは、ルールでは許可できません。${ja}`,
  ]);
}
