// What the grants that the bridge holds cover, in words.
import type { Ask } from "../protocol/ask.js";
import type { Bilingual } from "../protocol/card.js";

/** A source does not always say when a conversation is over, so a grant for one has this limit. */
export const CONVERSATION_GRANT_MS = 24 * 3_600_000;

export const heldReach = {
  session: {
    en: "this tool with exactly this detail, in this task, for at most 24 hours",
    ja: "このタスクの間、同じツール・同じ内容の呼び出しだけ（最長24時間）",
  },
  conversation: {
    en: "exactly this call, in this conversation, for at most 24 hours",
    ja: "この会話の間、まったく同じ呼び出しだけ（最長24時間）",
  },
  time: {
    en: "exactly this call, in all of this agent's conversations, for a set time",
    ja: "決めた時間の間、このエージェントのすべての会話で、まったく同じ呼び出しだけ",
  },
  retry: {
    en: "exactly this call, once, in this conversation, within 5 minutes",
    ja: "5分以内に1回、この会話のまったく同じ呼び出しだけ",
  },
} satisfies Record<string, Bilingual>;

/** The narrow grants on offer for an ask that offers a lasting choice. */
export function narrowReach(hasSession: boolean): Ask["reach"] {
  const { conversation, time } = heldReach;
  return hasSession ? { conversation, time } : { time };
}
