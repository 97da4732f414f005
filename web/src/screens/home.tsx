// Chooses the one ask on screen.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Card } from "../card/card.js";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { client, gateways, now, online, openAsks } from "../state/bridge.js";
import { doubted, doubts, frontAsk, receipt, refusalOf, surprise } from "../state/decisions.js";
import { go, goHome, linkTo, route } from "../state/route.js";
import { Figure, Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useQuery } from "../ui/use-query.js";
import { circumstancesOf, verdictOf } from "../wording.js";

/** An outcome older than this is no longer news beside another card. */
const NEWS_MS = 6000;

export function Home(): VNode {
  const picked = route.value.name === "ask" ? route.value.value : doubted.value;
  const id = picked ?? frontAsk.value?.id;
  useLayoutEffect(
    () =>
      client.on("closed", (ask) => {
        if (ask.id === id) receipt.value = ask;
      }),
    [id],
  );
  const last = receipt.value;
  // Settled once for each card: a receipt that left by itself would move the card under a finger.
  const isNews = useMemo(() => now.peek() - Date.parse(last?.settledAt ?? "") < NEWS_MS, [id, last]);
  return (
    <>
      <div role="status">
        {last && last.id !== id && (!id || isNews || surprise.value) && (
          <Receipt ask={last} brief={Boolean(id)} />
        )}
      </div>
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

function Receipt({ ask, brief }: { ask: Ask; brief: boolean }): VNode {
  return (
    <div class={brief ? "receipt brief" : "receipt"}>
      <a href={linkTo("ask", ask.id)}>
        {brief && t("Last ask: ", "ひとつ前: ")}
        <strong class={ask.ranAnyway ? "unknown" : ask.state}>{verdictOf(ask)}</strong>{" "}
        <Marked text={circumstancesOf(ask)} />
        {!brief && (
          <span class="specifics">
            <Marked text={`${ask.card.tool} ${ask.card.specifics}`} />
          </span>
        )}
      </a>
      <Problem error={refusalOf(ask.id)} />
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
            "No Hermes gateway is linked. Hermes's terminal and other agents can still ask.",
            "Hermes ゲートウェイは未接続です。Hermes のターミナルやほかのエージェントの確認は届きます。",
          )
        )}
      </p>
      {linked.flatMap(({ problems }) => problems.map((problem) => <Problem error={problem} />))}
    </div>
  );
}
