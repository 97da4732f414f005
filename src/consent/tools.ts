// What the agents' tools do with their arguments.

import { entriesOf } from "./json.js";
import { commandLineOf, isPowerShell, kindOf, type ToolCall, targetOf } from "./kinds.js";
import type { CallText } from "./masking/choose.js";
import { DESTROYS } from "./masking/places.js";
import { namesInPatch } from "./patch.js";

type Use = CallText["use"];

const TALKS_TO_PERSON = /^(?:ask|mcp_elicitation|ExitPlanMode|AskUserQuestion)$/;
const PATCH_TOOL = /^(?:apply_patch|patch)$/;
const TARGET = /(?:^|_)(?:paths?|files?|filename|workdir|cwd|dir|directory|folder|host|hostname|target)$/i;
const FILE_TEXT = /^(?:content|new_string|new_source|patch)$/;
const WRITING =
  /^(?:old_string|message|question|details|plan|prompt|text|body|title|description|query|goal|context)$/;
const SHELL_FILE = /(?:\.(?:ba|z|k)?sh|\.(?:bash|zsh|env)rc|\.(?:bash_|z)?profile)$/;
const CODE_FILE = /\.(?:py|[cm]?[jt]sx?|rb|pl|php|go|rs|java|kt|swift|cs|c|cc|cpp|h|lua|ps1)$/;

/** Whether an argument is only what the model says of its call. For most tools a `description` is real input. */
export function isClaim(tool: string, name: string, value: unknown): boolean {
  if (typeof value !== "string") return false;
  if (/^(?:justification|explanation|rationale)$/.test(name)) return true;
  return (
    /^(?:description|reason)$/.test(name) &&
    (kindOf({ tool }) === "shell" || /^(?:Agent|Task|execute_code)$/.test(tool))
  );
}

/** Whether an argument may be writing in any language, where a stricter eye for look-alikes would cry wolf. */
export function isWriting(tool: string, name: string, value: unknown): boolean {
  if (TALKS_TO_PERSON.test(tool) || isClaim(tool, name, value)) return true;
  return (
    FILE_TEXT.test(name) ||
    WRITING.test(name) ||
    name === "edits" ||
    (tool === "apply_patch" && name === "command")
  );
}

export function patchOf({ tool, arguments: given }: ToolCall): string | undefined {
  const patch = given.patch ?? given.command;
  return PATCH_TOOL.test(tool) && typeof patch === "string" ? patch : undefined;
}

/** The files that a call changes: those that its source read, or else those that it names. */
export function pathsOf(call: ToolCall): string[] {
  const { arguments: given, files } = call;
  if (files?.length) return files.map(({ path }) => path);
  const patch = patchOf(call);
  if (patch !== undefined) return namesInPatch(patch);
  const path =
    given.file_path ??
    given.path ??
    given.notebook_path ??
    (/^(?:edit|read)$/.test(kindOf(call)) && targetOf(call));
  return typeof path === "string" ? [path] : [];
}

/** Every string in a call's arguments and files, with what will be done with it. */
export function textsOf(call: ToolCall): CallText[] {
  const texts: CallText[] = [];
  const paths = pathsOf(call);
  const uses = paths.map(useOfFile);
  const written: Use = uses.includes("code") ? "code" : uses.includes("shell") ? "shell" : "data";
  let destroys: boolean | undefined;

  const holdsScript = (name: string): boolean =>
    /^(?:command|cmd|script)$/.test(name) || (name === call.target && kindOf(call) === "shell");

  function useOf(name: string, value: string): Use {
    if (name === call.target && holdsScript(name) && !isPowerShell(call)) return "shell";
    if (TALKS_TO_PERSON.test(call.tool) || isClaim(call.tool, name, value) || name === "old_string")
      return "prose";
    if (TARGET.test(name)) return "target";
    // A fragment says less about where its text lands than the whole file does.
    if (FILE_TEXT.test(name) || call.tool === "apply_patch") return call.files?.length ? "prose" : written;
    if (holdsScript(name)) return isPowerShell(call) ? "code" : "shell";
    if (/^(?:code|expression|function)$/.test(name)) return "code";
    destroys ??= DESTROYS.test(call.tool.replace(/(?<=[a-z])(?=[A-Z])/g, "_"));
    return destroys ? "doomed" : "data";
  }

  function collect(name: string, value: unknown): void {
    if (typeof value === "string") texts.push({ text: value, name, use: useOf(name, value) });
    else if (Array.isArray(value)) {
      const line = holdsScript(name) || /^arg[sv]$/.test(name) ? commandLineOf(value) : undefined;
      if (line !== undefined) texts.push({ text: line, use: "shell" });
      else for (const item of value) collect(name, item);
    } else if (typeof value === "object" && value !== null) {
      for (const [key, member] of entriesOf(value)) {
        texts.push({ text: key, use: "target" });
        collect(key, member);
      }
    }
  }

  collect("", call.arguments);
  for (const text of paths) texts.push({ text, use: "target" });
  for (const { path, before, after } of call.files ?? []) {
    texts.push({ text: before ?? "", use: "prose" }, { text: after ?? "", use: useOfFile(path) });
  }
  return texts;
}

/** Every string in a value with its member's name, as far as it can be read. A cycle is followed once. */
export function namedStringsIn(root: object): { name: string; text: string }[] {
  const strings: { name: string; text: string }[] = [];
  const objects = new Set([root]);
  for (const object of objects) {
    for (const [name, value] of entriesOf(object)) {
      if (typeof value === "string") strings.push({ name, text: value });
      else if (typeof value === "object" && value !== null) objects.add(value);
    }
  }
  return strings;
}

function useOfFile(path: string): Use {
  return SHELL_FILE.test(path) ? "shell" : CODE_FILE.test(path) ? "code" : "data";
}
