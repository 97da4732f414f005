import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { Prose } from "./text.js";
import "../styles/markdown.css";

/** Longer text stays plain, since parsing and drawing it would freeze a phone. */
const MOST_CHARACTERS = 100_000;

/** Null until its script has arrived. Text moves at that moment, so a card's buttons wait again. */
export const markdownRenderer = signal<typeof import("./markdown-nodes.js") | null>(null);

/** Markdown that the bridge escaped. It is plain text until the parser has loaded, and if that fails. */
export function Markdown({ text }: { text: string }): VNode {
  const renderer = markdownRenderer.value;
  useEffect(() => {
    import("./markdown-nodes.js").then(
      (loaded) => {
        markdownRenderer.value = loaded;
      },
      () => {},
    );
  }, []);
  const nodes = useMemo(
    () => (text.length <= MOST_CHARACTERS ? renderer?.nodesOf(text) : undefined),
    [text, renderer],
  );
  return <div class={nodes ? "markdown" : "markdown unparsed"}>{nodes ?? <Prose text={text} />}</div>;
}
