import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { duration, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { now } from "../state/bridge.js";
import { explain } from "../wording.js";

export function Problem({ error }: { error: unknown }): VNode | null {
  return error ? (
    <p class="problem" role="alert">
      {explain(error)}
    </p>
  ) : null;
}

export function HoldTimer({ ask }: { ask: Ask }): VNode {
  return (
    <span class="timer" role="timer">
      {t("Held", "保留")} · {duration(now.value - Date.parse(ask.createdAt))}
    </span>
  );
}

/** The pal: a pocket receiver, 34 by 52. It is lit while something waits, and asleep otherwise. */
export function Figure({ count = 0, awake = count > 0 }: { count?: number; awake?: boolean }): VNode {
  return (
    <svg class={count > 0 ? "figure lit" : "figure"} viewBox="0 0 34 52" aria-hidden="true">
      <circle cx="24" cy="3" r="3" />
      <path d="M23 5h2v9h-2zM7 47h6v5H7zM21 47h6v5h-6z" />
      <rect y="13" width="34" height="36" rx="9" />
      <path class="face" d={awake ? "M11 21v5M23 21v5" : "M8 25q3 3 6 0M20 25q3 3 6 0"} />
      {count > 0 ? (
        <text x="17" y="43.5">
          {count > 99 ? "99+" : count}
        </text>
      ) : (
        <path class="face" d="M11 36h12M11 41h12" />
      )}
    </svg>
  );
}

export function CopyButton({ text, label, kind }: { text: string; label: string; kind: string }): VNode {
  const [result, setResult] = useState<string | null>(null);
  const copy = (): void => {
    navigator.clipboard.writeText(text).then(
      () => setResult(t("Copied", "コピーしました")),
      () => setResult(t("Select it to copy it", "選択してコピーしてください")),
    );
  };
  return (
    <button type="button" class={kind} aria-live="polite" onClick={copy}>
      {result ?? label}
    </button>
  );
}
