// Asks, grants and devices as text for a terminal. The bridge has already escaped every string.

import { type Ask, type Bilingual, type Device, type Grant, type Risk, strictView } from "../client/index.js";
import { CAUTIONS, WARNINGS } from "../protocol/warning-words.js";
import { paint } from "./output.js";

export function inLanguage(text: Bilingual): string {
  const locale = process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG;
  return locale?.startsWith("ja") ? text.ja : text.en;
}

export function span(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** The whole card. */
export function describeAsk(ask: Ask, { strict = false }: { strict?: boolean } = {}): string {
  const { card } = ask;
  const state = ask.settledAt
    ? outcomeOf(ask)
    : `${ask.state} for ${span(Date.now() - Date.parse(ask.createdAt))}, ${span(Date.parse(ask.expiresAt) - Date.now())} left`;
  const lines = [
    inLanguage(card.summary),
    ...(card.specifics && card.specifics !== card.summary.en ? [card.specifics] : []),
    ...(ask.kind === "approval" ? describeRisk(card.risk, false) : []),
    ...(ask.session
      ? [`${ask.conversation.name}${ask.session.branch ? ` (on ${ask.session.branch})` : ""}`]
      : []),
    "",
    ask.shown,
    "",
    ...(card.commands.length > 1 ? card.commands.map((command) => `runs: ${command}`) : []),
    ...card.warnings.map((warning) => `! ${WARNINGS[warning]?.en ?? warning}`),
    ...(card.denyOnly ? ["! not shown in full, so it can only be denied"] : []),
    ...(ask.cautions ?? []).map((caution) => `! ${CAUTIONS[caution]?.en ?? caution}`),
    ...(ask.settledAt ? (ask.result?.output?.split("\n") ?? []).map((line) => `> ${line}`) : offersOf(ask)),
  ];
  const body = lines
    .join("\n")
    .trimEnd()
    .replace(/^(?=.)/gm, "  ");
  const level = ask.kind === "approval" && card.risk ? `  ${describeRisk(card.risk)[0]}` : "";
  return `${paint("yellow", ask.id)}  ${state}${level}\n${strict ? strictView(body) : body}`;
}

/** The level, by colour and by word, and then a line for each reason. */
export function describeRisk(risk: Risk | undefined, withLevel = true): string[] {
  if (!risk) return [];
  const level =
    risk.level === "high"
      ? paint("red", "HIGH RISK")
      : paint(risk.level === "low" ? "green" : "yellow", `${risk.level} risk`);
  return [
    ...(withLevel ? [level] : []),
    ...risk.reasons.map((reason) => `${risk.level === "high" ? "!" : "-"} ${inLanguage(reason)}`),
  ];
}

function offersOf({ offered, reach, conversation, whyAsked, suggestedRules = [] }: Ask): string[] {
  if (offered.length === 0) return [`answer it in ${conversation.name}`];
  const reaches = Object.entries(reach).map(([scope, text]) => `  ${scope}: ${inLanguage(text)}`);
  const rules = suggestedRules.map((rule, index) => `  --rule ${index + 1}: ${inLanguage(rule.reach)}`);
  return [...(whyAsked ? [inLanguage(whyAsked)] : []), `offers: ${offered.join(", ")}`, ...reaches, ...rules];
}

export function outcomeOf(ask: Ask): string {
  const { state, choice, grant, by, cause, text } = ask;
  if (state === "unknown") return "unknown: it may have run";
  return [
    ask.confirmation === "delivered" && by && by.kind !== "source" ? `${state} (delivered)` : state,
    state === "allowed" && (grant ? `once, with a ${grant.scope} grant` : choice),
    by && `${by.kind === "source" ? "in" : "by"} ${by.name}`,
    by?.kind === "chat" && "(the chat service's word, unsigned)",
    !by && cause && `(${cause.replaceAll("_", " ")})`,
    ask.waitedMs !== null && state !== "blocked" && `after ${span(ask.waitedMs)}`,
    text && `: ${text.replaceAll("\n", " ")}`,
    ask.ranAnyway && "; it ran, since the agent's own prompt had allowed it",
    mayHaveRun(ask) && `; ${CAUTIONS.maybe_answered.en}`,
    resultOf(ask),
    ask.canRetry && `; \`shonin retry ${ask.id}\` allows it now`,
    ask.retriedBy && `; retried by ${ask.retriedBy.name}`,
  ]
    .filter(Boolean)
    .join(" ")
    .replace(/ (?=[:;] )/g, "");
}

function mayHaveRun({ state, cautions, ranAnyway }: Ask): boolean {
  return (
    state !== "allowed" && state !== "answered" && !ranAnyway && Boolean(cautions?.includes("maybe_answered"))
  );
}

function resultOf({ running, result }: Ask): string | undefined {
  if (running) return "; running";
  if (!result || result.failed === null) return result && "; the agent did not say how it went";
  const code = result.exitCode ? ` with exit code ${result.exitCode}` : "";
  return result.failed ? `; ${paint("red", `failed${code}`)}` : "; done";
}

export function describeLogRow(ask: Ask): string {
  const what = ask.card.specifics || inLanguage(ask.card.summary);
  const level = ask.card.risk?.level === "high" ? `  ${describeRisk(ask.card.risk)[0]}` : "";
  return `${paint("dim", ask.settledAt ?? "")}  ${ask.id}  ${outcomeOf(ask)}${level}\n  ${ask.card.tool}: ${what}`;
}

export function describeGrant(grant: Grant): string {
  const facts = [
    grant.by ? `given ${grant.createdAt} by ${grant.by.name}` : "not made through shonin",
    `held by ${grant.heldBy === "bridge" ? "the bridge" : grant.source.agent} for ${grant.source.name}`,
    grant.expiresAt && `until ${grant.expiresAt}`,
    grant.uses !== null && `used ${grant.uses} times`,
  ];
  const subject = grant.detail ? `${grant.subject}: ${grant.detail}` : grant.subject;
  return `${paint("bold", grant.id)}  ${grant.scope}  ${subject}\n  ${inLanguage(grant.reach)}\n  ${facts.filter(Boolean).join("; ")}`;
}

export function describeDevice({ id, role, name, createdAt, online, mayLink }: Device): string {
  return `${paint("bold", id)}  ${name}  since ${createdAt}${role === "chat" ? "  a chat, which cannot sign" : ""}${mayLink ? "  may link Hermes" : ""}${online ? "  online" : ""}`;
}

export function listOr<T>(empty: string, describe: (item: T) => string, gap = "\n"): (items: T[]) => string {
  return (items) => (items.length === 0 ? empty : items.map((item) => describe(item)).join(gap));
}
