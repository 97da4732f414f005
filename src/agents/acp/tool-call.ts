// From what an ACP agent says of a tool call, in its updates and its request, to the call that a card shows.

import { posix } from "node:path";
import type { CallResult } from "../../protocol/ask.js";
import type { CallKind, FileChange } from "../../protocol/call.js";
import { isObject } from "../../protocol/parse.js";
import type { Input, ToolUse } from "../profile.js";
import { habitsOf } from "../profiles/acp.js";
import { at, objectsIn, textAt } from "./messages.js";

/** All that has been said of one call. */
export interface Told {
  /** ACP's fields, each as it was last given. */
  fields: Input;
  firstTitle?: string;
  /** The arguments in the latest update. */
  announced?: Input;
  /** The arguments in the request, with any that an update has given since. */
  asked?: Input;
  /** An update has given the arguments with which the tool is under way. */
  hasBegun?: boolean;
}

export interface Described {
  use: ToolUse;
  /** As the agent gave them. One may hold only the part of a file that changes. */
  diffs: FileChange[];
  /** An update with more of the arguments is likely to follow at once. */
  mayGrow: boolean;
}

/** For each of ACP's kinds that is also one of ours: the arguments that may hold its command, path or URL. */
const KINDS = new Map<unknown, [CallKind, string[]]>([
  ["execute", ["shell", ["command", "cmd"]]],
  ["edit", ["edit", ["file_path", "filePath", "filepath", "fileName", "path"]]],
  ["read", ["read", ["file_path", "filePath", "filepath", "fileName", "path"]]],
  ["fetch", ["fetch", ["url"]]],
]);
const FOLDER_ARGUMENTS = ["workdir", "directory", "dir_path", "cwd"];

/** A field that is absent or null stays as it was. */
export function toldAfter(known: Told, news: Input, from: "update" | "request"): Told {
  const given = Object.entries(news).filter(([, value]) => value !== null);
  const fields = { ...known.fields, ...Object.fromEntries(given) };
  if (isObject(news._meta) && isObject(known.fields._meta))
    fields._meta = { ...known.fields._meta, ...news._meta };
  const told = { ...known, fields, firstTitle: known.firstTitle ?? textAt(news, "title") };
  const input = news.rawInput;
  if (!isObject(input)) return told;
  if (from === "request") return { ...told, asked: input };
  const hasBegun = told.hasBegun || news.status === "in_progress";
  return { ...told, announced: input, asked: told.asked && { ...told.asked, ...input }, hasBegun };
}

/** `folder` is the session's, or null if that is not known. */
export function describe(told: Told, agent: string, folder: string | null): Described {
  const { fields, announced, asked, hasBegun } = told;
  const diffs = diffsIn(fields.content);
  const [title, ownName] = [textAt(fields, "title"), nameIn(fields)];
  const { titleIsName, titleIsCommand, tellsArgumentsLate, hasSandbox } = habitsOf(agent);
  const given = { ...announced, ...(tellsArgumentsLate && hasBegun ? {} : asked) };
  const name = ownName ?? (titleIsName ? told.firstTitle : undefined);
  const hasArguments = isObject(fields.rawInput) && (Object.keys(given).length > 0 || Boolean(ownName));
  const isExact = tellsArgumentsLate ? Boolean(hasBegun) : hasArguments;
  const isStub = announced && !Object.keys(asked ?? announced).some((key) => Object.hasOwn(announced, key));
  const mayGrow = !hasBegun && (tellsArgumentsLate || (!ownName && Boolean(isStub)));

  const [kind, targets = []] = (!name?.startsWith("mcp__") && KINDS.get(fields.kind)) || [];
  const found = targets.find((key) => given[key] != null);
  const titleKey = titleIsCommand && kind === "shell" ? "command" : "title";
  const input = isExact ? given : { ...standInsFor(fields, titleKey), ...given };
  const target = found ?? (!isExact && kind === "shell" ? titleKey : undefined);
  // Where the kind and the arguments do not say what would be done, only the title tells two tools apart.
  const isPlain = target !== undefined || (kind === "edit" && diffs.length > 0);
  const runsIn = FOLDER_ARGUMENTS.map((key) => textAt(input, key)).find(Boolean);
  const use: ToolUse = {
    tool: name ?? (isPlain ? undefined : title) ?? textAt(fields, "kind") ?? "other",
    input,
    folder,
    kind: isPlain ? kind : undefined,
    target,
    runsIn: kind === "shell" && folder && runsIn ? posix.resolve(folder, runsIn) : undefined,
    sandbox: hasSandbox && kind === "shell" ? "unknown" : undefined,
    inexact: isExact ? undefined : true,
  };
  return { use, diffs, mayGrow };
}

/** Undefined while the call is not over. Only a command's output is told, since another tool's may be a whole file. */
export function resultIn({ fields }: Told, agent: string): CallResult | undefined {
  const { status, kind, rawOutput: raw, content, _meta: meta } = fields;
  if (status !== "completed" && status !== "failed") return undefined;
  const codes = [
    ...[at(raw, "exitCode"), at(raw, "exit_code"), at(raw, "metadata", "exit")],
    ...objectsIn(at(raw, "contents")).map(({ exitCode }) => exitCode),
    at(meta, "terminal_exit", "exit_code"),
  ];
  const exitCode = codes.find((code): code is number => Number.isSafeInteger(code)) ?? null;
  const failed = status === "failed" || Boolean(exitCode);
  if (kind !== "execute") return { failed, exitCode: null, output: failed ? textIn(content) : null };
  const isKnown = failed || exitCode !== null || !habitsOf(agent).hidesFailure;
  return { failed: isKnown ? failed : null, exitCode, output: textAt(raw, "output") ?? textIn(content) };
}

function nameIn(fields: Input): string | undefined {
  const mcp = at(fields._meta, "gemini-cli", "mcp");
  const [server, tool] = [textAt(mcp, "server_name"), textAt(mcp, "tool_name")];
  if (server && tool) return `mcp__${server}__${tool}`;
  return (
    textAt(fields, "name") ??
    textAt(fields._meta, "toolName") ??
    textAt(fields._meta, "claudeCode", "toolName")
  );
}

/** All that the editor's own prompt has to go by. */
function standInsFor({ title, content, locations, rawInput }: Input, titleKey: string): Input {
  const paths = objectsIn(locations).flatMap((location) => textAt(location, "path") ?? []);
  const all = {
    [titleKey]: title,
    details: textIn(content),
    [paths.length > 1 ? "paths" : "path"]: paths.length > 1 ? paths : paths[0],
    input: isObject(rawInput) ? undefined : rawInput,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value != null));
}

function textIn(content: unknown): string | null {
  const texts = objectsIn(content).flatMap((block) => textAt(block, "content", "text") ?? []);
  return texts.join("\n") || null;
}

function diffsIn(content: unknown): FileChange[] {
  return objectsIn(content).flatMap(({ type, path, oldText, newText }) =>
    type === "diff" && typeof path === "string" && typeof newText === "string"
      ? { path, before: typeof oldText === "string" ? oldText : null, after: newText }
      : [],
  );
}
