import type { VNode } from "preact";
import { duration, inLanguage, moment, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { linkTo } from "../state/route.js";
import { HoldTimer } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { circumstancesOf, verdictOf } from "../wording.js";

/** One ask in a list. It leads to the full card: nothing is decided from a row. */
export function AskRow({ ask }: { ask: Ask }): VNode {
  const circumstances = circumstancesOf(ask);
  return (
    <li>
      <a class={`entry ${ask.ranAnyway ? "unknown" : ask.state}`} href={linkTo("ask", ask.id)}>
        <span class="name">
          <Marked text={ask.kind === "question" ? t("Question", "質問") : ask.card.tool} />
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
        <span class="specifics">
          <Marked text={ask.card.specifics} />
        </span>
        <span class="status">
          <strong>{verdictOf(ask)}</strong> {circumstances && <Marked text={circumstances} />}
        </span>
        {ask.canRetry && <span class="button">{t("Allow & retry…", "許可して再試行…")}</span>}
      </a>
    </li>
  );
}
