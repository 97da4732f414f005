// From an agent's tool call to what its source reports: the call, its diffs, and whether it touches Shōnin.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { commandLineOf, isPowerShell, scriptOf } from "../consent/kinds.js";
import { namedStringsIn } from "../consent/tools.js";
import { cliPath, shoninHome } from "../home/paths.js";
import type { Call } from "../protocol/call.js";
import type { BridgeFlags } from "./access.js";
import { DryRun, realPath } from "./dry-run.js";
import { placeOf } from "./place.js";
import type { HookProfile, ToolUse } from "./profile.js";

const OUR_COMMAND = /(?<![\w.-])shonin(?:\.(?:cmd|exe|ps1))?(?![\w./-])/;

/** `isStale` reads the files again. A change that cannot be worked out has no diff, only its arguments. */
export function reportOf(
  use: ToolUse,
  flags: BridgeFlags,
  profile?: Pick<HookProfile, "rehearse">,
): { call: Call; isStale(): boolean } {
  const { input, runsIn, ...described } = use;
  const files = new DryRun(use.folder ?? process.cwd());
  const call: Call = { ...described, arguments: input };
  try {
    profile?.rehearse(use, files);
    call.files = files.changes();
  } catch {
    // The card shows the arguments whole in any case.
  }
  call.touchesShonin = touchesShonin(call, files.paths(), flags);
  call.place = placeOf(call, runsIn);
  return { call, isStale: () => files.isStale() };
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
  const code = codeOf(call);
  const texts = [code, call.folder ?? "", ...paths, ...namedStringsIn(call.arguments).map((s) => s.text)];
  return OUR_COMMAND.test(code) || texts.some((each) => state.test(each));
}

/** All that the call may run, without its quoting. A tool that is not known as a shell may still be one. */
function codeOf(call: Call): string {
  const { command, cmd, script, code } = call.arguments;
  const texts = [scriptOf(call), command, cmd, script, code].map((each) =>
    typeof each === "string" ? each : commandLineOf(each),
  );
  const all = texts.join("\n");
  return isPowerShell(call)
    ? all
        .replace(/["'`]/g, "")
        .replaceAll("\\", "/")
        .replace(/shonin(?:\.\w+)?/gi, (name) => name.toLowerCase())
    : all.replace(/["'\\]/g, "");
}

function spellingsOf(path: string): string[] {
  const rest = path.startsWith(`${homedir()}/`) ? path.slice(homedir().length) : null;
  return [path, realPath(path), ...(rest ? [`~${rest}`, `$HOME${rest}`, `\${HOME}${rest}`] : [])];
}
