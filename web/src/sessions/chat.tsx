// This device's own chat with Hermes. It is a session like any other, but for the fact that it can be begun here.
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../language.js";
import { client, gateways, me, online } from "../state/bridge.js";
import { kept } from "../state/kept.js";
import { useSessions } from "./live.js";
import { Conversation } from "./session.js";

const NO_GATEWAY = {
  en: "A chat needs a linked Hermes gateway, and none is linked now.",
  ja: "会話には Hermes ゲートウェイが必要ですが、いまは接続されていません。",
};

const chosenGateway = kept("localStorage", "gateway", "");
/** Only a linked gateway tells a chat's id, and its history must open without one. */
const lastChat = kept<{ device?: string; gateway?: string; id?: string }>("localStorage", "chat", {});

export function Chat(): VNode {
  const linked = gateways.value.filter((each) => each.linked);
  const gateway = (linked.find(({ id }) => id === chosenGateway.value) ?? linked[0])?.id;
  const device = me.value?.id;
  useEffect(() => {
    if (!gateway || !online.value) return;
    // Sending says why, if the gateway has gone meanwhile.
    client.call("chat.open", { gateway }).then(
      ({ conversation }) => (lastChat.value = { device, gateway, id: conversation }),
      () => {},
    );
  }, [gateway, online.value]);
  const last = lastChat.value;
  const id = last.device === device && (!gateway || last.gateway === gateway) ? last.id : undefined;
  const { sessions } = useSessions();
  return (
    <Conversation
      id={id}
      title={t("Chat with Hermes", "Hermes と会話")}
      session={sessions?.find((each) => each.id === id)}
      whenEmpty={t(
        "Tell Hermes what to do. What needs approval comes back as a card.",
        "Hermes に頼みごとをどうぞ。許可が必要な操作はカードで届きます。",
      )}
      replying={{
        key: "chat",
        ability: gateway ? { can: true } : { can: false, note: NO_GATEWAY },
        send: (text) => client.call("chat.send", { gateway, text }),
      }}
    >
      {linked.length > 1 && (
        <select
          aria-label={t("Gateway", "ゲートウェイ")}
          value={gateway}
          onChange={({ currentTarget }) => (chosenGateway.value = currentTarget.value)}
        >
          {linked.map(({ id, name }) => (
            <option value={id}>{name}</option>
          ))}
        </select>
      )}
    </Conversation>
  );
}
