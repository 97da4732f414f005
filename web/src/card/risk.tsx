import type { VNode } from "preact";
import { inLanguage, t } from "../language.js";
import type { Ask } from "../sdk.js";

export function isHighRisk({ card }: Ask): boolean {
  return card.risk?.level === "high";
}

/** The level, by colour and by word. A question has none, and nor has an ask from before there were levels. */
export function RiskBadge({ ask: { kind, card } }: { ask: Ask }): VNode | null {
  if (kind !== "approval" || !card.risk) return null;
  const words = {
    low: t("Low risk", "低リスク"),
    medium: t("Medium risk", "中リスク"),
    high: t("High risk", "高リスク"),
  };
  return <span class={`risk ${card.risk.level}`}>{words[card.risk.level]}</span>;
}

/** `besides` are the sentences that the card shows as warnings anyway. */
export function RiskReasons({ ask: { card }, besides }: { ask: Ask; besides: string[] }): VNode | null {
  const reasons = card.risk?.reasons.filter(({ en }) => !besides.includes(en)) ?? [];
  if (reasons.length === 0) return null;
  return (
    <ul class={`reasons ${card.risk?.level}`}>
      {reasons.map((reason) => (
        <li>{inLanguage(reason)}</li>
      ))}
    </ul>
  );
}
