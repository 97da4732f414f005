// What became of a call after it was allowed.
import type { VNode } from "preact";
import { t } from "../language.js";
import type { Ask } from "../sdk.js";
import { Prose } from "./text.js";
import "../styles/result.css";

type Told = Pick<Ask, "running" | "result">;

function standingOf({ running, result }: Told): [kind: string, words: string] | null {
  if (!result) return running ? ["running", t("Running", "実行中")] : null;
  const { failed, exitCode } = result;
  if (failed === null) return ["untold", t("Ended, result not reported", "終了 · 結果の報告なし")];
  const words = failed ? t("Failed", "失敗") : t("Done", "完了");
  const code = exitCode ? t(` · exit code ${exitCode}`, ` · 終了コード ${exitCode}`) : "";
  return [failed ? "failed" : "done", words + code];
}

/** Running, done or failed. It draws nothing for a call whose agent tells no results. */
export function ResultBadge({ ask }: { ask: Told }): VNode | null {
  const standing = standingOf(ask);
  return standing && <span class={`result-badge ${standing[0]}`}>{standing[1]}</span>;
}

/** The badge, over the end of the call's output. */
export function ResultBlock({ ask }: { ask: Told }): VNode | null {
  if (!standingOf(ask)) return null;
  const output = ask.result?.output?.trimEnd();
  return (
    <div class="result">
      <p>
        <ResultBadge ask={ask} />
        {output && <span class="hint">{t("The end of its output", "出力の末尾")}</span>}
      </p>
      {output && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll long output.
        <div class="output" tabIndex={0}>
          <pre>
            <Prose text={output} />
          </pre>
        </div>
      )}
    </div>
  );
}
