// From OpenCode's ask, and the call that the plugin saw, to what the card shows.
import { resolve } from "node:path";
import { valueAt } from "../../../home/values.js";
import type { CallResult } from "../../../protocol/ask.js";
import { ShoninError } from "../../../protocol/errors.js";
import { isObject } from "../../../protocol/parse.js";
import type { BridgeFlags } from "../../access.js";
import { applyPatch } from "../../apply-patch.js";
import { reportOf } from "../../calls.js";
import type { DryRun } from "../../dry-run.js";
import { text } from "../../hook-input.js";
import type { Input, ToolUse } from "../../profile.js";
import { toolPrefixOf } from "./permissions.js";

/** The permission under which each of OpenCode's tools asks, where that is not the tool's own name. */
const PERMISSIONS = new Map([
  ["write", "edit"],
  ["apply_patch", "edit"],
]);
/** The arguments of its file tools go by the names that other agents use, which the card and the rules know. */
const COMMON_NAMES = new Map([
  ["filePath", "file_path"],
  ["oldString", "old_string"],
  ["newString", "new_string"],
  ["replaceAll", "replace_all"],
  ["patchText", "patch"],
]);
const FILE_TOOL = /^(?:read|edit|write|apply_patch)$/;

/** `message` is the plugin's line for `permission.asked`. It throws a ShoninError for what it cannot read. */
export function reportFor(message: Input, flags: BridgeFlags): ReturnType<typeof reportOf> {
  const use = toolUseOf(message);
  const report = reportOf(use, flags, { rehearse });
  const diff = valueAt(message, ["properties", "metadata", "diff"]);
  if (report.call.files?.length || typeof diff !== "string") return report;
  // OpenCode also takes an edit whose old text only nearly fits. Its own diff then says where the edit lands.
  return reportOf({ ...use, input: withArgument(use.input, "diff", diff) }, flags, { rehearse });
}

function toolUseOf({ properties: ask, calls, directory: folder, servers }: Input): ToolUse {
  if (!isObject(ask) || typeof ask.permission !== "string" || typeof folder !== "string")
    throw unreadable("names no permission");
  const { permission, patterns } = ask;
  const metadata = isObject(ask.metadata) ? ask.metadata : {};
  if (permission === "doom_loop")
    return {
      tool: permission,
      input: metadata,
      folder,
      reason: "The model has made this same call three times in a row. OpenCode asks whether it may go on.",
    };
  const [call, ...others]: unknown[] = Array.isArray(calls) ? calls : [];
  if (!isObject(call) || typeof call.tool !== "string" || !call.tool || !isObject(call.args))
    throw unreadable("came without its call's arguments");
  const { tool, args } = call;
  const isOther = (name: string): boolean =>
    name in metadata && name in args && metadata[name] !== args[name];
  if (
    others.some((other) => JSON.stringify(other) !== JSON.stringify(call)) ||
    ["command", "url"].some(isOther)
  )
    throw unreadable("cannot be matched to one call");
  const isOwn = permission === (PERMISSIONS.get(tool) ?? tool);
  return {
    tool: permission === tool ? mcpNameOf(tool, servers) : tool,
    input: FILE_TOOL.test(tool) ? withCommonNames(args) : args,
    folder,
    runsIn: tool === "bash" && typeof args.workdir === "string" ? resolve(folder, args.workdir) : undefined,
    reason: isOwn ? undefined : reasonFor(permission, [patterns].flat().join(", ")),
  };
}

function reasonFor(permission: string, patterns: string): string {
  return permission === "external_directory"
    ? `This call reaches outside the project, to ${patterns}. OpenCode may ask again about the call itself.`
    : `For this call, OpenCode asks for the permission ${permission}: ${patterns}`;
}

/** `server_tool` becomes `mcp__server__tool`, if exactly one server could be meant. */
function mcpNameOf(tool: string, servers: unknown): string {
  const prefixes = [servers]
    .flat()
    .flatMap((server) => (typeof server === "string" ? toolPrefixOf(server) : []));
  const [prefix, other] = prefixes.filter((each) => tool.startsWith(each));
  return prefix && !other ? `mcp__${prefix}_${tool.slice(prefix.length)}` : tool;
}

function withCommonNames(args: Input): Input {
  // OpenCode ignores such an argument, so the card would show one thing while another ran.
  const decoy = [...COMMON_NAMES.values()].find((name) => name in args);
  if (decoy) throw unreadable(`has the argument ${decoy}, which its tool does not take`);
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [COMMON_NAMES.get(name) ?? name, value]),
  );
}

function withArgument(input: Input, name: string, value: string): Input {
  if (name in input) throw unreadable(`has the argument ${name}, which its tool does not take`);
  return { ...input, [name]: value };
}

function rehearse({ tool, input }: ToolUse, files: DryRun): void {
  if (tool === "write") files.write(text(input.file_path), text(input.content));
  else if (tool === "apply_patch") applyPatch(text(input.patch), files);
  else if (tool === "edit")
    files.write(text(input.file_path), edited(files.read(text(input.file_path)), input));
}

function edited(before: string | null, input: Input): string {
  if (before === null && input.old_string === "") return text(input.new_string);
  const withEndings = (part: unknown): string =>
    text(part).replace(/\r?\n/g, before?.includes("\r\n") ? "\r\n" : "\n");
  const [old, next] = [withEndings(input.old_string), withEndings(input.new_string)];
  if (before === null || old === "" || !before.includes(old))
    throw new Error("The edit does not fit the file.");
  // As in OpenCode, `$&` and its like have their special meanings here, and only here.
  if (input.replace_all) return before.replaceAll(old, next);
  if (before.indexOf(old) !== before.lastIndexOf(old)) throw new Error("The edit fits in several places.");
  return before.replace(old, () => next);
}

/** `part` is a tool's, once it is over. Only a command's output is told. */
export function resultOf({ tool, state }: Input): CallResult {
  const { status, error, output, metadata } = isObject(state) ? state : ({} as Input);
  if (status === "error") return { failed: true, exitCode: null, output: String(error) };
  if (tool !== "bash") return { failed: false, exitCode: null, output: null };
  const code = valueAt(metadata, ["exit"]);
  // A command that timed out or was stopped has no code.
  return {
    failed: code !== 0,
    exitCode: Number.isInteger(code) ? Number(code) : null,
    output: String(output ?? ""),
  };
}

export function unreadable(why: string): ShoninError {
  return new ShoninError("bad_request", `OpenCode's ask ${why}.`);
}
