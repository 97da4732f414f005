// What was said and done in a session, with its closed asks and their results in their places.
import type { VNode } from "preact";
import { t } from "../language.js";
import type { Activity, Ask } from "../sdk.js";
import { online } from "../state/bridge.js";
import { linkTo } from "../state/route.js";
import { Markdown } from "../ui/markdown.js";
import { Problem } from "../ui/parts.js";
import { ResultBlock } from "../ui/result.js";
import { Marked, Prose } from "../ui/text.js";
import { useAction } from "../ui/use-query.js";
import { circumstancesOf, gistOf, toneOf, verdictOf } from "../wording.js";
import type { History } from "./live.js";

interface TranscriptProps {
  history: History;
  isPlain: boolean;
  /** It stands in for a history that the bridge no longer has. */
  lastMessage?: string | null;
  whenEmpty: string;
}

export function Transcript({ history, isPlain, lastMessage, whenEmpty }: TranscriptProps): VNode {
  const { items, readOlder, error } = history;
  const older = useAction();
  const hasLines = items?.some((item) => "at" in item);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <div class="transcript" role="log" tabIndex={0} aria-label={t("History", "履歴")}>
      <div class="lines">
        {readOlder && (
          <button
            type="button"
            class="button"
            disabled={older.busy || !online.value}
            onClick={() => older.run(readOlder)}
          >
            {t("Show older", "もっと前を見る")}
          </button>
        )}
        <Problem error={older.error ?? error} />
        {items?.map((item) =>
          "at" in item ? (
            <Line key={item.seq} line={item} isPlain={isPlain} />
          ) : (
            <ClosedAsk key={item.id} ask={item} />
          ),
        )}
        {items && !hasLines && lastMessage && <Reply text={lastMessage} isPlain={isPlain} />}
        {!items?.length && !lastMessage && <p class="empty">{whenEmpty}</p>}
      </div>
    </div>
  );
}

function Reply({ text, isPlain }: { text: string; isPlain: boolean }): VNode {
  return (
    <div class="reply">
      {isPlain ? (
        <pre class="as-sent">
          <Marked text={text} />
        </pre>
      ) : (
        <Markdown text={text} />
      )}
    </div>
  );
}

function Line({ line: { kind, tool, text }, isPlain }: { line: Activity; isPlain: boolean }): VNode | null {
  if (kind === "reply") return <Reply text={text} isPlain={isPlain} />;
  if (kind === "turn_ended" || (kind === "tool_finished" && !text)) return null;
  const labels: Partial<Record<Activity["kind"], string>> = {
    tool_started: `▸ ${tool}`,
    tool_finished: t(`${tool} finished`, `${tool} 完了`),
    tool_failed: t(`${tool} did not succeed`, `${tool} 未完了`),
    turn_failed: t("The turn failed.", "ターンが失敗しました。"),
  };
  const whole = [labels[kind], text].filter(Boolean).join(" ");
  return <p class={kind}>{kind === "said" && !isPlain ? <Prose text={whole} /> : <Marked text={whole} />}</p>;
}

function ClosedAsk({ ask }: { ask: Ask }): VNode {
  return (
    <div class="closed-ask">
      <a class={`entry ${toneOf(ask)}`} href={linkTo("ask", ask.id)}>
        <span class="gist clamped">
          <Marked text={gistOf(ask)} />
        </span>
        <span class="status">
          <strong>{verdictOf(ask)}</strong> <Marked text={circumstancesOf(ask)} />
        </span>
      </a>
      <ResultBlock ask={ask} />
    </div>
  );
}
