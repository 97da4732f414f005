import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Call } from "../card/call.js";
import { ReadOn } from "../card/card.js";
import { useSeen, useSettled } from "../card/guards.js";
import { PressButton } from "../card/press-button.js";
import { isHighRisk } from "../card/risk.js";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { online, openAsks, waiting } from "../state/bridge.js";
import { decide, doubted, isUnclear, refusalOf, sending } from "../state/decisions.js";
import { goHome, linkTo } from "../state/route.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { AskRow, MOST_OPEN_ROWS, Unlisted } from "./rows.js";

function answerableTogether(conversation: string): Ask[] {
  return waiting.value
    .filter(
      (ask) =>
        ask.conversation.id === conversation &&
        ask.kind === "approval" &&
        ask.offered.length > 0 &&
        !isUnclear(ask),
    )
    .slice(0, MOST_OPEN_ROWS);
}

export function Queue(): VNode {
  const listed = openAsks.value.slice(0, MOST_OPEN_ROWS);
  const conversations = new Map(listed.map(({ conversation }) => [conversation.id, conversation.name]));
  return (
    <div class="screen">
      <h1>{t("The queue", "待っている確認")}</h1>
      {[...conversations].map(([id, name]) => {
        const together = answerableTogether(id).length;
        return (
          <section class="group" key={id}>
            <header>
              <h2>
                <Marked text={name} />
              </h2>
              {together > 1 && (
                <a class="button" href={linkTo("all", id)}>
                  {t(`Answer all ${together}…`, `${together}件まとめて…`)}
                </a>
              )}
            </header>
            <ul class="entries">
              {listed.map((ask) => ask.conversation.id === id && <AskRow key={ask.id} ask={ask} />)}
            </ul>
          </section>
        );
      })}
      <Unlisted among={openAsks.value} />
      {conversations.size === 0 && <p class="empty">{t("Nothing is waiting.", "承認待ちはありません。")}</p>}
    </div>
  );
}

/** Every call of one conversation in full. An ask that arrives after it opens is not among them. */
export function Together({ conversation }: { conversation: string }): VNode {
  const card = useRef<HTMLElement>(null);
  const [listed] = useState(() => new Set(answerableTogether(conversation).map(({ id }) => id)));
  const inFlight = sending.value.filter(({ id }) => listed.has(id));
  const busy = inFlight.length > 0;
  const asks = busy ? inFlight : answerableTogether(conversation).filter(({ id }) => listed.has(id));
  const [end, seen] = useSeen();
  const settled = useSettled(card, [asks.length, online.value, busy, seen === false].join());
  const ready = settled && online.value && !busy;
  const hasHighRisk = asks.some(isHighRisk);
  const canAllow = !hasHighRisk && asks.every(({ offered }) => offered.includes("once"));
  const answer = (choice: "once" | "deny"): void => {
    void decide(asks, { choice }).then((done) => (done || doubted.value) && goHome());
  };

  return (
    <article class="card waiting" ref={card} aria-busy={busy}>
      <header class="heading">
        <div class="title">
          <h1>{t(`All ${asks.length} together`, `${asks.length}件まとめて`)}</h1>
          <a class="link" href={linkTo("queue")}>
            {t("Back", "戻る")}
          </a>
        </div>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll the calls. */}
      <section class="sheet" tabIndex={0} aria-label={t("What is asked", "確認の内容")}>
        {asks.map((ask, index) => (
          <div class="one-of" key={ask.id}>
            <p class="hint">
              {index + 1} / {asks.length}
            </p>
            <Call ask={ask} />
          </div>
        ))}
        {asks.length === 0 && (
          <p class="empty">{t("None of these still waits.", "どれも、もう待っていません。")}</p>
        )}
        <div class="end" ref={end} />
      </section>
      <footer class="dock">
        {canAllow && seen === false && <ReadOn end={end} />}
        {hasHighRisk && (
          <p class="hint">
            {t(
              "A high-risk call can be allowed only on its own card.",
              "高リスクの呼び出しは、そのカードでだけ許可できます。",
            )}
          </p>
        )}
        <Problem error={[...listed].map(refusalOf).find(Boolean)} />
        {asks.length > 0 && (
          <div class="buttons">
            <PressButton kind="deny" ready={ready} onPress={() => answer("deny")}>
              {t("Deny all", "すべてやめて")}
            </PressButton>
            {canAllow && (
              <PressButton kind="allow" ready={ready && seen === true} onPress={() => answer("once")}>
                {t("Allow all", "すべて許可")}
              </PressButton>
            )}
          </div>
        )}
      </footer>
    </article>
  );
}
