// Who may answer what. Every decision passes this in the commit that records it.
import type { Ask, Decider } from "../protocol/ask.js";
import type { Warning } from "../protocol/card.js";
import type { AskRecord, Decision } from "./record.js";

/** An ask, or as much of one as is known before it is raised. */
type Answerable = Pick<AskRecord, "unattended"> & { ask: Pick<Ask, "kind" | "card" | "offered" | "via"> };

/** A passkey guards smart-denied asks, and an agent must not come by a way to answer for itself. */
const NEEDS_PERSON: Warning[] = ["smart_denied", "touches_shonin"];
/** A source may report these questions as plain calls. */
const DIALOGUES = new Set(["AskUserQuestion", "ExitPlanMode"]);
/** The first options of the plans and confirmations of earlier releases, whose sources do not set `approves`. */
const APPROVING = new Set(["Approve the plan", "Approve once"]);

/** Why a chat may only deny an ask. */
export type ChatLimit = "cut" | "grave" | "approval";

/** Whether this kind of decider has the right to make this choice. Whether the ask offers it is another check. */
export function mayAnswer(
  by: Pick<Decider, "kind">,
  record: Answerable,
  choice: Decision["choice"],
): boolean {
  const { ask, unattended } = record;
  switch (by.kind) {
    case "device":
      return true;
    case "grant":
      return choice === "deny" || (choice === "once" && isRoutine(record));
    case "rule":
      if (choice === "deny") return ask.kind === "approval";
      return (
        choice === "once" &&
        isRoutine(record) &&
        ask.card.risk?.level !== "high" &&
        !DIALOGUES.has(ask.card.tool) &&
        ask.card.tool !== "mcp_elicitation"
      );
    case "supervisor":
      return (
        (choice === "once" || choice === "deny") &&
        isRoutine(record) &&
        !unattended &&
        !DIALOGUES.has(ask.card.tool) &&
        // Sources say this of whatever runs under `shonin supervise`, so supervisors cannot vouch for each other.
        !ask.via.includes("supervisor")
      );
    case "chat":
      if (choice === "deny") return true;
      return choice === (ask.kind === "question" ? "answer" : "once") && chatLimitOf(record) === null;
    case "source":
      // A source reports what became of its ask. It never decides.
      return false;
  }
}

export function chatLimitOf({ ask: { kind, card } }: Answerable): ChatLimit | null {
  if (card.denyOnly) return "cut";
  if (kind === "question") return card.approves || APPROVING.has(card.options[0] ?? "") ? "approval" : null;
  if (DIALOGUES.has(card.tool) || card.tool === "mcp_elicitation") return "approval";
  const isGrave = !card.risk || card.risk.level === "high";
  return isGrave || card.warnings.some((warning) => NEEDS_PERSON.includes(warning)) ? "grave" : null;
}

function isRoutine({ ask: { kind, card, offered } }: Answerable): boolean {
  return (
    kind === "approval" &&
    card.denyOnly === null &&
    offered.includes("once") &&
    // Two such calls that look the same may differ.
    !card.warnings.includes("inexact") &&
    !card.warnings.some((warning) => NEEDS_PERSON.includes(warning))
  );
}
