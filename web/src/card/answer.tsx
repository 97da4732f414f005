// The buttons of an ask that waits.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../language.js";
import { type Ask, type Decision, limits } from "../sdk.js";
import { Marked } from "../ui/text.js";
import { Lasting, lastingOffers } from "./lasting.js";
import { Legend, PressButton } from "./press-button.js";
import { isHighRisk } from "./risk.js";

export interface AnswerProps {
  ask: Ask;
  /** The card has been still for a moment, and a decision could be sent. */
  ready: boolean;
  /** The end of the call has been in view. */
  seen: boolean;
  onDecide(decision: Decision): void;
}

export function ApprovalButtons({ ask, ready, seen, onDecide }: AnswerProps): VNode {
  const [revealed, setRevealed] = useState(false);
  const [words, setWords] = useState<string | null>(null);
  const more = useRef<HTMLButtonElement>(null);
  const offers = lastingOffers(ask);
  const reveal = offers.length > 0 ? () => setRevealed(true) : undefined;
  const deny = (): void => onDecide({ choice: "deny", ...(words?.trim() ? { text: words } : {}) });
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
      {words !== null && <Instead words={words} onInput={setWords} />}
      <div class="asides" inert={revealed}>
        <button
          type="button"
          class="link"
          aria-expanded={words !== null}
          onClick={() => setWords(words === null ? "" : null)}
        >
          {words === null ? t("Deny with a note", "ひとこと添える") : t("Remove the note", "ひとことを消す")}
        </button>
        <HandBack ask={ask} ready={ready} onDecide={onDecide} />
        {reveal && !ask.canHandBack && (
          <span class="hint">{t("Hold Allow for more", "長押しで範囲を選ぶ")}</span>
        )}
      </div>
      <div class="buttons">
        {revealed && <Lasting offers={offers} ready={ready} onChoose={choose} onClose={close} />}
        <PressButton kind="deny" ready={ready} onPress={deny}>
          <Legend en="Deny" ja="やめて" />
        </PressButton>
        {ask.offered.includes("once") && (
          <PressButton
            kind={isHighRisk(ask) ? "allow grave" : "allow"}
            // A note says what to do instead, so while there is one the button beside it must not allow.
            ready={ready && seen && !revealed && !words?.trim()}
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

function Instead({ words, onInput }: { words: string; onInput(words: string): void }): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    box.current?.focus();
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

/** A question's options and its box for other answers. They scroll with the card, since they may be many. */
export function Options({ ask, ready, onDecide }: Omit<AnswerProps, "seen">): VNode {
  const [text, setText] = useState("");
  const canSend = ready && text.trim() !== "";
  return (
    <div class="options">
      {ask.card.options.map((label, option) => (
        <PressButton
          kind="choice"
          ready={ready}
          onPress={() => onDecide({ choice: "answer", text: label, option })}
        >
          <Marked text={label} />
        </PressButton>
      ))}
      {ask.card.freeText && (
        <form
          class="inline"
          onSubmit={(event) => {
            event.preventDefault();
            if (canSend) onDecide({ choice: "answer", text, option: null });
          }}
        >
          <input
            aria-label={t("Your answer", "回答")}
            placeholder={t("In your own words", "自分の言葉で答える")}
            maxLength={limits.textLength}
            value={text}
            onInput={({ currentTarget }) => setText(currentTarget.value)}
          />
          <button type="submit" class="button" aria-disabled={!canSend}>
            {t("Answer", "答える")}
          </button>
        </form>
      )}
    </div>
  );
}
