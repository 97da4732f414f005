// A question's options and its box for other answers. They scroll with the card, since they may be many.
import type { VNode } from "preact";
import { t } from "../language.js";
import { limits, picksText } from "../sdk.js";
import { useDraft } from "../state/drafts.js";
import { Prose } from "../ui/text.js";
import type { AnswerProps } from "./answer.js";
import { PressButton } from "./press-button.js";

type OptionsProps = Omit<AnswerProps, "seen">;

export function Options(props: OptionsProps): VNode {
  const { ask, ready, onDecide } = props;
  return (
    <div class="options">
      {ask.card.multiple ? (
        <Several {...props} />
      ) : (
        ask.card.options.map((label, option) => (
          <PressButton
            kind="choice"
            ready={ready}
            onPress={() => onDecide({ choice: "answer", text: label, option })}
          >
            <Prose text={label} />
          </PressButton>
        ))
      )}
      {ask.card.freeText && <OwnWords {...props} />}
    </div>
  );
}

function Several({ ask, ready, onDecide }: OptionsProps): VNode {
  const [draft, setDraft] = useDraft(`picks:${ask.id}`);
  const { options } = ask.card;
  const picks = draft ? draft.split(",").map(Number) : [];
  const toggle = (toggled: number): void =>
    setDraft([...options.keys()].filter((index) => picks.includes(index) !== (index === toggled)).join());
  const send = (): void =>
    onDecide(
      picks.length > 1
        ? { choice: "answer", text: picksText(picks), option: null }
        : { choice: "answer", text: options[picks[0] as number], option: picks[0] },
    );
  return (
    <>
      {options.map((label, index) => (
        <label class="pick">
          <input type="checkbox" checked={picks.includes(index)} onChange={() => toggle(index)} />
          <span class="grow">
            <Prose text={label} />
          </span>
          <span class="hint" aria-hidden="true">
            {index + 1}
          </span>
        </label>
      ))}
      <PressButton kind="main" ready={ready && picks.length > 0} onPress={send}>
        {picks.length > 0
          ? t(`Send ${picks.length} picked`, `選んだ${picks.length}件を送る`)
          : t("Pick one or more", "1つ以上選んでください")}
      </PressButton>
    </>
  );
}

function OwnWords({ ask, ready, onDecide }: OptionsProps): VNode {
  const [text, setText] = useDraft(`answer:${ask.id}`);
  const canSend = ready && text.trim() !== "";
  return (
    <>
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
      {ask.card.multiple && (
        <p class="hint">
          {t(
            "A list of numbers, such as 1, 2, picks those options.",
            "「1, 2」のように番号を並べると、その選択肢を選びます。",
          )}
        </p>
      )}
    </>
  );
}
