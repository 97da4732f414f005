import type { VNode } from "preact";
import { RiskBadge } from "../card/risk.js";
import { duration, inLanguage, moment, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { linkTo } from "../state/route.js";
import { HoldTimer } from "../ui/parts.js";
import { ResultBadge } from "../ui/result.js";
import { Marked } from "../ui/text.js";
import { circumstancesOf, verdictOf } from "../wording.js";

/** A list draws only the oldest of the open asks, since each row has a running timer. */
export const MOST_OPEN_ROWS = 100;

export function Unlisted({ among }: { among: Ask[] }): VNode | null {
  const count = among.length - MOST_OPEN_ROWS;
  return count > 0 ? (
    <p class="hint">{t(`${count} newer asks also wait.`, `このあとに${count}件が待っています。`)}</p>
  ) : null;
}

/** One ask in a list. It leads to the full card: nothing is decided from a row. */
export function AskRow({ ask }: { ask: Ask }): VNode {
  const circumstances = circumstancesOf(ask);
  return (
    <li>
      <a
        class={`entry ${ask.ranAnyway ? "unknown" : ask.state}${ask.result?.failed ? " went-wrong" : ""}`}
        href={linkTo("ask", ask.id)}
      >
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
        {ask.kind === "approval" && (
          <span class="gist">
            <Marked text={inLanguage(ask.card.summary)} />
          </span>
        )}
        {ask.card.specifics !== ask.card.summary.en && (
          <span class="specifics">
            <Marked text={ask.card.specifics} />
          </span>
        )}
        <span class="status">
          <strong>{verdictOf(ask)}</strong> {circumstances && <Marked text={circumstances} />}
        </span>
        {(ask.running || ask.result) && (
          <span class="ran">
            <ResultBadge ask={ask} />
          </span>
        )}
        {ask.canRetry && <span class="button">{t("Allow & retry…", "許可して再試行…")}</span>}
      </a>
    </li>
  );
}
