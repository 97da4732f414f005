// What a rule does, in words. A rule's own text needs no escaping, since one that would is refused.
import type { Bilingual } from "../../protocol/card.js";
import type { RuleTerms } from "../../protocol/rule-terms.js";

type Part = [en: string, ja: string];

export const STARTER_CAUTIONS: Bilingual[] = [
  {
    en: "The starter set allows reading and ordinary edits inside the repo, local Git that loses no work and changes no settings, read-only queries of known tools, and tests, linters and builds.",
    ja: "基本ルールは、リポジトリ内の読み取りと通常の編集、作業を失わず設定も変えないローカルの Git 操作、既知のツールの読み取り専用の問い合わせ、テスト・リンター・ビルドを許可します。",
  },
  {
    en: "It never allows a sensitive file, a command that prints a secret, a fetch from another host, or a variable such as PATH or NODE_OPTIONS.",
    ja: "重要なファイル、秘密の値を表示するコマンド、別のホストからの取得、PATH や NODE_OPTIONS などの変数は許可しません。",
  },
  {
    en: "Edits together with tests let the agent run any code without asking. That code can read Shōnin's keys, unless the bridge runs as another user.",
    ja: "編集とテストの両方を許可すると、エージェントは確認なしで任意のコードを実行できます。ブリッジを別のユーザーで動かしていない限り、そのコードは Shōnin の鍵も読めます。",
  },
];

export function reachOf(terms: RuleTerms): Bilingual {
  return reachOfAll([terms]);
}

/** For rules that differ only in what they are about. */
export function reachOfAll(all: RuleTerms[]): Bilingual {
  const terms = all[0] as RuleTerms;
  const subjects = all.map(subjectOf);
  const what: Part = [subjects.map(([en]) => en).join(" and "), subjects.map(([, ja]) => ja).join("と")];
  const { action, folder, agent, seconds, outsideSandbox, unattended } = terms;
  const limits = [
    folder ? [`in ${folder}`, `${folder} で`] : ["in every folder", "すべてのフォルダで"],
    agent ? [`for ${agent}`, `${agent} について`] : ["for every agent", "すべてのエージェントについて"],
    outsideSandbox && ["even outside the sandbox", "サンドボックスの外でも"],
    unattended && ["even in unattended turns", "無人のターンでも"],
    seconds && spanOf(seconds),
  ].filter((part) => Array.isArray(part)) as Part[];
  const [verb, ending] = {
    allow: ["Allow", "を許可"],
    ask: ["Always ask about", "を必ず確認"],
    deny: ["Deny", "を拒否"],
  }[action];
  return {
    en: `${verb} ${what[0]}, ${limits.map(([en]) => en).join(", ")}`,
    ja: `${limits.map(([, ja]) => ja).join("、")}、${what[1]}${ending}`,
  };
}

/** What a rule is about, for the log's line on who decided. */
export function nameOf(terms: RuleTerms): string {
  return terms.starter ? "the starter rules" : `the rule for ${subjectOf(terms)[0]}`;
}

function subjectOf({ action, starter, command, path, domain, tool, onlyLow, onlyPlain }: RuleTerms): Part {
  if (starter) return ["the starter set", "基本ルールの操作"];
  const files: Part | undefined =
    path === "**" ? ["ordinary files", "通常のファイル"] : path ? [path, `${path} `] : undefined;
  const head: Part | undefined = command
    ? [`“${command}”`, `「${command}」`]
    : tool
      ? [`the tool ${tool}`, `ツール ${tool} `]
      : undefined;
  let [en, ja] =
    head ??
    (domain
      ? onlyPlain
        ? ["fetching", "取得"]
        : ["requests", "通信"]
      : files
        ? [action === "allow" ? "reading and editing" : "any use of", "読み書き"]
        : ["every call", "すべての呼び出し"]);
  if (command && tool) [en, ja] = [`${en} through ${tool}`, `${tool} での${ja}`];
  if (domain) [en, ja] = [`${en} ${en === "fetching" ? "from" : "to"} ${domain}`, `${domain} への${ja}`];
  if (files) [en, ja] = [`${en} ${head || domain ? "on " : ""}${files[0]}`, `${files[1]}の${ja}`];
  if (onlyLow && head) return [`${en} when it is low risk`, `${ja}（低リスクの場合）`];
  return onlyPlain && command ? [`${en} in its plain forms`, `${ja}（通常の使い方）`] : [en, ja];
}

function spanOf(seconds: number): Part {
  const units = [
    [86_400, "day", "日"],
    [3600, "hour", "時間"],
    [60, "minute", "分"],
    [1, "second", "秒"],
  ] as const;
  const [size, en, ja] = units.find(([each]) => seconds % each === 0) ?? units[3];
  const count = seconds / size;
  return [`for ${count} ${en}${count === 1 ? "" : "s"}`, `${count}${ja}${ja === "時間" ? "" : "間"}`];
}
