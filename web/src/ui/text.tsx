import type { VNode } from "preact";
import { proseView, spansOf } from "../sdk.js";

/** Past these, the text is still whole but is drawn plainly: an element for each would freeze a phone. */
const MOST_MARKS = 10_000;
const MOST_LINES = 5000;

/** A tab, a newline or a space. They are marked quietly, or every file's last line would look like a warning. */
const BLANKS = /^\\u\{(9|a|20)\}$/;

/** Text that the bridge escaped, with its escapes and secrets' marks set apart from what was typed. */
export function Marked({ text }: { text: string }): VNode {
  const spans = spansOf(text);
  if (spans.length > MOST_MARKS) return <bdi>{text}</bdi>;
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

const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Several lines are numbered or signed, so a line that wraps cannot pass for a new one. */
export function Code({ text, diff = false }: { text: string; diff?: boolean }): VNode {
  const lines = text.split("\n");
  if (lines.length === 1 || lines.length > MOST_LINES) {
    return (
      <pre class="plain">
        <Marked text={text} />
      </pre>
    );
  }
  return (
    <pre class={diff ? "diff" : "numbered"}>
      {lines.map((line, index) => (
        <span class={diff ? (index < 2 ? "hunk" : DIFF_CLASSES[line.charAt(0)]) : undefined}>
          <Marked text={`${line}\n`} />
        </span>
      ))}
    </pre>
  );
}
