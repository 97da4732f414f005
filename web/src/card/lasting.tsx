// What a hold on 許可 reveals: the grants that outlast this call, narrowest first, each with its reach.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import type { Ask, Bilingual, Decision } from "../sdk.js";
import { Marked } from "../ui/text.js";
import { Panel } from "./panel.js";
import { PressButton } from "./press-button.js";

interface Offer {
  name: string;
  reach: Bilingual;
  decision: Decision;
}

export function lastingOffers({ offered, reach, confirmation }: Ask): Offer[] {
  // For a source that holds no grants itself, `session` is this same call in this conversation.
  const sameCall = confirmation === "delivered" && reach.session ? undefined : reach.conversation;
  const offer = (name: string, words: Bilingual | undefined, decision: Decision): Offer[] =>
    words && offered.some((choice) => choice === decision.choice) ? [{ name, reach: words, decision }] : [];
  return [
    ...offer(t("This call, in this conversation", "同じ呼び出しを、この会話で"), sameCall, {
      choice: "once",
      grant: { scope: "conversation" },
    }),
    ...offer(t("This call, for 1 hour", "同じ呼び出しを、1時間"), reach.time, {
      choice: "once",
      grant: { scope: "time", seconds: 3600 },
    }),
    ...offer(t("This session", "交信中"), reach.session, { choice: "session" }),
    ...offer(t("Always", "ずっと"), reach.always, { choice: "always" }),
  ];
}

interface LastingProps {
  offers: Offer[];
  ready: boolean;
  onChoose(decision: Decision): void;
  onClose(): void;
}

export function Lasting({ offers, ready, onChoose, onClose }: LastingProps): VNode {
  const [confirming, setConfirming] = useState<Offer | null>(null);
  const title = confirming
    ? t("Stop asking for good?", "今後ずっと、きかずに実行しますか？")
    : t("Allow, and stop asking", "許可して、次からきかない");
  return (
    <Panel
      title={title}
      stage={String(confirming !== null)}
      onClose={confirming ? () => setConfirming(null) : onClose}
    >
      {(settled) =>
        confirming ? (
          <div key="confirm" class="confirm">
            <p>
              <span class="hint">{t("This will run without asking:", "確認なしで実行される範囲")}</span>
              <Marked text={inLanguage(confirming.reach)} />
            </p>
            <PressButton
              kind="allow-always"
              ready={ready && settled}
              onPress={() => onChoose(confirming.decision)}
            >
              {t("Allow always", "ずっと許可する")}
            </PressButton>
          </div>
        ) : (
          offers.map((offer, index) => (
            <PressButton
              key={index}
              kind="choice"
              ready={ready && settled}
              onPress={() =>
                offer.decision.choice === "always" ? setConfirming(offer) : onChoose(offer.decision)
              }
            >
              {offer.name}
              <span class="hint">
                <Marked text={inLanguage(offer.reach)} />
              </span>
            </PressButton>
          ))
        )
      }
    </Panel>
  );
}
