import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../language.js";
import type { ChatStatus, ShoninClient } from "../sdk.js";
import { Problem } from "../ui/parts.js";
import { RowKey, useShift } from "../ui/row-key.js";
import { useQuery } from "../ui/use-query.js";

/** The chat services that are on. They are set up on the bridge's host, so with none there is nothing to show. */
export function ChatSettings({ client }: { client: ShoninClient }): VNode | null {
  const { data: chats, error } = useQuery(() => client.call("reach.list", {}), ["chats"]);
  useShift(chats?.map(({ name, device, replies, lastError }) => [name, device?.id, replies, lastError]));
  if (!chats?.length && !error) return null;
  return (
    <section class="group" aria-labelledby="chats-heading">
      <h2 id="chats-heading">{t("Chat apps", "チャットアプリ")}</h2>
      <Problem error={error} />
      {chats?.map((chat) => (
        <Chat key={chat.name} client={client} chat={chat} />
      ))}
    </section>
  );
}

function Chat({ client, chat }: { client: ShoninClient; chat: ChatStatus }): VNode {
  const { name, device, replies, lastError } = chat;
  const [asking, setAsking] = useState<"off" | "replies" | null>(null);
  useShift(asking);
  const title = name === "telegram" ? "Telegram" : "ntfy";
  const setReplies = (on: boolean) => () => client.call("reach.replies", { on }).then(() => setAsking(null));
  const link = (label: string, next: typeof asking): VNode => (
    <button type="button" class="link" onClick={() => setAsking(next)}>
      {label}
    </button>
  );
  const cancel = link(t("Cancel", "戻る"), null);
  return (
    <>
      <div class="row device">
        <div class="grow">
          {title}
          <p class="hint">
            {asking === "off"
              ? t(
                  "It will get no more cards, and must be set up again.",
                  "カードは届かなくなり、再び使うには設定し直す必要があります。",
                )
              : abilityOf(chat)}
          </p>
        </div>
        {asking === "off" ? (
          <>
            <RowKey danger act={() => client.call("reach.off", { name })}>
              {t(`Turn ${title} off`, `${title} をオフにする`)}
            </RowKey>
            {cancel}
          </>
        ) : (
          link(t("Turn off", "オフにする"), "off")
        )}
        <Problem error={lastError} />
      </div>
      {name === "telegram" && device && (
        <div class="row device">
          <div class="grow">
            <span role="status">
              {replies
                ? t("Replies from Telegram are on", "Telegram からの返信はオン")
                : t("Replies from Telegram are off", "Telegram からの返信はオフ")}
            </span>
            <p class="hint">
              {t(
                "A reply continues a finished turn, or answers a question in your own words.",
                "返信で、完了したターンを続けたり、質問に自分の言葉で答えたりできます。",
              )}
            </p>
          </div>
          {replies && <RowKey act={setReplies(false)}>{t("Stop replies", "返信を止める")}</RowKey>}
          {!replies && asking !== "replies" && link(t("Turn on…", "オンにする…"), "replies")}
          {!replies && asking === "replies" && (
            <>
              <Problem
                error={t(
                  "A reply tells the agent what to do, and the starter set lets it write code and run it without asking. Together they let Telegram, and anybody who is signed in to your account, run any code on the agent's machine.",
                  "返信はエージェントへの指示になり、スターターセットは確認なしでのコードの作成と実行を許します。両方がオンだと、Telegram と、あなたのアカウントにログインしている人は誰でも、エージェントのマシンで任意のコードを実行できます。",
                )}
              />
              <RowKey danger act={setReplies(true)}>
                {t("Turn replies on", "返信をオンにする")}
              </RowKey>
              {cancel}
            </>
          )}
        </div>
      )}
    </>
  );
}

function abilityOf({ name, device }: ChatStatus): string {
  if (device) {
    return t(
      "It can deny, and allow once what is not high risk.",
      "拒否と、高リスクでない呼び出しの1回限りの許可ができます。",
    );
  }
  return name === "ntfy"
    ? t("It only alerts you.", "通知だけを行います。")
    : t("No chat is paired.", "ペアリング済みのチャットはありません。");
}
