// Chooses the one ask on screen.
import { computed } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Card } from "../card/card.js";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { client, gateways, online, openAsks, waiting } from "../state/bridge.js";
import { doubts, receipt, refusal, sending } from "../state/decisions.js";
import { go, goHome, linkTo, route } from "../state/route.js";
import { Figure, Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useQuery } from "../ui/use-query.js";
import { circumstancesOf, verdictOf } from "../wording.js";

const RECEIPT_MS = 6000;

/** The one being answered, or else the oldest that waits, or else one whose outcome is still open. */
export const frontAsk = computed<Ask | undefined>(
  () =>
    openAsks.value.find(({ id }) => sending.value.some((ask) => ask.id === id)) ??
    waiting.value[0] ??
    openAsks.value[0],
);

/** An ask that must be read again comes before all others, even if it has closed meanwhile. */
export const doubted = computed(() => Object.keys(doubts.value).find((id) => doubts.value[id] === "unread"));

export function Home(): VNode {
  const picked = route.value.name === "ask" ? route.value.value : doubted.value;
  const id = picked ?? frontAsk.value?.id;
  useLayoutEffect(
    () =>
      client.on("closed", (ask) => {
        if (ask.id === id || ask.id === receipt.peek()?.id) receipt.value = ask;
      }),
    [id],
  );
  return (
    <>
      {receipt.value && receipt.value.id !== id && (
        <Receipt ask={receipt.value} fleeting={id !== undefined} />
      )}
      {id ? <OneAsk key={id} id={id} /> : <Idle />}
    </>
  );
}

/** Open or closed. The queue holds an open one; a closed one is read from the bridge. */
function OneAsk({ id }: { id: string }): VNode {
  const open = openAsks.value.find((ask) => ask.id === id);
  const [last, setLast] = useState(open);
  const { data, error } = useQuery(async () => open ?? client.call("asks.get", { id }), ["closed"], [!open]);
  useLayoutEffect(() => {
    if (open) setLast(open);
  }, [open]);
  useLayoutEffect(() => {
    if (data?.settledAt) setLast(data);
  }, [data]);
  useLayoutEffect(() => client.on("closed", (ask) => ask.id === id && setLast(ask)), []);

  const ask = open ?? last;
  const showRead = (read: Ask): void => {
    setLast(read);
    go("ask", id);
  };
  if (ask) return <Card ask={ask} onRead={showRead} />;
  const dismiss = (): void => {
    if (doubts.value[id]) doubts.value = { ...doubts.value, [id]: "read" };
    goHome();
  };
  return (
    <div class="screen welcome">
      <h1>
        {error ? t("This ask cannot be shown", "この確認は表示できません") : t("Reading…", "読み込み中…")}
      </h1>
      <Problem error={error} />
      {error ? (
        <button type="button" class="button" onClick={dismiss}>
          {t("Close", "閉じる")}
        </button>
      ) : null}
    </div>
  );
}

/** It stays while nothing else waits, and when the person's own answer was not the one that counted. */
function Receipt({ ask, fleeting }: { ask: Ask; fleeting: boolean }): VNode {
  const lost = refusal.value?.ids.includes(ask.id) && refusal.value.error;
  useEffect(() => {
    if (!fleeting || lost || ask.ranAnyway) return;
    const timer = setTimeout(() => {
      receipt.value = null;
    }, RECEIPT_MS);
    return () => clearTimeout(timer);
  }, [ask, fleeting, lost]);
  return (
    <div class="receipt" role="status">
      <a href={linkTo("ask", ask.id)}>
        <strong class={ask.ranAnyway ? "unknown" : ask.state}>{verdictOf(ask)}</strong>{" "}
        <Marked text={circumstancesOf(ask)} />
        <span class="specifics">
          <Marked text={ask.card.specifics || ask.card.tool} />
        </span>
      </a>
      <Problem error={lost} />
    </div>
  );
}

function Idle(): VNode {
  const linked = gateways.value.filter((gateway) => gateway.linked);
  const names = linked.map(({ name }) => name).join(", ");
  return (
    <div class="screen welcome idle">
      <Figure />
      <h1>
        {online.value
          ? t("Nothing is waiting", "承認待ちはありません")
          : t("Not receiving", "受信していません")}
      </h1>
      <p class="hint">
        {!online.value ? (
          t("Asks will appear once the bridge answers.", "ブリッジにつながると、確認が表示されます。")
        ) : linked.length > 0 ? (
          <Marked text={t(`Listening to Hermes (${names}).`, `Hermes（${names}）を受信しています。`)} />
        ) : (
          t(
            "No Hermes gateway is linked. Other agents can still ask.",
            "Hermes は未接続です。ほかのエージェントの確認は届きます。",
          )
        )}
      </p>
      {linked.flatMap(({ problems }) => problems.map((problem) => <Problem error={problem} />))}
    </div>
  );
}
