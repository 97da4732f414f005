// Outcomes and errors, in the person's words.
import { duration, inLanguage, t } from "./language.js";
import { type Ask, type Card, type Cause, type Decider, type ErrorCode, ShoninError } from "./sdk.js";

export function agentOf({ source }: Ask): string {
  return source.agent === "hermes" ? "Hermes" : source.name;
}

/** What an ask is about, in one line. It is escaped. */
export function gistOf({ kind, card }: Ask): string {
  if (kind === "question") return card.specifics.replace(/(?:\\u\{a\})+/g, " ");
  return [inLanguage(card.summary), specificsBeside(card)].filter(Boolean).join(" · ");
}

/** The paths, hosts or commands concerned. It is empty if the headline already names them all. */
export function specificsBeside({ summary, specifics }: Card): string {
  return specifics.split(", ").every((each) => inLanguage(summary).includes(each)) ? "" : specifics;
}

/** It was not allowed here, but the agent's own prompt may have been answered first. */
function mayHaveRun({ cautions, settledAt, state }: Ask): boolean {
  return Boolean(settledAt && cautions?.includes("maybe_answered")) && !/^(?:allowed|answered)$/.test(state);
}

/** The class that colours an ask: its state, unless that would look better than things are. */
export function toneOf(ask: Ask): string {
  if (ask.ranAnyway || mayHaveRun(ask)) return "unknown";
  return ask.result?.failed ? "failed" : ask.state;
}

/** What became of an ask, in a word or two. */
export function verdictOf(ask: Ask): string {
  if (ask.ranAnyway) return t("Denied, but it ran", "拒否 · 実行済み");
  const [ranEn, ranJa] = mayHaveRun(ask) ? ["may have run", "実行済みの可能性"] : ["not run", "未実行"];
  const doubt = mayHaveRun(ask) ? t(`, ${ranEn}`, ` · ${ranJa}`) : "";
  const verdicts: Record<Ask["state"], string> = {
    waiting: ask.kind === "question" ? t("Needs an answer", "回答が必要") : t("Needs approval", "許可が必要"),
    relaying: t("Sending", "送信中"),
    unknown: t("Outcome unknown", "結果不明"),
    allowed: `${t("Allowed", "許可")} · ${scopeOf(ask)}`,
    denied: t("Denied", "拒否") + doubt,
    answered: t("Answered", "回答済み"),
    expired: t(`Expired, ${ranEn}`, `期限切れ · ${ranJa}`),
    cancelled: t("Cancelled", "取り消し") + doubt,
    handed_back: t("Handed back", "差し戻し") + doubt,
    blocked: t(`Blocked, ${ranEn}`, `ブロック · ${ranJa}`),
  };
  return verdicts[ask.state];
}

function scopeOf({ choice, grant }: Ask): string {
  if (grant?.scope === "conversation") return t("this call, in this conversation", "この会話の同じ呼び出し");
  if (grant) {
    const span = duration(grant.seconds * 1000).replace(/ ?00\D+$/, "");
    return t(`this call, for ${span}`, `同じ呼び出しを${span}`);
  }
  if (choice === "always") return t("always", "ずっと");
  return choice === "session" ? t("this session", "交信中") : t("once", "今回だけ");
}

export function deciderName({ kind, name }: Decider): string {
  if (kind === "grant") return t("by a standing grant", "承認済みの許可で自動");
  if (kind === "rule") return t(`by ${name}`, "ルールで自動");
  if (kind === "source") return t(`answered in ${name}`, `${name} で回答`);
  if (kind === "supervisor") return t(`by the reviewing agent ${name}`, `審査エージェント ${name}`);
  if (kind === "chat") return t(`by ${name}, on the chat service's word`, `${name} から（署名なし）`);
  return t(`by ${name}`, `${name} から`);
}

/** Who settled it or why it closed, and what else a person must know about that. */
export function circumstancesOf({ by, cause, confirmation, ranAnyway, retriedBy, result }: Ask): string {
  const isKnownToHaveRun = ranAnyway || typeof result?.failed === "boolean";
  const deliveredOnly = by && by.kind !== "source" && confirmation === "delivered" && !isKnownToHaveRun;
  return [
    by ? deciderName(by) : cause && causeOf(cause),
    deliveredOnly && t("delivered; the agent does not confirm it", "送達のみ（エージェントの確認なし）"),
    ranAnyway && t("the agent's own prompt had already allowed it", "エージェント側で先に許可されていました"),
    retriedBy && t(`retried by ${retriedBy.name}`, `${retriedBy.name} から再試行`),
  ]
    .filter(Boolean)
    .join(" · ");
}

function causeOf(cause: Cause): string {
  return {
    timeout: t("nobody answered in time", "時間内に回答がありませんでした"),
    stopped: t("the turn was stopped", "ターンが停止されました"),
    turn_ended: t("the turn ended", "ターンが終了しました"),
    answered_at_source: t("answered at the agent", "エージェント側で回答されました"),
    source_restarted: t("the agent restarted", "エージェントが再起動しました"),
    source_lost: t("the agent went away", "エージェントとの接続が切れました"),
    handed_back: t("left to the agent's own prompt", "エージェント側の確認に任せました"),
    refused_outright: t("the agent refuses this outright", "エージェントが一律に拒否する操作です"),
    nobody_to_ask: t("there was nobody to ask", "確認できる相手がいませんでした"),
  }[cause];
}

/** An error that has no words here keeps the bridge's own. */
export function explain(error: unknown): string {
  if (!(error instanceof ShoninError)) return error instanceof Error ? error.message : String(error);
  const wait = duration((error.details.retryAfterSeconds ?? 0) * 1000);
  const words: Partial<Record<ErrorCode, string>> = {
    bridge_unreachable: t(
      "The bridge is not answering. Nothing was sent.",
      "ブリッジが応答しません。何も送っていません。",
    ),
    outcome_unknown: t(
      "No reply came. It may have gone through.",
      "応答がありません。届いている可能性があります。",
    ),
    invalid_code: t(
      "That code is wrong, used or expired. Make a new one.",
      "コードが違うか、使用済みか、期限切れです。新しいコードを作ってください。",
    ),
    rate_limited: t(
      `Too many attempts. Try again in ${wait}.`,
      `試行が多すぎます。${wait}後にやり直してください。`,
    ),
    stale_decision: t(
      "What would run has changed since this card was made, so it was not allowed. Deny it, and the agent can ask again.",
      "カードの作成後に対象が変わったため、許可しませんでした。やめれば、エージェントが確認し直せます。",
    ),
    already_decided: t("It had already been answered.", "すでに回答されていました。"),
    expired: t("Your answer came too late.", "回答が間に合いませんでした。"),
    cancelled: t("It was withdrawn before your answer arrived.", "回答が届く前に取り下げられました。"),
    ask_waiting: t(
      "An ask is waiting here. Answer it or stop the turn; your draft is kept.",
      "この会話は承認待ちです。回答するか停止してください。下書きは残ります。",
    ),
    source_offline: t(
      "The agent is not connected. Nothing was delivered.",
      "エージェントが接続していません。何も届いていません。",
    ),
    moved_on: t(error.message, "会話が先に進んだため、再試行できません。"),
    not_oldest: t(error.message, "この実行のいちばん古い確認に、先に回答してください。"),
    command_refused: t(error.message, "会話の文章では許可できません。カードで回答してください。"),
    passkey_required: t(error.message, "この操作にはパスキーが必要です。"),
    storage_failed: t(error.message, "ブリッジが記録を書き込めません。何も許可していません。"),
    no_gateway: t(
      error.message,
      "会話できる Hermes ゲートウェイがありません。shonin doctor で原因を確認できます。",
    ),
    not_found: t("The bridge has no record of it.", "ブリッジに記録がありません。"),
  };
  return words[error.code] ?? (error.code === "bad_request" ? plainly(error.message) : error.message);
}

/** The bridge's validator writes for programmers, as in `name: Too big: expected string to have <=80 characters`. */
function plainly(message: string): string {
  const fault = /^[\w.]+: (Too big|Too small|Invalid|Unrecognized|expected)([^;]*)/.exec(message);
  if (!fault) return message;
  const [, kind, rest = ""] = fault;
  const most = /<=(\d+) characters/.exec(rest)?.[1];
  if (most)
    return t(`That is too long. The limit is ${most} characters.`, `長すぎます。${most}文字までです。`);
  if (/>=1 characters|^ some text/.test(rest)) return t("Type something first.", "先に入力してください。");
  const refused = t(
    "The bridge did not accept what was entered.",
    "入力した内容をブリッジが受け付けませんでした。",
  );
  return kind === "expected" ? `${refused} It expected${rest}.` : refused;
}
