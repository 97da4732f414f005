import type { VNode } from "preact";
import { t } from "../language.js";
import { type Activity, type Ask, limits } from "../sdk.js";
import { client, gateways, online, openAsks } from "../state/bridge.js";
import { kept } from "../state/kept.js";
import { linkTo } from "../state/route.js";
import { HoldTimer, Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useAction, useQuery } from "../ui/use-query.js";

const draft = kept("localStorage", "draft", "");
const chosenGateway = kept("localStorage", "gateway", "");

async function readChat(
  gateway: string | undefined,
): Promise<{ conversation: string; activity: Activity[] } | null> {
  if (!gateway) return null;
  const { conversation } = await client.call("chat.open", { gateway });
  return { conversation, activity: await client.call("conversation.activity", { conversation }) };
}

export function Chat(): VNode {
  const linked = gateways.value.filter((gateway) => gateway.linked);
  const gateway = (linked.find(({ id }) => id === chosenGateway.value) ?? linked[0])?.id;
  const { data, error } = useQuery(() => readChat(gateway), ["activity"], [gateway]);
  const action = useAction();
  const activity = data?.activity ?? [];
  const ask = openAsks.value.find(({ conversation }) => conversation.id === data?.conversation);
  // A stopped tool, like a reply, may report after its turn has ended.
  const lastBoundary = activity.findLast(({ kind }) => /^(said|tool_started|turn_)/.test(kind));
  const running = lastBoundary !== undefined && !lastBoundary.kind.startsWith("turn_");
  const canSend = online.value && gateway !== undefined && !ask && !action.busy && draft.value.trim() !== "";

  const send = (event: Event): void => {
    event.preventDefault();
    if (!canSend) return;
    const text = draft.value;
    action.run(async () => {
      await client.call("chat.send", { gateway, text });
      // Whatever was typed while it was being sent stays.
      if (draft.value.startsWith(text)) draft.value = draft.value.slice(text.length);
    });
  };

  return (
    <div class="chat">
      <h1 class="unseen">{t("Conversation", "会話")}</h1>
      {linked.length > 1 && (
        <select
          aria-label={t("Gateway", "ゲートウェイ")}
          value={gateway}
          onChange={({ currentTarget }) => {
            chosenGateway.value = currentTarget.value;
          }}
        >
          {linked.map(({ id, name }) => (
            <option value={id}>{name}</option>
          ))}
        </select>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it. */}
      <div class="transcript" role="log" tabIndex={0} aria-label={t("Conversation", "会話")}>
        <div class="lines">
          {activity.length === 0 && (
            <p class="empty">
              {gateway
                ? t(
                    "Tell Hermes what to do. What needs approval comes back as a card.",
                    "Hermes に頼みごとをどうぞ。許可が必要な操作はカードで届きます。",
                  )
                : t(
                    "A conversation needs a linked Hermes gateway.",
                    "会話には、接続中の Hermes ゲートウェイが必要です。",
                  )}
            </p>
          )}
          {activity.map((item) => (
            <Line key={item.seq} item={item} />
          ))}
        </div>
      </div>
      <form class="dock" onSubmit={send}>
        {data && (running || ask) && (
          <div class="turn">
            {ask ? <Suspended ask={ask} /> : <p class="working">{t("Working…", "作業中…")}</p>}
            <button
              type="button"
              class="button danger"
              onClick={() =>
                action.run(() => client.call("conversation.stop", { conversation: data.conversation }))
              }
            >
              {t("Stop", "停止")}
            </button>
          </div>
        )}
        <Problem error={action.error ?? error} />
        {ask && draft.value && (
          <p class="hint">{t("Your draft is kept meanwhile.", "下書きはそのまま残ります。")}</p>
        )}
        <div class="inline">
          <textarea
            rows={1}
            maxLength={limits.textLength}
            aria-label={t("Message", "メッセージ")}
            placeholder={t("Message", "メッセージ")}
            value={draft.value}
            onInput={({ currentTarget }) => {
              draft.value = currentTarget.value;
            }}
            onKeyDown={(event) => sendsTheDraft(event) && send(event)}
          />
          <button type="submit" class="button" aria-disabled={!canSend}>
            {t("Send", "送信")}
          </button>
        </div>
      </form>
    </div>
  );
}

function Suspended({ ask }: { ask: Ask }): VNode {
  return (
    <a class="suspended" href={linkTo("ask", ask.id)}>
      <strong>
        {ask.kind === "question" ? t("Awaiting your answer", "回答待ち") : t("Awaiting approval", "承認待ち")}
      </strong>
      <HoldTimer ask={ask} />
    </a>
  );
}

/** Enter sends where there is a keyboard, unless it confirms an input method's text (229, in Safari). */
function sendsTheDraft({ key, shiftKey, isComposing, keyCode }: KeyboardEvent): boolean {
  return (
    key === "Enter" && !shiftKey && !isComposing && keyCode !== 229 && matchMedia("(pointer: fine)").matches
  );
}

function Line({ item: { kind, tool, text } }: { item: Activity }): VNode | null {
  if (kind === "turn_ended") return null;
  const labels: Partial<Record<Activity["kind"], string>> = {
    tool_started: `▸ ${tool}`,
    tool_finished: t(`${tool} finished`, `${tool} 完了`),
    tool_failed: t(`${tool} did not succeed`, `${tool} 未完了`),
    turn_failed: t("The turn failed.", "ターンが失敗しました。"),
  };
  return (
    <p class={kind}>
      <Marked text={[labels[kind], text].filter(Boolean).join(" ")} />
    </p>
  );
}
