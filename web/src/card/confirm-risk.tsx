import type { VNode } from "preact";
import { inLanguage, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { Marked } from "../ui/text.js";
import { Panel } from "./panel.js";
import { PressButton } from "./press-button.js";

interface ConfirmProps {
  ask: Ask;
  ready: boolean;
  onConfirm(): void;
  onClose(): void;
}

/** The second step that every way of allowing a high-risk call goes through. */
export function ConfirmRisk({ ask: { card }, ready, onConfirm, onClose }: ConfirmProps): VNode {
  return (
    <Panel title={t("This is high risk. Allow it?", "高リスクの操作です。許可しますか？")} onClose={onClose}>
      {(settled) => (
        <div class="confirm grave">
          <p>
            <Marked text={inLanguage(card.summary)} />
            <span class="hint">{card.risk?.reasons.map(inLanguage).join(" ")}</span>
          </p>
          <PressButton kind="allow-risk" ready={ready && settled} onPress={onConfirm}>
            {t("Allow despite the risk", "リスクを承知で許可する")}
          </PressButton>
        </div>
      )}
    </Panel>
  );
}
