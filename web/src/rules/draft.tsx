// Making a rule by hand, and the confirmation that the starter set shares with it.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import type { RuleTerms } from "../sdk.js";
import { client } from "../state/bridge.js";
import { useDraft } from "../state/drafts.js";
import { changeRules } from "../state/rules.js";
import { Problem } from "../ui/parts.js";
import { Marked } from "../ui/text.js";
import { useAction, useQuery } from "../ui/use-query.js";
import { Preview } from "./preview.js";

interface ProposalProps {
  terms: RuleTerms;
  /** The id of a rule whose place it takes. */
  replaces?: string;
  onDone(): void;
  onBack(): void;
}

/** Shows a rule's reach and what it would have done in the log, and saves it on one press. */
export function Proposal({ terms, replaces, onDone, onBack }: ProposalProps): VNode {
  const { data, error } = useQuery(() => client.call("rules.preview", { rules: [terms] }), []);
  const saving = useAction();
  const save = (): void =>
    saving.run(() => changeRules({ op: "add", rules: [terms], replaces }).then(onDone));
  return (
    <div class="proposal boxed">
      {data?.reach.map((reach) => (
        <p class="reach">
          <Marked text={inLanguage(reach)} />
        </p>
      ))}
      {data && <Preview preview={data} action={terms.action} />}
      <Problem error={error ?? saving.error} />
      <div class="inline">
        <button type="button" class="button primary" disabled={!data || saving.busy} onClick={save}>
          {terms.starter && !replaces ? t("Turn it on", "オンにする") : t("Save the rule", "ルールを保存")}
        </button>
        <button type="button" class="link" onClick={onBack}>
          {t("Back", "戻る")}
        </button>
      </div>
    </div>
  );
}

interface RuleDraft {
  isOpen: boolean;
  /** By the field's name. */
  typed: Record<string, string>;
  keep(form: HTMLFormElement): void;
  toggle(): void;
  close(): void;
}

/** A form stays open, with what was typed in it, until it is saved or cancelled. */
export function useRuleDraft(key: string): RuleDraft {
  const [json, setJson] = useDraft(`rule:${key}`);
  return {
    isOpen: json !== "",
    typed: JSON.parse(json || "{}"),
    keep: (form) => setJson(JSON.stringify(Object.fromEntries(new FormData(form)))),
    toggle: () => setJson(json ? "" : "{}"),
    close: () => setJson(""),
  };
}

interface RuleFormProps {
  draft: RuleDraft;
  /** With it, the form offers only to narrow that rule, by its folder, its agent and its time. */
  old?: { id: string; terms: RuleTerms };
}

export function RuleForm({ draft, old }: RuleFormProps): VNode {
  const values: Record<string, string | undefined> = {
    folder: old?.terms.folder,
    agent: old?.terms.agent,
    ...draft.typed,
  };
  const [terms, setTerms] = useState<RuleTerms | null>(null);
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const typed = [...new FormData(event.target as HTMLFormElement)].map(([name, value]) => [
      name,
      String(value).trim(),
    ]);
    const { about, subject, hours, ...rest } = Object.fromEntries(typed.filter(([, value]) => value));
    setTerms({
      ...old?.terms,
      ...rest,
      ...(about && { [about]: subject }),
      ...(hours && { seconds: Number(hours) * 3600 }),
    });
  };
  const field = (name: string, label: string, placeholder: string, more = {}): VNode => (
    <label>
      <span class="hint">{label}</span>
      <input
        name={name}
        value={values[name] ?? ""}
        placeholder={placeholder}
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        maxLength={1000}
        {...more}
      />
    </label>
  );
  const select = (name: string, label: string, options: [value: string, text: string][]): VNode => (
    <label class="grow">
      <span class="hint">{label}</span>
      <select name={name} value={values[name] ?? options[0]?.[0]}>
        {options.map(([value, text]) => (
          <option value={value}>{text}</option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <form
        class="proposal boxed"
        onSubmit={submit}
        onInput={({ currentTarget }) => draft.keep(currentTarget)}
        hidden={terms !== null}
      >
        {!old && (
          <>
            <div class="inline">
              {select("action", t("Action", "動作"), [
                ["allow", t("Allow", "許可")],
                ["ask", t("Always ask", "必ず確認")],
                ["deny", t("Deny", "拒否")],
              ])}
              {select("about", t("By", "対象"), [
                ["command", t("Command", "コマンド")],
                ["path", t("Path", "パス")],
                ["domain", t("Domain", "ドメイン")],
                ["tool", t("Tool", "ツール")],
              ])}
            </div>
            {field("subject", t("Which", "内容"), "npm test", { required: true })}
            {field(
              "reason",
              t("What the agent is told with a denial", "拒否のときエージェントに伝える理由"),
              "",
            )}
          </>
        )}
        {field("folder", t("Only in this folder", "このフォルダだけ"), t("Every folder", "すべてのフォルダ"))}
        {field(
          "agent",
          t("Only for this agent", "このエージェントだけ"),
          t("Every agent", "すべてのエージェント"),
        )}
        {select("hours", t("For how long", "期間"), [
          ["", old ? t("As before", "変えない") : t("Until removed", "削除するまで")],
          ["1", t("1 hour", "1時間")],
          ["8", t("8 hours", "8時間")],
          ["168", t("7 days", "7日間")],
        ])}
        <div class="inline">
          <button type="submit" class="button">
            {t("Preview", "内容を確認")}
          </button>
          <button type="button" class="link" onClick={draft.close}>
            {t("Cancel", "やめる")}
          </button>
        </div>
      </form>
      {terms && (
        <Proposal terms={terms} replaces={old?.id} onDone={draft.close} onBack={() => setTerms(null)} />
      )}
    </>
  );
}
