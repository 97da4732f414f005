import type { RefObject, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import type { Ask, Decision } from "../sdk.js";
import { online } from "../state/bridge.js";
import { decide, doubts, isUnclear, refusalOf, reread, sending } from "../state/decisions.js";
import { goHome, route } from "../state/route.js";
import { markdownRenderer } from "../ui/markdown.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { toneOf } from "../wording.js";
import { type AnswerProps, ApprovalButtons, HandBack, noteOn } from "./answer.js";
import { Call } from "./call.js";
import { Aftermath, ClosedButtons } from "./closed.js";
import { ConfirmRisk } from "./confirm-risk.js";
import { useSeen, useSettled } from "./guards.js";
import { Heading, Origin } from "./heading.js";
import { obstacleTo } from "./obstacle.js";
import { Options } from "./options.js";
import { Legend, PressButton } from "./press-button.js";
import { isHighRisk } from "./risk.js";
import { SaveRule } from "./save-rule.js";

/** Give it the ask's id as its `key`: no focus, press or scroll may pass from one ask to the next. */
export function Card({ ask, onRead }: { ask: Ask; onRead(ask: Ask): void }): VNode {
  const card = useRef<HTMLElement>(null);
  const [end, seen] = useSeen();
  const unclear = isUnclear(ask);
  const busy = sending.value.some(({ id }) => id === ask.id);
  const obstacle = obstacleTo(ask);
  const hasNote = !ask.settledAt && noteOn(ask) !== "";
  const isRedrawn = ask.kind === "question" && markdownRenderer.value !== null;
  const settled = useSettled(
    card,
    [ask.state, ask.offered, ask.cautions, unclear, busy, !obstacle, isRedrawn, seen === false].join(),
  );
  /** The second step that is open: saving a rule, or confirming this decision on a high-risk call. */
  const [step, setStep] = useState<Decision | "rule" | null>(null);
  const send = (decision: Decision): void => {
    setStep(null);
    void decide([ask], decision).then((done) => done && route.value.value === ask.id && goHome());
  };
  const ready = settled && !obstacle && !busy;
  const answer: AnswerProps = {
    ask,
    ready,
    seen: seen === true && step === null && !hasNote,
    // `always` has had a second step of its own.
    onDecide: (decision) =>
      isHighRisk(ask) && /^(?:once|session|retry)$/.test(decision.choice)
        ? setStep(decision)
        : send(decision),
  };
  const isLive = ask.state === "waiting" && !unclear;
  const canAllow = !unclear && !hasNote && (ask.canRetry || (isLive && ask.offered.includes("once")));

  return (
    <article class={`card ${unclear ? "unknown" : toneOf(ask)}`} ref={card} aria-busy={busy}>
      <Heading ask={ask} unclear={unclear} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll a long call. */}
      <section class="sheet" tabIndex={0} aria-label={t("What is asked", "確認の内容")}>
        <Origin ask={ask} />
        {!unclear && <Aftermath ask={ask} />}
        <Call
          ask={ask}
          end={<div class="end" ref={end} />}
          options={isLive && ask.offered.includes("answer") && <Options {...answer} />}
          advice={isLive && <Advice {...answer} onOpen={() => setStep("rule")} />}
        />
      </section>
      <footer class="dock">
        {canAllow && step && (step !== "rule" || isLive) && (
          <div class="anchor">
            {step === "rule" ? (
              <SaveRule
                suggestions={ask.suggestedRules ?? []}
                ready={ready}
                onSaved={() => send({ choice: "once" })}
                onClose={() => setStep(null)}
              />
            ) : (
              <ConfirmRisk
                ask={ask}
                ready={ready}
                onConfirm={() => send(step)}
                onClose={() => setStep(null)}
              />
            )}
          </div>
        )}
        {canAllow && !busy && seen === false && <ReadOn end={end} />}
        {(unclear || doubts.value[ask.id]) && <Doubt unclear={unclear} />}
        <Problem error={refusalOf(ask.id)} />
        {obstacle && (ask.canRetry || (!ask.settledAt && ask.offered.length > 0)) && (
          <p class="hint obstacle">{obstacle}</p>
        )}
        {unclear ? (
          <div class="buttons">
            <PressButton
              kind="main"
              ready={online.value}
              onPress={() => void reread(ask.id).then((read) => read && onRead(read))}
            >
              {t("Re-read", "読み直す")}
            </PressButton>
          </div>
        ) : (
          <Buttons {...answer} busy={busy} />
        )}
      </footer>
    </article>
  );
}

function Advice({ ask, ready, seen, onOpen }: AnswerProps & { onOpen(): void }): VNode {
  const [best] = ask.suggestedRules ?? [];
  return (
    <>
      {ask.whyAsked && (
        <p class="hint why">
          <Marked text={inLanguage(ask.whyAsked)} />
        </p>
      )}
      {best && (
        <button
          type="button"
          class="suggestion"
          aria-haspopup="dialog"
          aria-disabled={!(ready && seen)}
          onClick={() => ready && seen && onOpen()}
        >
          {t("Make a rule…", "ルールにする…")}
          <span class="hint">
            <Marked text={inLanguage(best.reach)} />
          </span>
        </button>
      )}
    </>
  );
}

function Doubt({ unclear }: { unclear: boolean }): VNode {
  return (
    <p class="problem doubt" role="alert">
      {t(
        "No clear reply came, so the action may have run. ",
        "応答を確認できず、実行された可能性があります。",
      )}
      {unclear
        ? t("Read it again before you decide.", "決める前に読み直してください。")
        : t("This is how it stands now.", "これは読み直した結果です。")}
    </p>
  );
}

/** The foot of the sheet, which this button covers. The next page starts with it. */
const COVERED_PX = 80;

/** It is apart from 許可, so that tapping through a long call cannot end in an allow. */
export function ReadOn({ end }: { end: RefObject<HTMLElement | null> }): VNode {
  const turnPage = (): void => {
    const sheet = end.current?.closest(".sheet");
    sheet?.scrollBy({ top: Math.max(sheet.clientHeight - COVERED_PX, sheet.clientHeight / 2) });
  };
  return (
    <button type="button" class="read-on" onClick={turnPage}>
      ↓ {t("Read to the end to allow", "最後まで読むと許可できます")}
    </button>
  );
}

function Buttons({ busy, ...answer }: AnswerProps & { busy: boolean }): VNode {
  const { ask, ready, onDecide } = answer;
  if (ask.settledAt) return <ClosedButtons {...answer} />;
  if (ask.offered.length === 0) {
    return (
      <p class="note">
        <Marked
          text={t(
            `Answer this in ${ask.conversation.name}. It cannot be answered here.`,
            `${ask.conversation.name} で回答してください。ここからは回答できません。`,
          )}
        />
        <HandBack {...answer} />
      </p>
    );
  }
  const relaying = busy || ask.state === "relaying";
  const live = { ...answer, ready: ready && !relaying };
  return (
    <>
      {relaying && (
        <p class="read-on" role="status">
          {ask.state === "relaying"
            ? t("Waiting for the agent to confirm…", "エージェントの確認を待っています…")
            : t("Sending…", "送信しています…")}
        </p>
      )}
      {ask.holder === "supervisor" && (
        <p class="hint">
          {t(
            "A reviewing agent has this. You can answer first.",
            "審査エージェントが確認中です。先に答えることもできます。",
          )}
        </p>
      )}
      {ask.kind === "approval" ? (
        <ApprovalButtons {...live} />
      ) : (
        <>
          {ask.canHandBack && (
            <div class="asides">
              <HandBack {...live} />
            </div>
          )}
          <div class="buttons">
            <PressButton kind="deny" ready={live.ready} onPress={() => onDecide({ choice: "deny" })}>
              <Legend en="Decline" ja="やめて" />
            </PressButton>
          </div>
        </>
      )}
    </>
  );
}
