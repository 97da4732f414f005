// The plain-language line and the specifics of a call that is not a shell command.
import type { Call, FileChange } from "../../protocol/call.js";
import type { Bilingual } from "../../protocol/card.js";
import type { FileDiff } from "../diff.js";
import type { Step } from "../facts/model.js";
import { fill, type Phrase, say } from "../facts/phrase.js";
import { shortPath } from "../facts/tools.js";
import { isUnread, sizeInWords, unreadSizeOf } from "../files.js";
import { typeOf } from "../json.js";
import { kindOf, type ToolCall } from "../kinds.js";
import type { Presenter } from "../presenter.js";
import { pathsOf } from "../tools.js";
import { counted, type Description, NAME_LENGTH, specificsOf, VALUE_LENGTH } from "./lists.js";

const CHANGES: [isOne: (file: FileChange) => boolean, en: string, ja: string][] = [
  [({ after }) => after === null, "Delete", "削除"],
  [({ before, after }) => before !== null && after !== null, "Change", "変更"],
  [({ before, after }) => before === null && after !== null, "Create", "作成"],
];

/** Tools' names, the line in English and Japanese, and the argument that says most. */
const TOOLS: [RegExp, string, string, string?][] = [
  [/^(?:write_file|Write)$/, "Write a file, replacing any that is there", "ファイルを作成または上書き"],
  [/^(?:Edit|MultiEdit|NotebookEdit)$/, "Edit a file", "ファイルを編集"],
  [/^(?:patch|apply_patch)$/, "Apply a patch to files", "ファイルにパッチを適用"],
  [/^(?:read_file|Read)$/, "Read a file", "ファイルを読み取り"],
  [/^(?:search_files|Grep|Glob)$/, "Search files", "ファイルを検索", "pattern"],
  [
    /^execute_code$/,
    "Run a Python script, which can run commands and change files",
    "Python スクリプトを実行（コマンドの実行やファイルの変更もできます）",
    "code",
  ],
  [/^(?:PowerShell|pwsh)$/i, "Run PowerShell commands", "PowerShell のコマンドを実行", "command"],
  [/^(?:WebFetch|web_extract|browser_navigate)$/, "Fetch a web page", "ウェブページを取得"],
  [/^(?:WebSearch|web_search)$/, "Search the web", "ウェブを検索", "query"],
  [/^(?:Agent|Task|delegate_task)$/, "Hand a task to a subagent", "サブエージェントに作業を任せます"],
  [/^send_message$/, "Send a message", "メッセージを送信", "target"],
  [/^cronjob$/, "Manage scheduled jobs", "定期ジョブを操作", "action"],
  [/^mcp_elicitation$/, "An MCP server asks for your consent", "MCP サーバーが同意を求めています", "message"],
  [/^ask$/, "A script asks for your approval", "スクリプトが承認を求めています", "question"],
  [/^ExitPlanMode$/, "Finish planning and start on the plan", "計画を確定して作業を始めます", "plan"],
];

export function describeTool(
  call: Call,
  steps: Step[],
  diffs: FileDiff[],
  presenter: Presenter,
): Description {
  const [step] = steps;
  const known = TOOLS.find(([names]) => names.test(call.tool));
  const gist = known?.[3] && call.arguments[known[3]];
  const targets = [...pathsOf(call), ...(step?.hosts ?? [])];
  const present = (value: string): string => presenter.line(value, { exact: true }, VALUE_LENGTH);
  const grave = steps
    .flatMap(({ concerns }) => concerns)
    .find(({ level, says }) => level === "high" && says)?.says;
  const phrase = grave ?? step?.says ?? describeFiles(call, diffs);
  const summary = phrase
    ? fill(phrase, present)
    : known
      ? { en: known[1], ja: known[2] }
      : describeByName(call, presenter);
  if (typeof gist === "string" && targets.length === 0) {
    return { summary, specifics: specificsOf([gist.trim()], presenter, {}) };
  }
  return { summary, specifics: specificsOf(targets.length > 0 ? targets : briefArguments(call), presenter) };
}

function describeByName(call: Call, presenter: Presenter): Bilingual {
  if (kindOf(call) === "shell") return { en: "Run a shell command", ja: "シェルコマンドを実行" };
  const name = presenter.line(call.tool, { exact: true }, NAME_LENGTH);
  return { en: `Use the tool ${name}`, ja: `ツール ${name} を使用` };
}

function describeFiles(call: Call, diffs: FileDiff[]): Phrase | undefined {
  const kind = kindOf(call);
  const names = (paths: string[]): string => paths.map((path) => shortPath(path, call)).join(", ");
  const paths = pathsOf(call);
  if ((kind !== "edit" && !/^(?:read_file|Read)$/.test(call.tool)) || paths.length === 0) return undefined;
  if (diffs.length === 0)
    return say(kind === "edit" ? ["Change {0}", "{0} を変更"] : ["Read {0}", "{0} を読み取り"], names(paths));
  const kinds = CHANGES.map(([isOne, en, ja]) => ({
    en,
    ja,
    paths: diffs.flatMap(({ file }) => (isOne(file) ? file.path : [])),
  }));
  const made = kinds.filter(({ paths }) => paths.length > 0);
  const en = made.map((each, index) => `${each.en} {${index}}`).join("; ");
  const ja = made.map((each, index) => `{${index}} を${each.ja}`).join("、");
  const added = diffs.reduce((sum, diff) => sum + diff.added, 0);
  const removed = diffs.reduce((sum, diff) => sum + diff.removed, 0);
  const tally = tallyOf(diffs, added, removed);
  return say([`${en} (${tally.en})`, `${ja}（${tally.ja}）`], ...made.map(({ paths }) => names(paths)));
}

/** Lines cannot be counted in a file that was not read, so its size stands in their place. */
function tallyOf(diffs: FileDiff[], added: number, removed: number): Bilingual {
  const unread = diffs.filter(({ file }) => isUnread(file));
  if (unread.length === 0) {
    return {
      en: `${counted(added, "line")} added, ${removed} removed`,
      ja: `${added}行追加、${removed}行削除`,
    };
  }
  const bytes = unread.reduce((sum, { file }) => sum + (unreadSizeOf(file.before) ?? 0), 0);
  const size = bytes > 0 ? sizeInWords(bytes) : "";
  return {
    en: `${size ? `${size} that was` : "content that was"} not read is removed, ${counted(added, "line")} added`,
    ja: `読み込んでいない${size ? ` ${size} の` : ""}内容を削除、${added}行追加`,
  };
}

/** `name=value` for each argument that is a single value. */
function briefArguments(call: ToolCall): string[] {
  return Object.entries(call.arguments).flatMap(([name, value]) =>
    /^(?:string|number|boolean)$/.test(typeOf(value)) ? `${name}=${String(value)}` : [],
  );
}
