// Says why the rules left a call to the person.
import { commandText } from "../../consent/facts/assess.js";
import { type Phrase, say, type Wording } from "../../consent/facts/phrase.js";
import type { Compiled } from "./compile.js";
import type { Miss, Obstacle } from "./cover.js";
import { nameOf } from "./reach.js";

const OBSTACLES: Record<Obstacle, Wording> = {
  agent: ["is for another agent.", "は、別のエージェント用です。"],
  folder: ["holds only in another folder.", "は、別のフォルダ用です。"],
  sandbox: [
    "does not cover calls that may leave the sandbox.",
    "は、サンドボックスの外の呼び出しを含みません。",
  ],
  gated: ["does not name this gated tool.", "は、この確認対象のツールを指定していません。"],
  unattended: ["does not cover unattended turns.", "は、無人のターンを含みません。"],
  program: ["does not name this script or program.", "は、このスクリプトやプログラムを指定していません。"],
  riskier: ["does not cover this riskier form.", "は、このリスクの高い使い方を含みません。"],
  variable: [
    "does not name a variable that this call sets.",
    "は、この呼び出しが設定する変数を指定していません。",
  ],
};

/** `ending` follows the rule's name. */
export function aboutRule({ terms }: Compiled, [en, ja]: Wording): Phrase {
  if (terms.starter) return say([`The starter set ${en}`, `基本ルール${ja}`]);
  const subject =
    terms.command ?? terms.path ?? terms.domain ?? terms.tool ?? terms.folder ?? terms.agent ?? nameOf(terms);
  return say([`The rule for “{0}” ${en}`, `「{0}」のルール${ja}`], subject);
}

/** The miss that a rule came nearest to covering, or else the first. */
export function explainMisses(misses: Miss[], tool: string): Phrase | undefined {
  const miss = misses.find((each) => each.part === "action" && each.nearest) ?? misses[0];
  if (!miss) return undefined;
  if (miss.part === "wrapper") return uncovered(miss.command.words.join(" "));
  if (miss.part === "action") {
    if (miss.nearest) return aboutRule(miss.nearest.rule, OBSTACLES[miss.nearest.obstacle]);
    const { step } = miss;
    const subject = step.command
      ? commandText(step) || step.variables.join(" ")
      : (step.hosts[0] ?? step.paths[0]?.given);
    return uncovered(subject ?? tool);
  }
  const { given, isResolved, sensitive, access, zone } = miss.use;
  if (!isResolved)
    return say(
      ["The agent's machine has not said where {0} leads.", "{0} の実際の場所を確認できません。"],
      given,
    );
  if (sensitive)
    return say(
      [
        "{0} is a sensitive file, which no rule names.",
        "{0} は重要なファイルで、指定するルールがありません。",
      ],
      given,
    );
  if (zone !== "repo")
    return say(
      [
        "{0} is outside the repo, and no rule covers it.",
        "{0} はリポジトリの外にあり、該当するルールがありません。",
      ],
      given,
    );
  return access === "write"
    ? say(["No rule covers writing to {0}.", "{0} への書き込みに該当するルールがありません。"], given)
    : uncovered(given);
}

function uncovered(subject: string): Phrase {
  return say(["No rule covers “{0}”.", "「{0}」に該当するルールがありません。"], subject);
}
