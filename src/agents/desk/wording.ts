import type { Bilingual } from "../../protocol/card.js";

export const NOT_INTERACTIVE: Bilingual = {
  en: "It was started for one turn only, so it takes no reply.",
  ja: "1ターンだけの実行として起動されたため、返信できません。",
};
