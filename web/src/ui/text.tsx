import type { VNode } from "preact";
import { proseView } from "../sdk.js";
import { SharedDetail, spansIn, useDetail } from "./detail.js";

/** A tab, a newline or a space. They are marked quietly, or every file's last line would look like a warning. */
const BLANKS = /^\\u\{(9|a|20)\}$/;

/** Text that the bridge escaped, with its escapes and secrets' marks set apart from what was typed. */
export function Marked({ text }: { text: string }): VNode {
  const spans = spansIn(text, useDetail(text));
  return (
    <bdi>
      {spans.map(({ kind, text }) =>
        kind === "text" ? text : <mark class={BLANKS.test(text) ? "blank" : kind}>{text}</mark>,
      )}
    </bdi>
  );
}

/** What someone wrote or a program printed. Its tabs and emoji read as they should, and what is hidden stays marked. */
export function Prose({ text }: { text: string }): VNode {
  return <Marked text={proseView(text)} />;
}

const BLANK_CLASSES: Record<string, string> = {
  "\\u{9}": "tab",
  "\\u{20}": "space",
  "\\u{a}": "newline",
};

/** A file's text. A tab indents, and each blank that the bridge escaped has a faint sign that cannot be typed. */
export function Source({ text }: { text: string }): VNode {
  const spans = spansIn(text, useDetail(text));
  return (
    <>
      {spans.map(({ kind, text }, index) => {
        if (kind === "text") return text;
        // Inside a line, a carriage return is a hidden character like any other.
        const endsLine = /^(?:\n?|\\u\{a\})$/.test(spans[index + 1]?.text ?? "");
        const blank = text === "\\u{d}" && endsLine ? "return" : BLANK_CLASSES[text];
        if (!blank) return <mark class={kind}>{text}</mark>;
        return <span class={`blank-sign ${blank}`}>{{ tab: "\t", space: " " }[blank]}</span>;
      })}
    </>
  );
}

/** Several lines are numbered, so a line that wraps cannot pass for a new one. */
export function Code({ text }: { text: string }): VNode {
  const detail = useDetail(text);
  if (!detail.lines || !text.includes("\n")) {
    return (
      <pre class="plain">
        <Marked text={text} />
      </pre>
    );
  }
  return (
    <pre class="numbered">
      <SharedDetail.Provider value={detail}>
        {text.split("\n").map((line) => (
          <span>
            <Source text={`${line}\n`} />
          </span>
        ))}
      </SharedDetail.Provider>
    </pre>
  );
}
