// An edit, drawn as the change that it makes to each file.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { t } from "../language.js";
import { proseView, type ShownField, spansOf } from "../sdk.js";
import { kept } from "../state/kept.js";
import { SharedDetail, useDetail } from "../ui/detail.js";
import { Marked, Source } from "../ui/text.js";
import { type Line, type Row, readDiff, textOf } from "./diff-rows.js";
import "../styles/diff.css";

/** The arguments in which the agents' tools take a file's text. */
const FILE_TEXT = /^(?:content|old_string|new_string|patch|edits \(array\))$/;
/** A wrapped line goes on under its own indentation, up to this many columns. */
const DEEPEST_HANG = 16;

const wraps = kept("localStorage", "wrap", true);

/**
 * The arguments that only repeat what the diffs show. One that holds a hidden character which the diffs lack is
 * not among them, and nor is any if the diffs show no change.
 */
export function repeatedByDiffs(fields: ShownField[]): ShownField[] {
  const diffs = fields.filter(({ role }) => role === "diff");
  if (!diffs.some(({ value }) => value.includes("\n@@"))) return [];
  const isPatch = fields.some(({ role, value }) => role === "tool" && value === "apply_patch");
  const escapesIn = (value: string): string[] =>
    spansOf(proseView(value)).flatMap(({ kind, text }) => (kind === "escape" ? text : []));
  const drawn = new Set(diffs.flatMap(({ value }) => escapesIn(value)));
  return fields.filter(({ role, name, value }) => {
    if (role !== "argument") return false;
    if (/^(?:file_)?path$/.test(name)) return diffs.some((diff) => diff.name === value);
    const isFileText = FILE_TEXT.test(name) || (isPatch && name === "command");
    return isFileText && escapesIn(value).every((each) => drawn.has(each));
  });
}

/** `isWhole` is false if a file was not read, so that what it loses cannot be counted. */
export function Diff({ field, isWhole }: { field: ShownField; isWhole: boolean }): VNode {
  const { path, fate, rows, added, removed, isCrlf } = useMemo(() => readDiff(field), [field]);
  const detail = useDetail(field.value);
  const box = useRef<HTMLDivElement>(null);
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const measure = (): void => setOverflows(element.scrollWidth > element.clientWidth);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [wraps.value, field]);
  const digits = rows.reduce((most, row) => Math.max(most, "number" in row ? `${row.number}`.length : 0), 2);
  const facts = [
    fate === "created" && t("New file", "新規"),
    fate === "deleted" && t("Deleted", "削除"),
    isCrlf && "CRLF",
    overflows && t("Lines run past the edge →", "右に続く行があります →"),
  ];

  return (
    <figure class="diff" style={{ "--digits": `${digits}ch` }}>
      <figcaption class="path">
        <SharedDetail.Provider value={undefined}>
          <Marked text={path} />
        </SharedDetail.Provider>
      </figcaption>
      <div class="diff-bar">
        <span class="tally">
          <span class="added">+{added}</span> <span class="removed">−{isWhole ? removed : "?"}</span>
        </span>
        <span class="hint grow">{facts.filter(Boolean).join(" · ")}</span>
        <button
          type="button"
          class="link"
          aria-pressed={wraps.value}
          onClick={() => {
            wraps.value = !wraps.value;
          }}
        >
          {t("Wrap", "折り返す")}
        </button>
      </div>
      <div
        class={wraps.value ? "diff-lines" : "diff-lines scrolls"}
        ref={box}
        tabIndex={overflows ? 0 : undefined}
      >
        {!detail.lines ? (
          <pre>
            <Marked text={field.value} />
          </pre>
        ) : (
          <div>
            {rows.map((row) => (
              <DiffRow row={row} />
            ))}
          </div>
        )}
        {rows.length === 0 && <p class="fold">{t("No lines to show", "表示する行はありません")}</p>}
      </div>
    </figure>
  );
}

function DiffRow({ row }: { row: Row }): VNode {
  if (row.kind === "fold") {
    const { lines } = row;
    return <p class="fold">{t(`${lines} unchanged line${lines > 1 ? "s" : ""}`, `変更のない${lines}行`)}</p>;
  }
  const Changed = row.kind === "added" ? "ins" : "del";
  return (
    <div class={`diff-line ${row.kind}`}>
      <span class="number">{row.number}</span>
      <span class="sign">{{ added: "+", removed: "−", same: "" }[row.kind]}</span>
      <code style={{ "--hang": `${hangOf(row)}ch` }}>
        {row.pieces.map(({ text, changed }) =>
          changed ? (
            <Changed>
              <Source text={text} />
            </Changed>
          ) : (
            <Source text={text} />
          ),
        )}
        {row.isUnended && <span class="unended">{t("no newline at the end", "末尾に改行なし")}</span>}
      </code>
    </div>
  );
}

function hangOf(line: Line): number {
  const indentation = /^(?: |\\u\{9\}){0,20}/.exec(textOf(line))?.[0] ?? "";
  return Math.min(indentation.replaceAll("\\u{9}", "    ").length, DEEPEST_HANG) + 2;
}
