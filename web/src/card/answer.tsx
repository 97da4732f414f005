// The buttons of an ask that waits.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../language.js";
import { type Ask, type Decision, limits } from "../sdk.js";
import { draftOf, useDraft } from "../state/drafts.js";
import { Lasting, lastingOffers } from "./lasting.js";
import { Legend, PressButton } from "./press-button.js";
import { isHighRisk } from "./risk.js";

export interface AnswerProps {
  ask: Ask;
  /** The card has been still for a moment, and a decision could be sent. */
  ready: boolean;
  /** Nothing else stands in the way of allowing: the end of the call has been in view, and there is no note. */
  seen: boolean;
  onDecide(decision: Decision): void;
}

/** The note that goes with a denial. It says what to do instead, so while it has text nothing may allow. */
export function noteOn({ id }: Ask): string {
  return draftOf(`note:${id}`).trim();
}

export function ApprovalButtons({ ask, ready, seen, onDecide }: AnswerProps): VNode {
  const [revealed, setRevealed] = useState(false);
  const [words, setWords] = useDraft(`note:${ask.id}`);
  const [opened, setOpened] = useState(false);
  const hasNote = opened || words !== "";
  const more = useRef<HTMLButtonElement>(null);
  const offers = lastingOffers(ask);
  const reveal = offers.length > 0 ? () => setRevealed(true) : undefined;
  const deny = (): void => onDecide({ choice: "deny", ...(words.trim() ? { text: words } : {}) });
  const choose = (decision: Decision): void => {
    setRevealed(false);
    onDecide(decision);
  };
  const close = (): void => {
    setRevealed(false);
    more.current?.focus();
  };

  return (
    <>
      {hasNote && (
        <Instead
          words={words}
          takesFocus={opened}
          onInput={(typed) => {
            setOpened(true);
            setWords(typed);
          }}
        />
      )}
      {words.trim() && (
        <p class="hint">
          {t("Allowing is off while there is a note.", "ひとことがある間は、許可できません。")}
        </p>
      )}
      <div class="asides" inert={revealed}>
        <button
          type="button"
          class="link"
          aria-expanded={hasNote}
          onClick={() => {
            setOpened(!hasNote);
            setWords("");
          }}
        >
          {!hasNote ? t("Deny with a note", "ひとこと添える") : t("Remove the note", "ひとことを消す")}
        </button>
        <HandBack ask={ask} ready={ready} onDecide={onDecide} />
        {reveal && !ask.canHandBack && !hasNote && (
          <span class="hint">{t("Hold Allow for more", "長押しで範囲を選ぶ")}</span>
        )}
      </div>
      <div class="buttons">
        {revealed && <Lasting offers={offers} ready={ready && seen} onChoose={choose} onClose={close} />}
        <PressButton kind="deny" ready={ready} onPress={deny}>
          <Legend en="Deny" ja="やめて" />
        </PressButton>
        {ask.offered.includes("once") && (
          <PressButton
            kind={isHighRisk(ask) ? "allow grave" : "allow"}
            ready={ready && seen && !revealed}
            onPress={() => onDecide({ choice: "once" })}
            onHold={reveal}
          >
            <Legend en="Allow" ja="許可" />
          </PressButton>
        )}
        {reveal && (
          <button
            type="button"
            class="more"
            ref={more}
            aria-haspopup="dialog"
            aria-expanded={revealed}
            aria-disabled={!(ready && seen)}
            onClick={() => ready && seen && reveal()}
          >
            {t("Lasting choices…", "範囲を選ぶ…")}
          </button>
        )}
      </div>
    </>
  );
}

interface InsteadProps {
  words: string;
  /** False for a draft that has come back: a keyboard that rose by itself would cover the call. */
  takesFocus: boolean;
  onInput(words: string): void;
}

function Instead({ words, takesFocus, onInput }: InsteadProps): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) box.current?.focus();
  }, []);
  return (
    <textarea
      ref={box}
      rows={2}
      maxLength={limits.textLength}
      aria-label={t("Note to send with the denial", "やめてに添えるひとこと")}
      placeholder={t("Do this instead…", "代わりにこうして…")}
      value={words}
      onInput={({ currentTarget }) => onInput(currentTarget.value)}
    />
  );
}

export function HandBack({ ask, ready, onDecide }: Omit<AnswerProps, "seen">): VNode | null {
  if (!ask.canHandBack) return null;
  return (
    <button
      type="button"
      class="link"
      aria-disabled={!ready}
      onClick={() => ready && onDecide({ choice: "hand_back" })}
    >
      {t("Answer at the agent", "エージェント側で答える")}
    </button>
  );
}
