// The ask's life, as pure functions from one record to the next.
import type { Ask, AskState, Cause, Choice } from "../protocol/ask.js";
import type { AskDraft, AskRecord, Decision, Outcome } from "./record.js";

export const STATE_AFTER: Record<Choice, AskState> = {
  once: "allowed",
  session: "allowed",
  always: "allowed",
  deny: "denied",
  answer: "answered",
};

export function raised(draft: AskDraft, id: string, seq: number, nowMs: number): AskRecord {
  const ask: Ask = {
    id,
    seq,
    state: "waiting",
    kind: draft.kind,
    source: draft.source,
    conversation: draft.conversation,
    session: draft.session,
    shown: draft.shown,
    digest: draft.digest,
    card: draft.card,
    choices: draft.choices,
    offered: draft.offered,
    reach: draft.reach ?? {},
    suggestedRules: [],
    canHandBack: draft.canHandBack ?? false,
    canRetry: false,
    ...(draft.route !== undefined && { apartFromGateway: true }),
    holder: "owner",
    confirmation: draft.confirmation ?? "applied",
    via: draft.via,
    createdAt: draft.createdAt ?? new Date(nowMs).toISOString(),
    expiresAt: draft.expiresAt,
    settledAt: null,
    waitedMs: null,
    choice: null,
    grant: null,
    text: null,
    by: null,
    cause: null,
    ranAnyway: false,
    retriedBy: null,
  };
  return {
    ask,
    key: draft.key,
    credential: draft.credential,
    boot: draft.boot ?? null,
    route: draft.route,
    unattended: draft.unattended,
    context: draft.context,
    tellsResult: draft.tellsResult,
    atDesk: draft.atDesk,
    sourceGrant: draft.sourceGrant ?? null,
    terms: draft.terms ?? null,
    resumable: draft.resumable ?? false,
    decisions: [],
    winner: null,
  };
}

export function changed(record: AskRecord, changes: Partial<Ask>): AskRecord {
  return { ...record, ask: { ...record.ask, ...changes } };
}

export function relaying(record: AskRecord, decision: Decision): AskRecord {
  return { ...changed(record, { state: "relaying" }), decisions: [...record.decisions, decision] };
}

export function settled(record: AskRecord, outcome: Outcome, nowMs: number): AskRecord {
  const ours = record.decisions.find(({ id }) => id === outcome.decision);
  const taken = "choice" in outcome ? outcome.choice : outcome.state === "handed_back" && "hand_back";
  const winner = ours?.choice === taken ? ours : undefined;
  const credit = { by: winner?.by ?? null, grant: winner?.grant ?? null, text: winner?.text ?? null };
  const next = { ...closedAt(record, nowMs, outcome.waitedMs), winner: winner?.id ?? null };
  if ("state" in outcome) {
    const unanswered = outcome.state === "expired" || outcome.cause === "nobody_to_ask";
    const canRetry = record.resumable && unanswered;
    return changed(next, { ...credit, state: outcome.state, cause: outcome.cause, canRetry });
  }
  const { choice, where = record.ask.source.name } = outcome;
  const state = STATE_AFTER[choice];
  const answer = { state, choice, ...(state === "allowed" && record.tellsResult && { running: true }) };
  if (winner) return changed(next, { ...credit, ...answer, cause: null });
  return changed(next, {
    ...answer,
    by: { kind: "source", id: null, name: where },
    cause: "answered_at_source",
  });
}

/** The source will not say what became of it. What was being relayed may have run; what waited did not run by us. */
export function abandoned(record: AskRecord, cause: Cause, nowMs: number): AskRecord {
  const state = record.ask.state === "waiting" ? "cancelled" : "unknown";
  return changed(closedAt(record, nowMs), { state, cause });
}

/** Closed for want of word from the source, so its word may still amend it. */
export function isProvisional({ ask }: AskRecord): boolean {
  return ask.state === "unknown" || ask.cause === "source_lost";
}

function closedAt(record: AskRecord, nowMs: number, reportedMs?: number): AskRecord {
  const waitedMs = reportedMs ?? Math.max(0, nowMs - Date.parse(record.ask.createdAt));
  return changed(record, { settledAt: new Date(nowMs).toISOString(), waitedMs, suggestedRules: [] });
}
