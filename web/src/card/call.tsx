// Draws `shown`, the text that a decision signs. Every one of its fields has a place here.

import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import { type Ask, readShown, SEVERAL_NOTICE, type ShownField, strictView } from "../sdk.js";
import { type Detail, detailsOf, SharedDetail } from "../ui/detail.js";
import { Markdown } from "../ui/markdown.js";
import { Code, Marked } from "../ui/text.js";
import { specificsBeside } from "../wording.js";
import { Diff, repeatedByDiffs } from "./diff.js";
import { RiskBadge, RiskReasons } from "./risk.js";
import { Cautions, Warnings } from "./warnings.js";

const HEADLINE_LENGTH = 48;

interface CallProps {
  ask: Ask;
  /** Drawn where the call itself ends, before what is only said about it. */
  end?: ComponentChildren;
  /** Buttons that stand in for a question's options. */
  options?: ComponentChildren;
  /** What the rules have to say of it. */
  advice?: ComponentChildren;
}

type DrawnField = ShownField & { detail: Detail | undefined };

export function Call({ ask, end, options, advice }: CallProps): VNode {
  const [strict, setStrict] = useState(false);
  const [signed, setSigned] = useState(false);
  const shown = useMemo(() => (strict ? strictView(ask.shown) : ask.shown), [ask.shown, strict]);
  const fields = useMemo(() => {
    const all = readShown(shown);
    const repeated = repeatedByDiffs(all);
    const drawn = all.filter((field) => !repeated.includes(field));
    const details = detailsOf(drawn.map(({ value }) => value));
    return drawn.map((field, index): DrawnField => ({ ...field, detail: details[index] }));
  }, [shown]);
  const having = (...roles: ShownField["role"][]): DrawnField[] =>
    fields.filter(({ role }) => roles.includes(role));
  const { commands, warnings } = ask.card;
  const diffs = having("diff");
  const notices = having("notice").flatMap(({ value }) => (value === SEVERAL_NOTICE ? [] : value));
  const isQuestion = ask.kind === "question";
  const optionsAreButtons = options && !strict;
  const hasNonAscii = useMemo(() => /[^\n -~]/.test(ask.shown), [ask.shown]);

  return (
    <>
      <Cautions ask={ask} />
      <Headline ask={ask} isBrief={isQuestion || diffs.length > 0} fields={fields} />
      <RiskReasons ask={ask} besides={notices} />
      <Warnings card={ask.card} notices={notices} />
      {diffs.map((field) => (
        <SharedDetail.Provider value={field.detail}>
          <Diff field={field} isWhole={!warnings.includes("file_not_read")} />
        </SharedDetail.Provider>
      ))}
      <div class={isQuestion ? "call asked" : "call"}>
        {having("question").map(({ value }) => (
          <Question text={value} strict={strict} />
        ))}
        <Fields
          fields={having("tool", "argument", "folder", ...(optionsAreButtons ? [] : ["option" as const]))}
        />
        {end}
      </div>
      {options}
      {advice}
      <Fields kind="about" fields={[...having("reason"), ...having("claim", "agent", "conversation")]} />
      <div class="views">
        <button type="button" class="button" aria-expanded={signed} onClick={() => setSigned(!signed)}>
          {t("Signed text", "署名する原文")}
        </button>
        {hasNonAscii && (
          <button type="button" class="button" aria-pressed={strict} onClick={() => setStrict(!strict)}>
            {t("Strict view", "厳密表示")}
          </button>
        )}
      </div>
      {signed && (
        <div class="signed" ref={bringIntoView}>
          <pre>
            <Marked text={shown} />
          </pre>
          <p class="hint">SHA-256 {ask.digest}</p>
        </div>
      )}
      {commands.length > 1 && (
        <details class="commands">
          <summary>{t("Each command in it", "含まれるコマンド")}</summary>
          <Code text={commands.join("\n")} />
        </details>
      )}
    </>
  );
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** A brief one leaves the room to the diff or the question below it. */
function Headline({ ask, isBrief, fields }: { ask: Ask; isBrief: boolean; fields: ShownField[] }): VNode {
  const { summary } = ask.card;
  const specifics = !isBrief && specificsBeside(ask.card);
  const size = isBrief || summary.en.length > HEADLINE_LENGTH ? "summary long" : "summary";
  return (
    <>
      <RiskBadge ask={ask} />
      <h2 class={ask.kind === "question" && !ask.card.isNotice ? "unseen" : size}>
        <Marked text={inLanguage(summary)} />
      </h2>
      {specifics && !fields.some(({ value }) => value === specifics) && (
        <p class="specifics">
          <Marked text={specifics} />
        </p>
      )}
    </>
  );
}

/** Markdown takes some characters for its own, as in `*.js` or `__init__`, so the text can be read without it. */
function Question({ text, strict }: { text: string; strict: boolean }): VNode {
  const [plain, setPlain] = useState(false);
  return (
    <>
      {!strict && /[*_`#[~|\\]/.test(text) && (
        <button type="button" class="button" aria-pressed={plain} onClick={() => setPlain(!plain)}>
          {t("Plain text", "そのまま表示")}
        </button>
      )}
      {plain || strict ? (
        <p class="as-typed">
          <Marked text={text} />
        </p>
      ) : (
        <Markdown text={text} />
      )}
    </>
  );
}

function Fields({ fields, kind }: { fields: DrawnField[]; kind?: string }): VNode | null {
  if (fields.length === 0) return null;
  return (
    <dl class={kind}>
      {fields.map((field) => (
        <Field field={field} />
      ))}
    </dl>
  );
}

function Field({ field: { role, name, value, detail } }: { field: DrawnField }): VNode {
  const labels: Partial<Record<ShownField["role"], string>> = {
    tool: t("Tool", "ツール"),
    folder: t("Folder", "フォルダ"),
    agent: t("Agent", "エージェント"),
    conversation: t("Conversation", "会話"),
    reason: t("Why it asks", "確認の理由"),
    claim: t(`Model's claim (${name})`, `モデルの申告（${name}）`),
    option: t("Option", "選択肢"),
  };
  return (
    <div class={`field ${role}`}>
      <dt>
        <Marked text={labels[role] ?? name} />
      </dt>
      <dd>
        <SharedDetail.Provider value={detail}>
          {role === "argument" || role === "folder" ? <Code text={value} /> : <Marked text={value} />}
        </SharedDetail.Provider>
      </dd>
    </div>
  );
}
