// Rules as text for a terminal.
import type { Result, Rule, RulePreview, RuleTerms } from "../client/index.js";
import { describeRisk, inLanguage } from "./describe.js";
import { paint } from "./output.js";

export function describeRule({ id, reach, reason, by, createdAt, expiresAt, uses }: Rule): string {
  const facts = [
    `made ${createdAt} by ${by.name}`,
    expiresAt && `until ${expiresAt}`,
    `used ${uses} times`,
    reason && `reason: ${reason}`,
  ];
  return `${paint("bold", id)}  ${inLanguage(reach)}\n  ${facts.filter(Boolean).join("; ")}`;
}

export function describePreview(
  { reach, cautions, examined, matched, against, examples }: RulePreview,
  [first]: RuleTerms[],
): string {
  const verb = { allow: "allowed", ask: "asked about", deny: "denied" }[first?.action ?? "allow"];
  const opposite = first?.action === "deny" ? "allowed" : "denied";
  return [
    ...reach.map((each) => `${inLanguage(each)}.`),
    ...cautions.map(inLanguage),
    examined === 0
      ? "The log has no calls to try it on."
      : `Of the last ${examined} calls in the log, it would have ${verb} ${matched}.`,
    ...(against > 0 ? [`! You ${opposite} ${against} of those.`] : []),
    ...examples.map(({ id, state, summary }) => `  ${id}  ${state}: ${inLanguage(summary)}`),
  ].join("\n");
}

export function describeCheck({
  outcome,
  why,
  summary,
  risk,
  suggestedRules,
}: Result<"rules.check">): string {
  const verdict = { allow: "It would be allowed.", ask: "It would ask you.", deny: "It would be denied." }[
    outcome
  ];
  return [
    `${verdict} ${inLanguage(why)}`,
    `  ${inLanguage(summary)}`,
    ...describeRisk(risk).map((line) => `  ${line}`),
    ...suggestedRules.slice(0, 1).map(({ reach }) => `  A rule that would cover it: ${inLanguage(reach)}.`),
  ].join("\n");
}
