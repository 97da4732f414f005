import type { VNode } from "preact";
import { inLanguage, t } from "../language.js";
import type { RulePreview, RuleTerms } from "../sdk.js";
import { Marked } from "../ui/text.js";

/** What a rule would have done in the log, above all to calls that the person answered the other way. */
export function Preview({ preview, action }: { preview: RulePreview; action: RuleTerms["action"] }): VNode {
  const { cautions, examined, matched, against, examples } = preview;
  const verb = { allow: t("allowed", "許可"), ask: t("asked about", "確認"), deny: t("denied", "拒否") }[
    action
  ];
  const opposite = action === "deny" ? t("allowed", "許可") : t("denied", "拒否");
  return (
    <>
      {cautions.map((caution) => (
        <p class="hint">{inLanguage(caution)}</p>
      ))}
      <p class="hint">
        {examined === 0
          ? t("The log has no calls to try it on.", "試せる記録がまだありません。")
          : t(
              `Of the last ${examined} calls in the log, it would have ${verb} ${matched}.`,
              `直近${examined}件の記録のうち、${matched}件を${verb}していたはずです。`,
            )}
      </p>
      {against > 0 && (
        <div class="problem">
          {t(
            `You ${opposite} ${against} of those:`,
            `そのうち${against}件は、あなたが${opposite}したものです。`,
          )}
          <ul>
            {examples.slice(0, against).map(({ summary }) => (
              <li class="specifics">
                <Marked text={inLanguage(summary)} />
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
