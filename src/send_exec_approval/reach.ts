// What Hermes's lasting choices really cover, in words.
import { escapeLine } from "../consent/index.js";
import type { Bilingual } from "../protocol/card.js";
import { OUR_PLATFORM } from "./conversations.js";

const GATED_TOOL = /^(?:plugin_rule:|(?=execute_code$))/;

/** The tool or the class of commands that a pattern key stands for. */
export function subjectOf(patternKey: string): string {
  return escapeLine(patternKey.replace(GATED_TOOL, ""));
}

function covered(patternKey: string): Bilingual {
  const name = subjectOf(patternKey);
  if (GATED_TOOL.test(patternKey)) {
    return {
      en: `every ${name} call, whatever its arguments`,
      ja: `${name} のすべての呼び出し（引数を問わず）`,
    };
  }
  if (patternKey.startsWith("tirith:")) {
    return {
      en: `every command with the scanner finding "${name}"`,
      ja: `スキャナーが「${name}」を検出するすべてのコマンド`,
    };
  }
  if (/[*?[]/.test(patternKey)) {
    return { en: `every command that matches "${name}"`, ja: `「${name}」に一致するすべてのコマンド` };
  }
  return { en: `every command in the class "${name}"`, ja: `「${name}」に分類されるすべてのコマンド` };
}

/** `session` is Hermes's session key, or null for `always`. `named` says which one, for a list of grants. */
export function reachOf(patternKeys: string[], session: string | null, named = false): Bilingual {
  const parts = patternKeys.map(covered);
  const what = { en: parts.map(({ en }) => en).join(" and "), ja: parts.map(({ ja }) => ja).join("と") };
  const where = whereOf(session, named);
  return { en: `${what.en}, ${where.en}`, ja: `${where.ja}、${what.ja}` };
}

function whereOf(session: string | null, named: boolean): Bilingual {
  if (session === null)
    return { en: "in all conversations, until revoked", ja: "取り消すまで、すべての会話で" };
  if (named) {
    const [, platform, chat] = /^agent:[^:]*:([^:]+):[^:]+:(.+)$/.exec(session) ?? [];
    const name = escapeLine(chat ? `${platform === OUR_PLATFORM ? "chat" : platform} ${chat}` : session);
    return { en: `only in "${name}"`, ja: `「${name}」の中だけ` };
  }
  if (session.startsWith("run_")) return { en: "in this run only", ja: "この実行の間だけ" };
  return { en: "in this conversation, until it is reset", ja: "リセットするまで、この会話で" };
}
