import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import { Preview } from "../rules/preview.js";
import type { SuggestedRule } from "../sdk.js";
import { client } from "../state/bridge.js";
import { changeRules } from "../state/rules.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { Panel } from "./panel.js";
import { PressButton } from "./press-button.js";

interface SaveRuleProps {
  suggestions: SuggestedRule[];
  ready: boolean;
  /** The rule is saved, and the call is to be allowed. */
  onSaved(): void;
  onClose(): void;
}

/** Shows a suggested rule with what it would have done in the log. One press then saves it and allows the call. */
export function SaveRule({ suggestions, ready, onSaved, onClose }: SaveRuleProps): VNode {
  const [chosen, choose] = useState(0);
  const { rules, reach } = suggestions[chosen] as SuggestedRule;
  const { data, error } = useQuery(
    async () => ({ chosen, preview: await client.call("rules.preview", { rules }) }),
    [],
    [chosen],
  );
  const preview = data?.chosen === chosen ? data.preview : undefined;
  const saving = useAction();
  const save = (): void => saving.run(() => changeRules({ op: "add", rules }).then(onSaved));
  return (
    <Panel title={t("Make a rule", "ルールを作る")} stage={`${chosen} ${Boolean(preview)}`} onClose={onClose}>
      {(settled) => (
        <div class="proposal">
          <p class="reach">
            <Marked text={inLanguage(reach)} />
          </p>
          {preview && <Preview preview={preview} action="allow" />}
          {suggestions.map(
            (other, index) =>
              index !== chosen && (
                <button type="button" class="link other" onClick={() => choose(index)}>
                  <Marked text={t(`Instead: ${other.reach.en}`, `代わりに：${other.reach.ja}`)} />
                </button>
              ),
          )}
          <Problem error={error ?? saving.error} />
          <PressButton
            kind="allow-always"
            ready={ready && settled && Boolean(preview) && !saving.busy}
            onPress={save}
          >
            {t("Save the rule and allow", "ルールを保存して許可")}
          </PressButton>
        </div>
      )}
    </Panel>
  );
}
