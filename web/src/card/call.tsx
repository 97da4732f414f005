// Draws `shown`, the text that a decision signs. Every one of its fields has a place here.

import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { inLanguage, t } from "../language.js";
import { type Ask, readShown, type ShownField, strictView } from "../sdk.js";
import { Code, Marked } from "../ui/text.js";
import { RiskBadge, RiskReasons } from "./risk.js";
import { Warnings } from "./warnings.js";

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

export function Call({ ask, end, options, advice }: CallProps): VNode {
  const [strict, setStrict] = useState(false);
  const fields = useMemo(() => readShown(strict ? strictView(ask.shown) : ask.shown), [ask.shown, strict]);
  const having = (...roles: ShownField["role"][]): ShownField[] =>
    fields.filter(({ role }) => roles.includes(role));
  const { summary, specifics, commands } = ask.card;
  const diffs = having("diff");
  const notices = having("notice").map(({ value }) => value);
  const isQuestion = ask.kind === "question";
  const optionsAreButtons = options && !strict;
  const hasNonAscii = useMemo(() => /[^\n -~]/.test(ask.shown), [ask.shown]);

  return (
    <>
      <RiskBadge ask={ask} />
      <h2 class={summary.en.length > HEADLINE_LENGTH ? "summary long" : "summary"}>
        <Marked text={inLanguage(summary)} />
      </h2>
      {specifics && specifics !== summary.en && !isQuestion && (
        <p class="specifics">
          <Marked text={specifics} />
        </p>
      )}
      <RiskReasons ask={ask} besides={notices} />
      <Warnings card={ask.card} notices={notices} />
      {diffs.length > 0 && <Diffs diffs={diffs} isWhole={!ask.card.warnings.includes("file_not_read")} />}
      <div class="call">
        <dl>
          {having(
            "tool",
            "argument",
            "question",
            "folder",
            ...(optionsAreButtons ? [] : ["option" as const]),
          ).map((field) => (
            <Field field={field} />
          ))}
        </dl>
        {end}
      </div>
      {options}
      {advice}
      <dl class="about">
        {[...having("reason"), ...having("claim", "agent", "conversation")].map((field) => (
          <Field field={field} />
        ))}
      </dl>
      {hasNonAscii && (
        <button type="button" class="button" aria-pressed={strict} onClick={() => setStrict(!strict)}>
          {t("Strict view", "厳密表示")}
        </button>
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

function Field({ field: { role, name, value } }: { field: ShownField }): VNode {
  const labels: Partial<Record<ShownField["role"], string>> = {
    tool: t("Tool", "ツール"),
    folder: t("Folder", "フォルダ"),
    agent: t("Agent", "エージェント"),
    conversation: t("Conversation", "会話"),
    reason: t("Why it asks", "確認の理由"),
    claim: t(`Model's claim (${name})`, `モデルの申告（${name}）`),
    question: t("Question", "質問"),
    option: t("Option", "選択肢"),
  };
  return (
    <div class={`field ${role}`}>
      <dt>
        <Marked text={labels[role] ?? name} />
      </dt>
      <dd>{role === "argument" || role === "folder" ? <Code text={value} /> : <Marked text={value} />}</dd>
    </div>
  );
}

function Diffs({ diffs, isWhole }: { diffs: ShownField[]; isWhole: boolean }): VNode {
  const [open, setOpen] = useState(false);
  // The first two lines of each name its file.
  const signs = diffs.flatMap(({ value }) => value.split("\n").slice(2)).map((line) => line.charAt(0));
  const count = (sign: string): number => signs.filter((each) => each === sign).length;
  return (
    <div class="diffs">
      <button type="button" class="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        {t("Diff", "差分")}{" "}
        <span class="tally">
          <span class="added">+{count("+")}</span> <span class="removed">−{isWhole ? count("-") : "?"}</span>
        </span>
      </button>
      {open &&
        diffs.map(({ name, value }) => (
          <figure aria-label={name}>
            <Code text={value} diff />
          </figure>
        ))}
    </div>
  );
}
