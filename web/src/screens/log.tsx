import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { client, openAsks } from "../state/bridge.js";
import { linkTo } from "../state/route.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useQuery } from "../ui/use-query.js";
import { noLongerAsks } from "./grants.js";
import { AskRow, MOST_OPEN_ROWS, Unlisted } from "./rows.js";

const PAGE = 30;
const GRANT_LINES = 3;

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
  const [search, setSearch] = useState("");
  const [pages, setPages] = useState(1);
  const text = search.trim();
  const log = useQuery(() => readLog(text, pages), ["closed"], [text, pages]);
  const open = openAsks.value.filter(
    ({ shown }) => !text || shown.toLowerCase().includes(text.toLowerCase()),
  );
  const rows = [...open.slice(0, MOST_OPEN_ROWS), ...(log.data?.asks ?? [])];

  return (
    <div class="screen">
      <h1 class="unseen">{t("Log", "受信記録")}</h1>
      <input
        type="search"
        aria-label={t("Search the log", "受信記録を検索")}
        placeholder={t("Search the log", "受信記録を検索")}
        value={search}
        onInput={({ currentTarget }) => {
          setSearch(currentTarget.value);
          setPages(1);
        }}
      />
      {!text && <StandingGrants />}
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
        <button type="button" class="button" onClick={() => setPages(pages + 1)}>
          {t("Show older", "もっと前を見る")}
        </button>
      )}
    </div>
  );
}

function StandingGrants(): VNode | null {
  const { data } = useQuery(() => client.call("grants.list", {}), ["grants", "gateway"]);
  const lines = [...new Set(data?.grants.map(noLongerAsks).reverse())];
  if (lines.length === 0) return null;
  const rest = lines.length - GRANT_LINES;
  return (
    <a class="standing" href={linkTo("grants")}>
      <strong>{t("Granted", "承認後")}</strong>
      <span class="grow">
        {lines.slice(0, GRANT_LINES).map((line) => (
          <span>
            <Marked text={line} />
          </span>
        ))}
        {rest > 0 && <span>{t(`and ${rest} more`, `ほか${rest}件`)}</span>}
      </span>
    </a>
  );
}
