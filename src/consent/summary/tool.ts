// The plain-language line and the specifics of a call that is not a shell command.
import type { Bilingual } from "../../protocol/card.js";
import type { FileDiff } from "../diff.js";
import type { Presenter } from "../presenter.js";
import { isShellTool, pathsOf, type ToolCall } from "../tools.js";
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
  const hosts = [url, urls]
    .flat()
    .flatMap((given) => (typeof given === "string" ? (hostOf(given) ?? given) : []));
  const targets = [...pathsOf(call), ...hosts];

  let summary = known ? { en: known[1], ja: known[2] } : describeByName(call.tool, presenter);
  if (known && diffs.length > 0) summary = describeChanges(diffs);
  if (typeof gist === "string" && targets.length === 0) {
    return { summary, specifics: specificsOf([gist.trim()], presenter, {}) };
  }
  return { summary, specifics: specificsOf(targets.length > 0 ? targets : briefArguments(call), presenter) };
}

function describeByName(tool: string, presenter: Presenter): Bilingual {
  if (isShellTool(tool)) return { en: "Run a shell command", ja: "シェルコマンドを実行します" };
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
  return {
    en: `${en.charAt(0).toUpperCase()}${en.slice(1)} (${counted(added, "line")} added, ${removed} removed)`,
    ja: `ファイルを${ja}します（${added}行追加、${removed}行削除）`,
  };
}

/** `name=value` for each argument that is a single value. */
function briefArguments(call: ToolCall): string[] {
  return Object.entries(call.arguments).flatMap(([name, value]) =>
    typeof value === "object" || value === undefined ? [] : `${name}=${String(value)}`,
  );
}
