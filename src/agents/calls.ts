// From an agent's tool call to what its source reports: the call, its diffs, and whether it touches Shōnin.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { commandOf, namedStringsIn } from "../consent/tools.js";
import { cliPath, shoninHome } from "../home/paths.js";
import type { Call } from "../protocol/call.js";
import type { BridgeFlags } from "./access.js";
import { applyPatch } from "./apply-patch.js";
import { DryRun, keepingLineEndings, realPath } from "./dry-run.js";

export type Input = Record<string, unknown>;

export interface ToolUse {
  tool: string;
  input: Input;
  /** Null where the agent does not say. */
  folder: string | null;
  /** What the person should know besides. */
  reason?: string;
}

export function isInput(value: unknown): value is Input {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `isStale` reads the files again. A change that cannot be worked out has no diff, only its arguments. */
export function reportOf(use: ToolUse, flags: BridgeFlags): { call: Call; isStale(): boolean } {
  const files = new DryRun(use.folder ?? process.cwd());
  const call: Call = { tool: use.tool, arguments: use.input, folder: use.folder, reason: use.reason };
  try {
    rehearse(use, files);
    call.files = files.changes();
  } catch {
    // The card shows the arguments whole in any case.
  }
  call.touchesShonin = touchesShonin(call, files.paths(), flags);
  return { call, isStale: () => files.isStale() };
}

function rehearse({ tool, input }: ToolUse, files: DryRun): void {
  if (tool === "apply_patch") applyPatch(text(input.command), files);
  else if (tool === "Write") files.write(text(input.file_path), text(input.content));
  else if (tool === "Edit") edit(text(input.file_path), input, files);
  else if (tool === "NotebookEdit") files.watch(text(input.notebook_path));
}

function edit(name: string, input: Input, files: DryRun): void {
  const old = text(input.old_string);
  const next = text(input.new_string);
  const edited = keepingLineEndings(files.read(name) ?? "", (plain) => {
    if (old === "" && plain.trim() === "") return next;
    // Claude takes the newline too when it deletes the end of a line.
    const target = next === "" && !old.endsWith("\n") && plain.includes(`${old}\n`) ? `${old}\n` : old;
    const around = old === "" ? [] : plain.split(target);
    if (around.length === 2 || (around.length > 2 && input.replace_all)) return around.join(next);
    throw new Error("The edit does not fit the file.");
  });
  files.write(name, edited);
}

function text(value: unknown): string {
  if (typeof value === "string") return value;
  throw new TypeError("The argument is not text.");
}

/** A guard against an agent that would pair or answer for itself. A determined one can evade it. */
function touchesShonin(
  call: Call,
  paths: string[],
  { home = shoninHome(), tokenFile }: BridgeFlags,
): boolean {
  const own = [home, cliPath, ...(tokenFile ? [tokenFile] : [])].flatMap((path) =>
    spellingsOf(resolve(path)),
  );
  const names = [".shonin", "SHONIN_HOME", ...own].map((name) => name.replace(/[^\w/]/g, "\\$&"));
  const state = new RegExp(`(?:${names.join("|")})(?![\\w-])`);
  const command = commandOf(call)?.replace(/["'\\]/g, "") ?? "";
  const texts = [command, call.folder ?? "", ...paths, ...namedStringsIn(call.arguments).map((s) => s.text)];
  return /(?<![\w.-])shonin(?![\w./-])/.test(command) || texts.some((each) => state.test(each));
}

function spellingsOf(path: string): string[] {
  const rest = path.startsWith(`${homedir()}/`) ? path.slice(homedir().length) : null;
  return [path, realPath(path), ...(rest ? [`~${rest}`, `$HOME${rest}`, `\${HOME}${rest}`] : [])];
}
