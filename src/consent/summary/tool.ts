// The plain-language line and the specifics of a call that is not a shell command.
import type { Bilingual } from "../../protocol/card.js";
import type { FileDiff } from "../diff.js";
import { isUnread, sizeInWords, unreadSizeOf } from "../files.js";
import { typeOf } from "../json.js";
import { kindOf, type ToolCall, targetOf } from "../kinds.js";
import type { Presenter } from "../presenter.js";
import { pathsOf } from "../tools.js";
import { counted, type Description, NAME_LENGTH, specificsOf } from "./lists.js";
import { hostOf } from "./shell.js";

/** Tools' names, the line in English and Japanese, and the argument that says most. */
const TOOLS: [RegExp, string, string, string?][] = [
  [/^(?:write_file|Write)$/, "Write a file, replacing any that is there", "ファイルを作成または上書きします"],
  [/^(?:Edit|MultiEdit|NotebookEdit)$/, "Edit a file", "ファイルを編集します"],
  [/^(?:patch|apply_patch)$/, "Apply a patch to files", "ファイルにパッチを適用します"],
  [/^(?:read_file|Read)$/, "Read a file", "ファイルを読み取ります"],
  [/^(?:search_files|Grep|Glob)$/, "Search files", "ファイルを検索します", "pattern"],
  [
    /^execute_code$/,
    "Run a Python script, which can run commands and change files",
    "Python スクリプトを実行します（コマンドの実行やファイルの変更もできます）",
    "code",
  ],
  [/^(?:PowerShell|pwsh)$/i, "Run PowerShell commands", "PowerShell のコマンドを実行します", "command"],
  [/^(?:WebFetch|web_extract|browser_navigate)$/, "Fetch a web page", "ウェブページを取得します"],
  [/^(?:WebSearch|web_search)$/, "Search the web", "ウェブを検索します", "query"],
  [/^(?:Agent|Task|delegate_task)$/, "Hand a task to a subagent", "サブエージェントに作業を任せます"],
  [/^send_message$/, "Send a message", "メッセージを送信します", "target"],
  [/^cronjob$/, "Manage scheduled jobs", "定期ジョブを操作します", "action"],
  [/^mcp_elicitation$/, "An MCP server asks for your consent", "MCP サーバーが同意を求めています", "message"],
  [/^ask$/, "A script asks for your approval", "スクリプトが承認を求めています", "question"],
  [/^ExitPlanMode$/, "Finish planning and start on the plan", "計画を確定して作業を始めます", "plan"],
];

export function describeTool(call: ToolCall, diffs: FileDiff[], presenter: Presenter): Description {
  const known = TOOLS.find(([names]) => names.test(call.tool));
  const gist = known?.[3] && call.arguments[known[3]];
  const { url, urls } = call.arguments;
  const hosts = [url, urls, kindOf(call) === "fetch" && targetOf(call)]
    .flat()
    .flatMap((given) => (typeof given === "string" ? (hostOf(given) ?? given) : []));
  const targets = [...pathsOf(call), ...hosts];

  let summary = known ? { en: known[1], ja: known[2] } : describeByName(call, presenter);
  if ((known || kindOf(call) === "edit") && diffs.length > 0) summary = describeChanges(diffs);
  if (typeof gist === "string" && targets.length === 0) {
    return { summary, specifics: specificsOf([gist.trim()], presenter, {}) };
  }
  return { summary, specifics: specificsOf(targets.length > 0 ? targets : briefArguments(call), presenter) };
}

function describeByName(call: ToolCall, presenter: Presenter): Bilingual {
  const { tool } = call;
  if (kindOf(call) === "shell") return { en: "Run a shell command", ja: "シェルコマンドを実行します" };
  const show = (name: string): string => presenter.line(name, { exact: true }, NAME_LENGTH);
  const [prefix, server, ...rest] = tool.split("__");
  if (prefix !== "mcp" || !server || rest.length === 0) {
    return { en: `Use the tool ${show(tool)}`, ja: `ツール ${show(tool)} を使用します` };
  }
  const name = show(rest.join("__"));
  return {
    en: `Use the tool ${name} of the MCP server ${show(server)}`,
    ja: `MCP サーバー ${show(server)} のツール ${name} を使用します`,
  };
}

function describeChanges(diffs: FileDiff[]): Bilingual {
  const deleted = diffs.filter(({ file }) => file.after === null).length;
  const created = diffs.filter(({ file }) => file.after !== null && file.before === null).length;
  const kinds = (
    [
      [deleted, "delete", "削除"],
      [diffs.length - deleted - created, "change", "変更"],
      [created, "create", "作成"],
    ] as const
  ).filter(([count]) => count > 0);
  const en = kinds.map(([count, verb]) => `${verb} ${counted(count, "file")}`).join(", ");
  const ja = kinds.map(([count, , verb]) => `${count}件${verb}`).join("、");
  const added = diffs.reduce((sum, diff) => sum + diff.added, 0);
  const removed = diffs.reduce((sum, diff) => sum + diff.removed, 0);
  const tally = tallyOf(diffs, added, removed);
  return {
    en: `${en.charAt(0).toUpperCase()}${en.slice(1)} (${tally.en})`,
    ja: `ファイルを${ja}します（${tally.ja}）`,
  };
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
