import type { VNode } from "preact";
import { inLanguage, t } from "../language.js";
import { type Ask, type Bilingual, type Card, type DenyOnlyCause, limits, type Warning } from "../sdk.js";
import { Marked } from "../ui/text.js";

const WARNINGS: Record<Warning, Bilingual> = {
  smart_denied: {
    en: "Hermes's reviewer judged this call dangerous.",
    ja: "Hermes の審査が、この呼び出しを危険と判定しました。",
  },
  scanner_finding: {
    en: "A security scanner reported a finding in this call.",
    ja: "セキュリティスキャナーが問題を検出しました。",
  },
  touches_shonin: {
    en: "This call touches Shonin's own state or command line.",
    ja: "Shōnin 自身のデータやコマンドに触れる呼び出しです。",
  },
  inexact: {
    en: "The agent did not send the exact arguments. This is only its own account of the call.",
    ja: "エージェントは正確な引数を送っていません。表示しているのは、エージェント自身による説明だけです。",
  },
  file_not_read: {
    en: "A file was not read, so the diff leaves out what it holds.",
    ja: "読み込んでいないファイルがあり、その内容は差分に含まれません。",
  },
  not_utf8: {
    en: "A file is not UTF-8. The diff may misread it, and the edit may damage it.",
    ja: "UTF-8 でないファイルがあります。差分が正しくない場合や、編集で内容が壊れる場合があります。",
  },
  hidden_characters: {
    en: "It holds invisible characters, marked below.",
    ja: "見えない文字を含みます。下に印を付けています。",
  },
  look_alike: {
    en: "It holds characters that pose as others, marked below.",
    ja: "別の文字に見える文字を含みます。下に印を付けています。",
  },
  unparsed: {
    en: "It could not be fully parsed, so the summary may miss commands.",
    ja: "解析しきれないため、要約にないコマンドがあるかもしれません。",
  },
  substitution: { en: "It runs a command inside another.", ja: "コマンドの中で別のコマンドを実行します。" },
  masked: { en: "A secret's value is masked.", ja: "秘密の値は伏せてあります。" },
};

/** The notices that say where a call runs. The first is no cause for concern. */
const SANDBOX: Bilingual[] = [
  { en: "This call runs inside the agent's sandbox.", ja: "エージェントのサンドボックスの中で実行します。" },
  { en: "This call runs outside the agent's sandbox.", ja: "エージェントのサンドボックスの外で実行します。" },
  {
    en: "This call may run outside the agent's sandbox. The agent did not say.",
    ja: "サンドボックスの外で実行するかもしれません。エージェントから情報がありません。",
  },
];

const MEBIBYTES = limits.callBytes / 2 ** 20;
const NOT_WHOLE: Record<DenyOnlyCause, Bilingual> = {
  too_large: { en: `it is larger than ${MEBIBYTES} MiB`, ja: `${MEBIBYTES} MiB を超える` },
  unreadable: { en: "it could not be read", ja: "内容を読み取れない" },
  redacted: { en: "its source hid part of it", ja: "送信元が一部を隠した" },
};

function denyOnlyWarning(cause: DenyOnlyCause): Bilingual {
  const { en, ja } = NOT_WHOLE[cause];
  return {
    en: `This is not shown in full, because ${en}. It can only be denied.`,
    ja: `${ja}ため、全体を表示できません。拒否だけができます。`,
  };
}

/** A notice of `shown` is in English. One that a warning repeats word for word is drawn once, translated. */
export function Warnings({ card, notices }: { card: Card; notices: string[] }): VNode | null {
  const warnings = [
    ...(card.denyOnly ? [denyOnlyWarning(card.denyOnly)] : []),
    ...Object.entries(WARNINGS).flatMap(([name, words]) =>
      card.warnings.includes(name as Warning) ? [words] : [],
    ),
  ];
  const others = notices.filter((notice) => !warnings.some(({ en }) => en === notice));
  if (warnings.length + others.length === 0) return null;
  return (
    <ul class="warnings">
      {[...warnings, ...others.map((en) => SANDBOX.find((known) => known.en === en) ?? { en, ja: en })].map(
        (words) => (
          <li class={words === WARNINGS.masked || words === SANDBOX[0] ? "mild" : undefined}>
            <Marked text={inLanguage(words)} />
          </li>
        ),
      )}
    </ul>
  );
}

/** What the source has noticed since it asked. */
export function Cautions({ ask: { cautions = [], state, settledAt } }: { ask: Ask }): VNode {
  return (
    <>
      {cautions.includes("repo_moved") && (
        <p class="problem caution" role="alert">
          <strong>{t("The repo has moved. ", "リポジトリが変わりました。")}</strong>
          {settledAt
            ? t(
                "Its branch or HEAD changed during the wait.",
                "待っている間に、ブランチか HEAD が変わりました。",
              )
            : t(
                "Its branch or HEAD has changed since the agent asked, so the call may now do something else.",
                "確認のあとでブランチか HEAD が変わったため、この呼び出しの結果も変わるかもしれません。",
              )}
        </p>
      )}
      {cautions.includes("maybe_answered") && state !== "allowed" && (
        <p class="problem caution" role="alert">
          <strong>{t("It may already have run. ", "すでに実行されたかもしれません。")}</strong>
          {t(
            "Someone may have answered the agent's own prompt, and a denial here cannot undo that.",
            "エージェント側の確認に誰かが答えた可能性があります。ここで拒否しても、それは取り消せません。",
          )}
        </p>
      )}
    </>
  );
}
