// Chooses the one ask on screen.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { Card } from "../card/card.js";
import { moment, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { gateways, now, online } from "../state/bridge.js";
import { doubted, doubts, frontAsk, receipt, refusalOf, surprise, watch } from "../state/decisions.js";
import { go, goHome, linkTo, route } from "../state/route.js";
import { useAsk } from "../state/use-ask.js";
import { Figure, Problem } from "../ui/parts.js";
import { ResultBadge, ResultBlock } from "../ui/result.js";
import { Marked } from "../ui/text.js";
import { circumstancesOf, gistOf, toneOf, verdictOf } from "../wording.js";

/** An outcome older than this is no longer news beside another card. */
const NEWS_MS = 6000;

export function Home(): VNode {
  const picked = route.value.name === "ask" ? route.value.value : doubted.value;
  const id = picked ?? frontAsk.value?.id;
  const last = receipt.value;
  // Settled once for each card: a receipt that left by itself would move the card under a finger.
  const isNews = useMemo(() => now.peek() - Date.parse(last?.settledAt ?? "") < NEWS_MS, [id, last?.id]);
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

function OneAsk({ id }: { id: string }): VNode {
  const { ask, error, show } = useAsk(id);
  const isOpen = ask?.settledAt === null;
  useLayoutEffect(() => (isOpen ? watch(id) : undefined), [isOpen]);
  const showRead = (read: Ask): void => {
    show(read);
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

/** Beside another card it is one line, whatever it comes to say, so that the card never moves. */
function Receipt({ ask, brief }: { ask: Ask; brief: boolean }): VNode {
  const circumstances = [circumstancesOf(ask), moment(ask.settledAt ?? "")].filter(Boolean).join(" · ");
  return (
    <div class={brief ? "receipt brief" : "receipt"}>
      <a href={linkTo("ask", ask.id)}>
        {brief && t("Last ask: ", "ひとつ前: ")}
        <strong class={toneOf(ask)}>{verdictOf(ask)}</strong> {brief && <ResultBadge ask={ask} />}{" "}
        {!brief && <Marked text={circumstances} />}
        <span class="what">
          <Marked text={gistOf(ask)} />
        </span>
        {brief && <Marked text={` · ${circumstances}`} />}
      </a>
      {!brief && <ResultBlock ask={ask} />}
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
          t("Your agents' asks will appear here.", "エージェントからの確認はここに届きます。")
        )}
      </p>
      {linked.flatMap(({ problems }) => problems.map((problem) => <Problem error={problem} />))}
    </div>
  );
}
