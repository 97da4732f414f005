import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { noteOn } from "../card/answer.js";
import { Call } from "../card/call.js";
import { ReadOn } from "../card/card.js";
import { useSeen, useSettled } from "../card/guards.js";
import { obstacleTo } from "../card/obstacle.js";
import { PressButton } from "../card/press-button.js";
import { isHighRisk, RiskBadge } from "../card/risk.js";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { openAsks, waiting } from "../state/bridge.js";
import { decide, isUnclear, refusalOf, sending } from "../state/decisions.js";
import { goHome, linkTo } from "../state/route.js";
import { useAsk } from "../state/use-ask.js";
import { HoldTimer, Problem } from "../ui/parts.js";
import { ResultBadge } from "../ui/result.js";
import { Marked, Prose } from "../ui/text.js";
import { TimeLeft } from "../ui/time-left.js";
import { agentOf, gistOf, toneOf, verdictOf } from "../wording.js";
import { MOST_OPEN_ROWS, Unlisted } from "./rows.js";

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
      <header class="lead">
        <h1>{t("The queue", "待っている確認")}</h1>
      </header>
      {[...conversations].map(([id, name]) => {
        const together = answerableTogether(id).length;
        return (
          <section class="group" key={id}>
            <header>
              <h2>
                <Prose text={name} />
              </h2>
              {together > 1 && (
                <a class="button" href={linkTo("all", id)}>
                  {t(`Answer all ${together}…`, `${together}件まとめて…`)}
                </a>
              )}
            </header>
            <ul class="entries">
              {listed.map((ask) => ask.conversation.id === id && <QueueRow key={ask.id} ask={ask} />)}
            </ul>
          </section>
        );
      })}
      <Unlisted among={openAsks.value} />
      {conversations.size === 0 && <p class="empty">{t("Nothing is waiting.", "承認待ちはありません。")}</p>}
    </div>
  );
}

/** It leads to the full card: nothing is decided from a row. */
function QueueRow({ ask }: { ask: Ask }): VNode {
  const hasCaution = Boolean(ask.cautions?.length);
  return (
    <li>
      <a class={`entry queued ${ask.state}`} href={linkTo("ask", ask.id)}>
        <span class="name">
          <Marked text={ask.kind === "question" ? t("Question", "質問") : ask.card.tool} />
          <RiskBadge ask={ask} />
        </span>
        <TimeLeft ask={ask} />
        <span class="gist">
          <Marked text={gistOf(ask)} />
        </span>
        <span class="status">
          <Marked text={[agentOf(ask), ask.session?.branch].filter(Boolean).join(" · ")} /> ·{" "}
          <HoldTimer ask={ask} />
          {ask.state !== "waiting" && <strong> · {verdictOf(ask)}</strong>}
          {hasCaution && <strong class="changed"> · {t("Has a warning", "注意あり")}</strong>}
        </span>
      </a>
    </li>
  );
}

/**
 * Every call of one conversation in full. An ask that arrives after it opens is not among them. It stays on the
 * screen unless one press has settled them all, and then says what became of each.
 */
export function Together({ conversation }: { conversation: string }): VNode {
  const card = useRef<HTMLElement>(null);
  const [listed] = useState(() => answerableTogether(conversation).map(({ id }) => id));
  const inFlight = sending.value.filter(({ id }) => listed.includes(id));
  const busy = inFlight.length > 0;
  const asks = busy ? inFlight : answerableTogether(conversation).filter(({ id }) => listed.includes(id));
  const gone = listed.filter((id) => !asks.some((ask) => ask.id === id));
  const [end, seen] = useSeen();
  const obstacle = asks.map(obstacleTo).find(Boolean);
  const cautions = asks.map((ask) => ask.cautions);
  const settled = useSettled(card, [cautions, asks.length, !obstacle, busy, seen === false].join());
  const ready = settled && !obstacle && !busy;
  const hasHighRisk = asks.some(isHighRisk);
  const hasNote = asks.some((ask) => noteOn(ask) !== "");
  const canAllow = !hasHighRisk && !hasNote && asks.every(({ offered }) => offered.includes("once"));
  const answer = (choice: "once" | "deny"): void => {
    void decide(asks, { choice }).then((done) => done && gone.length === 0 && goHome());
  };

  return (
    <article class={asks.length > 0 ? "card waiting" : "card"} ref={card} aria-busy={busy}>
      <header class="heading">
        <div class="title">
          <h1>
            {asks.length > 0
              ? t(`All ${asks.length} together`, `${asks.length}件まとめて`)
              : t("What became of each", "それぞれの結果")}
          </h1>
          <a class="link" href={linkTo("queue")}>
            {t("Back", "戻る")}
          </a>
        </div>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll the calls. */}
      <section class="sheet" tabIndex={0} aria-label={t("What is asked", "確認の内容")}>
        {gone.length > 0 && (
          <ul class="fates">
            {gone.map((id) => (
              <Fate key={id} id={id} />
            ))}
          </ul>
        )}
        {asks.map((ask, index) => (
          <div class="one-of" key={ask.id}>
            <p class="hint">
              {index + 1} / {asks.length}
            </p>
            <Problem error={refusalOf(ask.id)} />
            <Call ask={ask} />
          </div>
        ))}
        {listed.length === 0 && (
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
        {hasNote && (
          <p class="hint">
            {t(
              "One of these has a note, which only its own card sends.",
              "ひとことを書いた確認があります。ひとことは、そのカードからだけ送れます。",
            )}
          </p>
        )}
        {obstacle && <p class="hint obstacle">{obstacle}</p>}
        <Shortfall listed={listed} gone={gone.length} />
        <div class="buttons">
          {asks.length > 0 ? (
            <PressButton key="deny" kind="deny" ready={ready} onPress={() => answer("deny")}>
              {t("Deny all", "すべてやめて")}
            </PressButton>
          ) : (
            <PressButton key="close" kind="plain" ready={settled} onPress={goHome}>
              {t("Close", "閉じる")}
            </PressButton>
          )}
          {asks.length > 0 && canAllow && (
            <PressButton kind="allow" ready={ready && seen === true} onPress={() => answer("once")}>
              {t("Allow all", "すべて許可")}
            </PressButton>
          )}
        </div>
      </footer>
    </article>
  );
}

/** Beside the buttons, since the list that has the details may have scrolled away. */
function Shortfall({ listed, gone }: { listed: string[]; gone: number }): VNode | null {
  const failed = listed.filter((id) => refusalOf(id)).length;
  const all = listed.length;
  if (failed > 0) {
    const words = t(
      `Your answer did not count for ${failed} of the ${all}.`,
      `${all}件のうち${failed}件には、回答が反映されませんでした。`,
    );
    return <Problem error={words} />;
  }
  if (gone === 0 || gone === all) return null;
  return (
    <p class="hint">
      {t(
        `${gone} of the ${all} can no longer be answered here.`,
        `${all}件のうち${gone}件は、もうここでは回答できません。`,
      )}
    </p>
  );
}

/** One of the listed asks that no longer waits. */
function Fate({ id }: { id: string }): VNode | null {
  const { ask } = useAsk(id);
  if (!ask) return null;
  const unclear = isUnclear(ask);
  return (
    <li class="receipt">
      <a href={linkTo("ask", id)}>
        <strong class={unclear ? "unknown" : toneOf(ask)}>
          {unclear ? t("Outcome unknown", "結果不明") : verdictOf(ask)}
        </strong>{" "}
        <ResultBadge ask={ask} />
        <span class="what">
          <Marked text={gistOf(ask)} />
        </span>
      </a>
      <Problem error={refusalOf(id)} />
    </li>
  );
}
