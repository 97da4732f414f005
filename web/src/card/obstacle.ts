import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { gateways, online } from "../state/bridge.js";

/** Why no decision on this ask could arrive now. While there is a reason, its buttons are off. */
export function obstacleTo({ source, confirmation, apartFromGateway, settledAt }: Ask): string | undefined {
  if (!online.value) {
    return t("The buttons are off until the bridge answers.", "ブリッジにつながるまで、ボタンは使えません。");
  }
  const gateway = gateways.value.find(({ id }) => id === source.id);
  // A bridge that has restarted lists no gateway that is still away.
  const isDown = gateway ? !gateway.linked : source.agent === "hermes" && confirmation === "applied";
  if (!isDown || (apartFromGateway && !settledAt)) return undefined;
  return t(
    "The buttons are off, because the Hermes gateway that asked is not connected.",
    "確認元の Hermes ゲートウェイが接続していないため、ボタンは使えません。",
  );
}
