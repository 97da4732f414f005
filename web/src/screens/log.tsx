import type { VNode } from "preact";
import { t } from "../language.js";
import type { Ask, Grant } from "../sdk.js";
import { client, gateways, openAsks } from "../state/bridge.js";
import { kept } from "../state/kept.js";
import { linkTo } from "../state/route.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useQuery } from "../ui/use-query.js";
import { AskRow } from "./ask-row.js";
import { noLongerAsks, Unreported } from "./grants.js";
import { MOST_OPEN_ROWS, Unlisted } from "./rows.js";

const PAGE = 30;
const GRANT_LINES = 3;

const view = kept("sessionStorage", "log", { search: "", pages: 1 });

/** The newest pages that match, newest first. */
async function readLog(text: string, pages: number): Promise<{ asks: Ask[]; hasMore: boolean }> {
  const asks: Ask[] = [];
  let before: number | undefined;
  for (let page = 0; page < pages; page++) {
    const read = await client.call("log.list", { text: text || undefined, before, limit: PAGE });
    asks.push(...read.asks.reverse());
    if (read.next === null) return { asks, hasMore: false };
    before = read.next;
  }
  return { asks, hasMore: true };
}

export function Log(): VNode {
  const { search, pages } = view.value;
  const text = search.trim();
  const log = useQuery(() => readLog(text, pages), ["closed", "result"], [text, pages]);
  const held = useQuery(() => client.call("grants.list", {}), ["grants", "gateway"]).data;
  const hermesHolds =
    held && (held.unreachable.length > 0 || held.grants.some(({ heldBy }) => heldBy === "source"));
  const open = openAsks.value.filter(
    ({ shown }) => !text || shown.toLowerCase().includes(text.toLowerCase()),
  );
  const rows = [...open.slice(0, MOST_OPEN_ROWS), ...(log.data?.asks ?? [])];

  return (
    <div class="screen">
      <header class="lead">
        <h1>{t("Log", "受信記録")}</h1>
        <input
          type="search"
          aria-label={t("Search the log", "受信記録を検索")}
          placeholder={t("Search the log", "受信記録を検索")}
          value={search}
          onInput={({ currentTarget }) => {
            view.value = { search: currentTarget.value, pages: 1 };
          }}
        />
      </header>
      {!text && <StandingGrants grants={held?.grants ?? []} />}
      {(hermesHolds || (text && gateways.value.length > 0)) && <Unreported />}
      <Problem error={log.error} />
      <Unlisted among={open} />
      <ul class="entries">
        {rows.map((ask) => (
          <AskRow key={ask.id} ask={ask} />
        ))}
      </ul>
      {log.data && rows.length === 0 && (
        <p class="empty">
          {text
            ? t("Nothing matches.", "一致する記録はありません。")
            : t("Nothing has been asked yet.", "記録はまだありません。")}
        </p>
      )}
      {log.data?.hasMore && (
        <button type="button" class="button" onClick={() => (view.value = { search, pages: pages + 1 })}>
          {t("Show older", "もっと前を見る")}
        </button>
      )}
    </div>
  );
}

function StandingGrants({ grants }: { grants: Grant[] }): VNode | null {
  const lines = [...new Set(grants.map(noLongerAsks).reverse())];
  if (lines.length === 0) return null;
  const rest = lines.length - GRANT_LINES;
  return (
    <a class="standing" href={linkTo("rules")}>
      <strong>{t("Granted", "承認後")}</strong>
      <span class="grow">
        {lines.slice(0, GRANT_LINES).map((line) => (
          <span class="clamped">
            <Marked text={line} />
          </span>
        ))}
        {rest > 0 && <span>{t(`and ${rest} more`, `ほか${rest}件`)}</span>}
      </span>
    </a>
  );
}
