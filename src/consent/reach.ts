// What the grants that the bridge holds cover, in words.
import type { Call } from "../protocol/call.js";
import type { Bilingual } from "../protocol/card.js";

/** A source does not always say when a conversation is over, so a grant for one has this limit. */
export const CONVERSATION_GRANT_MS = 24 * 3_600_000;

const HELD_REACH = {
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

type HeldReach = Record<keyof typeof HELD_REACH, Bilingual>;

export function heldReachOf(sandbox: Call["sandbox"]): HeldReach {
  if (sandbox !== "inside" && sandbox !== "outside") return HELD_REACH;
  const where = {
    en: `, ${sandbox} the sandbox`,
    ja: `サンドボックスの${sandbox === "inside" ? "中" : "外"}で、`,
  };
  const entries = Object.entries(HELD_REACH).map(([scope, { en, ja }]) => [
    scope,
    { en: en + where.en, ja: where.ja + ja },
  ]);
  return Object.fromEntries(entries);
}
