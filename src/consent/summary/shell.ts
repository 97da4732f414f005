// The plain-language line and the specifics of a shell call.
import type { Bilingual } from "../../protocol/card.js";
import type { Setting } from "../look-alikes.js";
import type { Presenter } from "../presenter.js";
import { textOf } from "../shell/programs.js";
import type { ShellCommand, ShellReading } from "../shell/read.js";
import { ACTIONS, type Action, actionsOf, rankOf } from "./actions.js";
import { counted, type Description, NAME_LENGTH, specificsOf } from "./lists.js";

/** Mild actions are left to "and more" once the line names this many. Grave ones are always named. */
const MAX_NAMED = 3;
const TAKES_PATHS = new Set<Action>([
  "deleteTree",
  "delete",
  "move",
  "copy",
  "create",
  "read",
  "folder",
  "transfer",
]);

export function describeShell(reading: ShellReading, presenter: Presenter, setting: Setting): Description {
  const byAction = new Map<Action, ShellCommand[]>(reading.outputs.length > 0 ? [["write", []]] : []);
  for (const command of reading.commands) {
    for (const action of actionsOf(command)) {
      const commands = byAction.get(action);
      if (commands) commands.push(command);
      else byAction.set(action, [command]);
    }
  }
  const actions = [...byAction.keys()].sort((a, b) => rankOf(a) - rankOf(b));
  const phrases = actions.map((action): Bilingual => {
    if (action !== "unknown") return { en: ACTIONS[action][0], ja: ACTIONS[action][1] };
    const names = new Set(byAction.get(action)?.map(({ words }) => textOf(words[0])));
    const [name = ""] = names;
    // A name with spaces in it could read as part of the sentence.
    if (names.size > 1 || !/^[^\s,、]+$/.test(name))
      return { en: ACTIONS.unknown[0], ja: ACTIONS.unknown[1] };
    const shown = presenter.line(name, setting, NAME_LENGTH);
    return { en: `run the program ${shown}`, ja: `プログラム ${shown} を実行` };
  });
  const named = Math.max(MAX_NAMED, actions.filter((action) => rankOf(action) <= rankOf("unknown")).length);
  const subjects = actions.flatMap((action) => [
    ...(action === "write" ? reading.outputs : []),
    ...(byAction.get(action) ?? []).flatMap((command) => subjectsOf(command, action)),
  ]);
  return {
    summary: sentenceOf(phrases.slice(0, named), phrases.length > named, reading),
    specifics: specificsOf(subjects, presenter, setting),
  };
}

function sentenceOf(phrases: Bilingual[], more: boolean, { commands, unparsed }: ShellReading): Bilingual {
  const en = phrases.map((phrase) => phrase.en).join(", ") + (more ? ", and more" : "");
  const ja = phrases.map((phrase) => phrase.ja).join("、") + (more ? " ほか" : "");
  if (unparsed) {
    return {
      en: `Run a shell command that could not be fully parsed${en && `; it may ${en}`}`,
      ja: `解析しきれないシェルコマンドを実行します${ja && `（判明分：${ja}）`}`,
    };
  }
  if (phrases.length === 0) return { en: "Run a shell command", ja: "シェルコマンドを実行します" };
  if (commands.length <= 1 && phrases.length === 1) {
    return { en: en.charAt(0).toUpperCase() + en.slice(1), ja: `${ja}します` };
  }
  const count = Math.max(1, commands.length);
  return { en: `Run ${counted(count, "command")}: ${en}`, ja: `${count}件のコマンドを実行します：${ja}` };
}

/** The paths or hosts that a command acts on, or else the command. */
function subjectsOf({ words, text, delegates }: ShellCommand, action: Action): string[] {
  if (action === "variables" || action === "print" || (action === "privilege" && delegates)) return [];
  const operands = words.slice(1).map(textOf);
  let subjects: string[] = [];
  if (action === "network") subjects = operands.flatMap((word) => hostOf(word) ?? []);
  else if (TAKES_PATHS.has(action) && !/^(?:find|grep|head|tail)$/.test(textOf(words[0]))) {
    const dashes = operands.indexOf("--");
    subjects = operands.filter((word, index) => !/^-[^=]*$/.test(word) || (dashes >= 0 && index > dashes));
  }
  return subjects.length > 0 ? subjects : [text];
}

/** As typed, not as a URL parser would normalise it, so that a look-alike in it is escaped rather than encoded. */
export function hostOf(url: string): string | undefined {
  const authority = /^[a-z][a-z\d+.-]*:\/\/([^/?#\s]+)/i.exec(url)?.[1];
  // Programs disagree on where a backslash ends the host.
  return authority?.includes("\\") ? authority : authority?.slice(authority.lastIndexOf("@") + 1);
}
