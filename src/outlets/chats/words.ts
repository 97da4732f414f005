// What a chat is told, apart from the card itself.
import type { Ask } from "../../protocol/ask.js";
import type { Bilingual, RiskLevel } from "../../protocol/card.js";
import type { ErrorCode } from "../../protocol/errors.js";
import type { Language } from "../../protocol/reach.js";
import type { ChatLimit } from "../../queue/may-answer.js";

export const ALLOW = "Allow / 許可";
export const DENY = "Deny / やめて";

const both = (en: string, ja: string): Bilingual => ({ en, ja });

export const WORDS = {
  paired: both(
    "This chat is paired with Shōnin. Asks will appear here, with buttons to answer them.",
    "このチャットを Shōnin とペアリングしました。確認は、回答ボタン付きでここに届きます。",
  ),
  notPaired: both("This chat is not paired with Shōnin.", "このチャットはペアリングされていません。"),
  spent: both("This button has been used, or is out of date.", "このボタンは使用済みか、古くなっています。"),
  changed: both(
    "This is not the card as Shōnin has it. Read it again once it has been redrawn.",
    "カードの内容が Shōnin のものと違います。表示し直されたら、もう一度読んでください。",
  ),
  neverAllows: both(
    "Typed text never allows a call. Use the card's buttons.",
    "入力した文章では許可できません。カードのボタンを使ってください。",
  ),
  noSubject: both(
    "Nothing was sent. Use a card's buttons, or reply to the question or the finished turn that you mean.",
    "何も送っていません。カードのボタンを使うか、対象の質問や完了の通知に返信してください。",
  ),
  repliesOff: both(
    "Nothing was sent, since replies are off. A paired device can turn them on: see Devices in the receiver, or run `shonin reach replies on`.",
    "返信がオフのため、何も送っていません。ペアリング済みの端末の「端末」画面か、`shonin reach replies on` でオンにできます。",
  ),
  movedOn: both(
    "Nothing was sent, since that session has gone on.",
    "そのセッションは先に進んだため、何も送っていません。",
  ),
  replied: both("The agent has your reply.", "エージェントに返信を届けました。"),
  stillWaits: both("Still waiting", "まだ回答を待っています"),
  finished: both("Finished", "完了しました"),
  failed: both("The turn failed", "ターンが失敗しました"),
  canReply: both("Reply to this message to go on.", "このメッセージに返信すると続けられます。"),
  canType: both(
    "You can also reply to this message in your own words.",
    "このメッセージに返信して、自分の言葉で答えることもできます。",
  ),
  useDevice: both("Answer it on a paired device.", "ペアリング済みの端末で回答してください。"),
  useSource: both("Answer it where the agent asked.", "エージェント側で回答してください。"),
  until: both("Waits until", "期限"),
  runs: both("runs", "実行"),
  cut: both("[cut: the rest does not fit]", "[長すぎるため、以下は省略]"),
};

export const RISKS: Record<RiskLevel, Bilingual> = {
  low: both("low risk", "低リスク"),
  medium: both("medium risk", "中リスク"),
  high: both("HIGH RISK", "高リスク"),
};

export const LIMITS: Record<ChatLimit, Bilingual> = {
  cut: both("It is not shown in full here.", "ここでは全体を表示できません。"),
  grave: both(
    "A chat cannot allow a call of this kind.",
    "この種類の呼び出しは、チャットでは許可できません。",
  ),
  approval: both(
    "A chat cannot approve a plan or a confirmation.",
    "計画や確認は、チャットでは承認できません。",
  ),
};

const STATES: Record<Ask["state"], Bilingual> = {
  waiting: both("Needs approval", "許可が必要"),
  relaying: both("Sending", "送信中"),
  unknown: both("Outcome unknown: it may have run", "結果不明（実行済みの可能性）"),
  allowed: both("Allowed", "許可しました"),
  denied: both("Denied", "拒否しました"),
  answered: both("Answered", "回答済み"),
  expired: both("Expired", "期限切れ"),
  cancelled: both("Cancelled", "取り消し"),
  handed_back: both("Left to the agent's own prompt", "エージェント側の確認に任せました"),
  blocked: both("Blocked", "ブロック"),
};

export const REFUSALS: Partial<Record<ErrorCode, string>> = {
  source_offline: "エージェントが接続していません。何も届いていません。",
  stale_decision: "カードの作成後に対象が変わりました。やめれば、エージェントが確認し直せます。",
  outcome_unknown: "応答がありません。届いている可能性があります。",
  storage_failed: "ブリッジが記録を書き込めません。何も許可していません。",
  ask_waiting: "この会話は承認待ちです。先に回答してください。",
};

/** How an ask stands, in one line. */
export function standingOf({ kind, state, by, ranAnyway }: Ask, language: Language): string {
  if (ranAnyway) return both("Denied, but it ran", "拒否しましたが、実行済みです")[language];
  if (state === "waiting" && kind === "question") return both("Needs an answer", "回答が必要")[language];
  const { en, ja } = STATES[state];
  if (!by) return STATES[state][language];
  return both(`${en} ${by.kind === "source" ? "in" : "by"} ${by.name}`, `${ja}（${by.name}）`)[language];
}
