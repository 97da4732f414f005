import type { Bilingual, Card, Risk, Warning } from "../../protocol/card.js";
import { EFFECTS } from "../programs/effects.js";
import type { Concern, Facts, Gap } from "./model.js";
import { bilingual, say, type Wording } from "./phrase.js";

const MOST_REASONS = 4;

export const GAPS: Record<Gap, Bilingual> = {
  unparsed: bilingual(["The command could not be read in full.", "コマンドを解析しきれません。"]),
  computed: bilingual([
    "Part of the command is only known when it runs.",
    "コマンドの一部は、実行するまで分かりません。",
  ]),
  code: bilingual(["It runs code that Shōnin does not read.", "Shōnin が解析しないコードを実行します。"]),
  cut: bilingual(["Shōnin could not look at all of the call.", "呼び出しの全体を調べられませんでした。"]),
};

const high = (says: Wording, why: Wording): Concern => ({
  level: "high",
  says: say(says),
  why: bilingual(why),
});
const medium = (why: Wording): Concern => ({ level: "medium", why: bilingual(why) });
const MISLEADING = medium(["It holds characters that could mislead you.", "紛らわしい文字を含みます。"]);
const PARTLY_SHOWN = medium([
  "The diff may not show the whole change.",
  "差分が変更のすべてを示していない場合があります。",
]);

const BY_WARNING: Partial<Record<Warning, Concern>> = {
  touches_shonin: high(EFFECTS.controlsShonin.gist, EFFECTS.controlsShonin.why),
  smart_denied: high(
    ["Judged dangerous by Hermes", "Hermes が危険と判定"],
    ["Hermes's reviewer judged this call dangerous.", "Hermes の審査が、この呼び出しを危険と判定しました。"],
  ),
  scanner_finding: medium([
    "A security scanner reported a finding in this call.",
    "セキュリティスキャナーが問題を検出しました。",
  ]),
  inexact: medium(["Its exact arguments are not known.", "正確な引数が分かりません。"]),
  hidden_characters: MISLEADING,
  look_alike: MISLEADING,
  file_not_read: PARTLY_SHOWN,
  not_utf8: PARTLY_SHOWN,
};

export function concernsOfWarnings(warnings: Card["warnings"]): Concern[] {
  return warnings.flatMap((warning) => BY_WARNING[warning] ?? []);
}

/** The level of the gravest concern, with the reasons of that level. */
export function riskOf({ steps, gap }: Facts, warnings: Card["warnings"]): Risk {
  const concerns = [...steps.flatMap((step) => step.concerns), ...concernsOfWarnings(warnings)];
  if (gap || steps.length === 0) concerns.push({ level: "medium", why: GAPS[gap ?? "unparsed"] });
  if (concerns.length === 0) return { level: "low", reasons: [] };
  const level = concerns.some((concern) => concern.level === "high") ? "high" : "medium";
  const reasons = new Map(
    concerns.flatMap(({ why, ...own }) => (own.level === level ? [[why.en, why] as const] : [])),
  );
  return { level, reasons: [...reasons.values()].slice(0, MOST_REASONS) };
}
