// What a turn means to the person: what they asked for, whether its end is news, and what they can do next.
import type { Bilingual } from "../protocol/card.js";
import type { HostedSession, Origin } from "../protocol/link.js";
import type { Ability } from "../protocol/sessions.js";
import { OUR_PLATFORM } from "./conversations.js";

/** Hermes puts notes for the model before a prompt, such as how a cron job is delivered. */
const LEADING_NOTES = /^(?:\[(?:IMPORTANT|System|Note)\b.*?\]\n\n)+/is;
const NOT_A_PERSON = /^\[(?:IMPORTANT|System|ASYNC DELEGATION|shonin retry)\b/i;

/** Undefined if no person wrote it. */
export function promptIn(text = ""): string | undefined {
  const prompt = text.replace(LEADING_NOTES, "").trim();
  return prompt && !NOT_A_PERSON.test(prompt) ? prompt : undefined;
}

/** For a turn that went well and that no device began: its answer has already reached whoever wanted it. */
export function needsNoAlert({ kind, platform }: Origin, text = ""): boolean {
  if (kind === "cron") return /^\s*(?:\[SILENT\]|$)/.test(text);
  return kind === "api" || (kind === "chat" && platform !== OUR_PLATFORM);
}

const ONE_TURN: Record<string, Bilingual> = {
  cron: {
    en: "A cron job runs for one turn, so it takes no reply.",
    ja: "cron ジョブは 1 ターンで終わるため、返信できません。",
  },
  webhook: {
    en: "A webhook runs for one turn, so it takes no reply.",
    ja: "Webhook は 1 ターンで終わるため、返信できません。",
  },
  kanban: {
    en: "A kanban worker exits after its task, so it takes no reply. Comment on the task instead.",
    ja: "カンバンのワーカーはタスクが終わると終了するため、返信できません。タスクにコメントしてください。",
  },
  query: {
    en: "`hermes chat -q` exits after one turn, so it takes no reply.",
    ja: "`hermes chat -q` は 1 ターンで終了するため、返信できません。",
  },
};

const NO_ROUTE: Bilingual = {
  en: "Hermes offers no way to continue this session from here.",
  ja: "このセッションをここから続ける方法が Hermes にありません。",
};

const UNSEEN_BY_CLIENT: Bilingual = {
  en: "The program that began this session will not see your reply or the answer to it.",
  ja: "このセッションを始めたプログラムには、あなたの返信もその応答も届きません。",
};

export function replyAbilityOf({ origin, takesReply }: HostedSession): Ability {
  const kind = origin.kind ?? "";
  if (!takesReply) return { can: false, note: Object.hasOwn(ONE_TURN, kind) ? ONE_TURN[kind] : NO_ROUTE };
  return kind === "api" && !origin.session.startsWith("run_")
    ? { can: true, note: UNSEEN_BY_CLIENT }
    : { can: true };
}
