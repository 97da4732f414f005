// What one device is told of an alert.

import { readShown, type ShownField } from "../../client/shown.js";
import type { Ask } from "../../protocol/ask.js";
import type { AskNotice, PushChoices, TurnNotice } from "../../protocol/push.js";
import type { Session } from "../../protocol/sessions.js";
import { ESCAPE_OR_MARK } from "../../protocol/shown-format.js";
import type { Alert } from "../alerts.js";

/** How much of a line every phone shows in a notification without cutting it. */
const COLUMNS = 40;
/** Six texts of this length stay under the 3,993 bytes of a push, whatever their script. */
const TEXT_LENGTH = 140;
/** More than this is no one-line command, and is not worth reading through for a notification. */
const SHOWN_LENGTH = 20_000;
const CONTEXT: ShownField["role"][] = ["tool", "folder", "agent", "conversation", "reason"];
const LEVELS = ["high", "medium", "low"] as const;

export function noticeOf({ type, ask, waiting, quiet }: Alert, choices: PushChoices): AskNotice {
  const fields = ask.shown.length > SHOWN_LENGTH ? [] : readShown(ask.shown);
  const command = shortCommand(ask, fields);
  const isAlone = waiting.length === 1;
  const canAllow = choices.showText && choices.showAllow && isAlone && ask.offered.includes("once");
  const { summary, specifics } = ask.card;
  const text = {
    agent: cut(ask.source.name),
    session: cut(ask.conversation.name),
    line: command ?? cut(specifics),
    summary: { en: cut(summary.en), ja: cut(summary.ja) },
    folder: cut(fields.find(({ role }) => role === "folder")?.value ?? ""),
  };
  return {
    type,
    ask: ask.id,
    kind: ask.kind,
    waiting: waiting.length,
    through: (waiting.at(-1) ?? ask).seq,
    quiet,
    text: choices.showText ? text : null,
    risk: LEVELS.find((level) =>
      waiting.some(({ kind, card }) => kind === "approval" && card.risk?.level === level),
    ),
    canDeny: isAlone && ask.offered.includes("deny"),
    digest: canAllow && command !== undefined ? ask.digest : null,
  };
}

export function turnNoticeOf(session: Session, { showText }: PushChoices): TurnNotice {
  const message = cut((session.lastMessage ?? "").replace(/\s+/g, " "), 2 * TEXT_LENGTH);
  const text = { agent: cut(session.source.name), session: cut(session.name), message };
  return {
    type: "finished",
    session: session.id,
    failed: session.lastTurn === "failed",
    text: showText ? text : null,
  };
}

/** The command, if it is the whole call, fits one line, and has nothing about it that needs the card. */
function shortCommand({ card }: Ask, fields: ShownField[]): string | undefined {
  // The model's own description need not be read where the call is known to be harmless.
  const unread = card.risk?.level === "low" ? [...CONTEXT, "claim"] : CONTEXT;
  const [field, ...others] = fields.filter(({ role }) => !unread.includes(role));
  if (field?.role !== "argument" || field.name !== "command" || others.length > 0) return undefined;
  // A smart denial is a warning too, and is the only thing for which `once` needs a passkey.
  if (card.warnings.length > 0 || card.denyOnly || card.commands.length === 0) return undefined;
  if (!card.risk || card.risk.level === "high") return undefined;
  const { value } = field;
  return columnsOf(value) > COLUMNS || value.includes("\n") || ESCAPE_OR_MARK.test(value) ? undefined : value;
}

/** All that is not ASCII counts as wide, which can only send a command to the card. */
function columnsOf(text: string): number {
  return text.replace(/[^ -~]/gu, "  ").length;
}

function cut(text: string, length = TEXT_LENGTH): string {
  const [line = ""] = text.slice(0, length).split("\n");
  return line.length < text.length ? `${line.toWellFormed()}…` : line;
}
