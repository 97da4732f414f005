import { loadLanguage } from "../src/identity.js";
import type { Ask, AskNotice, ErrorCode } from "../src/sdk.js";

export type Translate = (en: string, ja: string) => string;

export async function translator(): Promise<Translate> {
  const language = await loadLanguage();
  return (en, ja) => (language === "ja" ? ja : en);
}

export function titleOf({ type, kind, waiting, text, risk }: AskNotice, t: Translate): string {
  const one = kind === "question" ? t("Needs an answer", "回答が必要") : t("Needs approval", "許可が必要");
  const levels = {
    low: t("🟢 Low risk", "🟢 低リスク"),
    medium: t("🟠 Medium risk", "🟠 中リスク"),
    high: t("🔴 High risk", "🔴 高リスク"),
  };
  return [
    risk === "high" && levels.high,
    type === "reminder" && t("Expiring soon", "まもなく期限切れ"),
    waiting > 1 ? t(`${waiting} asks are waiting`, `承認待ち ${waiting}件`) : one,
    waiting === 1 && risk && risk !== "high" && levels[risk],
    waiting === 1 && text?.agent,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** A folded notification shows one line, so a command that can be allowed comes first. */
export function bodyOf({ text, digest }: AskNotice, t: Translate): string {
  if (!text) return t("Tap to see it.", "タップして確認");
  const summary = t(text.summary.en, text.summary.ja);
  const folder = text.folder && t(`in ${text.folder}`, `場所: ${text.folder}`);
  return (
    digest
      ? [text.line, folder, summary !== text.line && summary, text.session]
      : [summary, summary !== text.line && text.line, text.session]
  )
    .filter(Boolean)
    .join("\n");
}

export function outcomeOf({ state }: Ask, t: Translate): string {
  const outcomes: Partial<Record<Ask["state"], string>> = {
    allowed: t("Already allowed", "許可済み"),
    denied: t("Already denied", "拒否済み"),
    answered: t("Already answered", "回答済み"),
    expired: t("Expired, not run", "期限切れ · 未実行"),
  };
  return outcomes[state] ?? t("No longer waiting", "取り下げられました");
}

export function failureOf(code: ErrorCode | undefined, t: Translate): string {
  const failures: Partial<Record<ErrorCode, string>> = {
    outcome_unknown: t("Outcome unknown: it may have run", "結果不明 · 実行された可能性があります"),
    bridge_unreachable: t("Not sent: the bridge is not answering", "未送信 · ブリッジが応答しません"),
    unauthenticated: t("Not sent: this device is not paired", "未送信 · この端末はペアリングされていません"),
  };
  return (code && failures[code]) ?? t("Your answer was not applied", "回答は適用されませんでした");
}
