// What a card adds once its ask has closed.
import type { VNode } from "preact";
import { t } from "../language.js";
import { type Ask, picksIn } from "../sdk.js";
import { waiting } from "../state/bridge.js";
import { goHome } from "../state/route.js";
import { ResultBlock } from "../ui/result.js";
import { Prose } from "../ui/text.js";
import type { AnswerProps } from "./answer.js";
import { PressButton } from "./press-button.js";

/** The words that went with the decision, and the call's result. */
export function Aftermath({ ask }: { ask: Ask }): VNode {
  const picks = ask.state === "answered" && ask.card.multiple && picksIn(ask.text ?? "", ask.card.options);
  return (
    <>
      {ask.text && (
        <blockquote>
          <Prose text={picks ? picks.join(", ") : ask.text} />
        </blockquote>
      )}
      <ResultBlock ask={ask} />
    </>
  );
}

export function ClosedButtons({ ask, ready, seen, onDecide }: AnswerProps): VNode {
  const hint = aboutRetry(ask);
  return (
    <>
      {hint && <p class="hint">{hint}</p>}
      <div class="buttons">
        <PressButton kind="plain" ready onPress={goHome}>
          {waiting.value.length > 0 ? t("Next ask", "次へ") : t("Close", "閉じる")}
        </PressButton>
        {ask.canRetry && (
          <PressButton kind="allow" ready={ready && seen} onPress={() => onDecide({ choice: "retry" })}>
            {t("Allow & retry", "許可して再試行")}
          </PressButton>
        )}
      </div>
    </>
  );
}

/** For an ask that nobody answered: what a retry does, or why there is none. */
function aboutRetry(ask: Ask): string | undefined {
  if (ask.canRetry) {
    return t(
      "This allows exactly this call, once, and asks the agent to make it again.",
      "この呼び出しだけを1回許可し、エージェントにやり直しを頼みます。",
    );
  }
  if (ask.state !== "expired" && ask.state !== "blocked") return undefined;
  const [en, ja] = whyNoRetry(ask);
  return t(`It cannot be retried, because ${en}.`, `${ja}ため、再試行できません。`);
}

function whyNoRetry({ retriedBy, movedOn, kind, cause, card, source }: Ask): [en: string, ja: string] {
  if (retriedBy) return ["it has been retried once", "すでに1回再試行した"];
  if (movedOn) return ["its conversation has moved on", "会話が先に進んだ"];
  if (kind === "question")
    return ["only the agent can ask its question again", "質問し直せるのはエージェントだけの"];
  if (cause === "refused_outright") return ["the agent would refuse it again", "エージェントが再び拒否する"];
  if (card.denyOnly) return ["it is not shown in full", "全体を表示できない"];
  if (source.agent !== "hermes") {
    return ["only Hermes can be asked to repeat a call", "呼び出しのやり直しを頼めるのは Hermes だけの"];
  }
  if (card.warnings.includes("touches_shonin")) return ["it touches Shōnin itself", "Shōnin 自身に触れる"];
  return [
    "Hermes repeats only its main agent's own tool calls, in a chat that was started from Shōnin",
    "Hermes がやり直せるのは、Shōnin から始めた会話でメインのエージェントが行うツール呼び出しだけの",
  ];
}
