import type { VNode } from "preact";
import { RiskBadge } from "../card/risk.js";
import { duration, moment, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { linkTo } from "../state/route.js";
import { HoldTimer } from "../ui/parts.js";
import { ResultBadge } from "../ui/result.js";
import { Marked, Prose } from "../ui/text.js";
import { agentOf, circumstancesOf, gistOf, toneOf, verdictOf } from "../wording.js";

/** One ask in a list. It leads to the full card: nothing is decided from a row. */
export function AskRow({ ask }: { ask: Ask }): VNode {
  const circumstances = circumstancesOf(ask);
  return (
    <li>
      <a class={`entry ${toneOf(ask)}`} href={linkTo("ask", ask.id)}>
        <span class="name">
          <Marked text={ask.kind === "question" ? t("Question", "質問") : ask.card.tool} />
          <RiskBadge ask={ask} />
        </span>
        <span class="when">
          {ask.settledAt ? (
            <span class="timer">
              {duration(ask.waitedMs ?? 0)} · {moment(ask.settledAt)}
            </span>
          ) : (
            <HoldTimer ask={ask} />
          )}
        </span>
        <span class="gist clamped">
          <Marked text={gistOf(ask)} />
        </span>
        <span class="hint">
          <Prose text={[agentOf(ask), ask.session?.repo, ask.session?.branch].filter(Boolean).join(" · ")} />
        </span>
        <span class="status">
          <strong>{verdictOf(ask)}</strong> {circumstances && <Marked text={circumstances} />}{" "}
          <ResultBadge ask={ask} />
        </span>
        {ask.canRetry && <span class="button">{t("Allow & retry…", "許可して再試行…")}</span>}
      </a>
    </li>
  );
}
