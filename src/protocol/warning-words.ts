// A card's warnings and an ask's cautions, for wherever a card is plain text.
import type { Caution } from "./ask.js";
import type { Bilingual, Warning } from "./card.js";

export const WARNINGS: Record<Warning, Bilingual> = {
  hidden_characters: {
    en: "it holds hidden characters, shown as \\u{…}",
    ja: "見えない文字を含みます（\\u{…} で表示）",
  },
  look_alike: {
    en: "it holds look-alike letters, shown as \\u{…}",
    ja: "別の文字に見える文字を含みます（\\u{…} で表示）",
  },
  masked: { en: "a secret's value is masked", ja: "秘密の値は伏せてあります" },
  unparsed: {
    en: "it could not be parsed, so the list of commands may be incomplete",
    ja: "解析しきれないため、一覧にないコマンドがあるかもしれません",
  },
  substitution: {
    en: "it runs commands inside other commands",
    ja: "コマンドの中で別のコマンドを実行します",
  },
  smart_denied: { en: "Hermes's reviewer judged it dangerous", ja: "Hermes の審査が危険と判定しました" },
  scanner_finding: {
    en: "the security scanner flagged it",
    ja: "セキュリティスキャナーが問題を検出しました",
  },
  touches_shonin: {
    en: "it touches shonin's own state or command line",
    ja: "Shōnin 自身のデータやコマンドに触れます",
  },
  inexact: {
    en: "the agent did not send the exact arguments, so this is only its own account of the call",
    ja: "正確な引数が送られていないため、エージェント自身による説明だけを表示しています",
  },
  file_not_read: {
    en: "a file was not read, so the diff leaves out what it holds",
    ja: "読み込んでいないファイルがあり、その内容は差分に含まれません",
  },
  not_utf8: {
    en: "a file is not UTF-8, so the diff may misread it, and the edit may damage it",
    ja: "UTF-8 でないファイルがあり、差分が正しくない場合や、編集で内容が壊れる場合があります",
  },
};

export const CAUTIONS: Record<Caution, Bilingual> = {
  repo_moved: {
    en: "the repo's branch or HEAD has changed since this was asked",
    ja: "確認のあとで、リポジトリのブランチか HEAD が変わりました",
  },
  maybe_answered: {
    en: "the agent's own prompt may have been answered, so the call may have run",
    ja: "エージェント側の確認に誰かが答え、すでに実行されたかもしれません",
  },
};
