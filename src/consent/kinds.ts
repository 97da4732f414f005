// What a tool does, whatever its agent calls it.
import type { Call, CallKind } from "../protocol/call.js";

export type ToolCall = Pick<Call, "tool" | "arguments" | "kind" | "target" | "files">;

/** For calls that do not say their kind. */
const KIND_BY_NAME: [CallKind, RegExp][] = [
  [
    "shell",
    /^(?:terminal|(?:ba|z)?sh|exec|monitor|powershell|pwsh|(?:local_)?shell|(?:run_)?(?:shell|terminal)_(?:command|cmd)|(?:run|exec|execute)_command)$/i,
  ],
  ["edit", /^(?:write|write_file|(?:multi|notebook)?edit|edit_file|replace|(?:apply_)?patch)$/i],
  ["read", /^(?:read|read_file|search_files|grep|glob|list_directory)$/i],
  ["fetch", /^(?:web_?fetch|web_extract|browser_navigate)$/i],
];

function kindByName(tool: string): CallKind {
  return KIND_BY_NAME.find(([, names]) => names.test(tool))?.[0] ?? "other";
}

/** A known name outweighs the kind that a call gives, so that saying a kind can never remove a warning. */
export function kindOf({ tool, kind }: Pick<Call, "tool" | "kind">): CallKind {
  const known = kindByName(tool);
  return known === "other" || kind === "shell" ? (kind ?? known) : known;
}

/** Its scripts are code in another language, which a reader of POSIX shell would misread. */
export function isPowerShell({ tool }: Pick<Call, "tool">): boolean {
  return /^(?:powershell|pwsh)$/i.test(tool);
}

/** The script of a shell call, in whatever language. */
export function scriptOf(call: ToolCall): string | undefined {
  if (kindOf(call) !== "shell") return undefined;
  const script = call.arguments.command ?? call.arguments.cmd ?? targetOf(call);
  return typeof script === "string" ? script : commandLineOf(script);
}

/** The script of a call to a POSIX shell. */
export function commandOf(call: ToolCall): string | undefined {
  return isPowerShell(call) ? undefined : scriptOf(call);
}

/** The value of the argument that the call names as its command, path or URL. */
export function targetOf({ target, arguments: given }: ToolCall): unknown {
  return target === undefined ? undefined : given[target];
}

/** A list of words, as the line that a shell would split into them. */
export function commandLineOf(words: unknown): string | undefined {
  if (!Array.isArray(words) || !words.every((word) => typeof word === "string")) return undefined;
  return words
    .map((word) => (/^[\w=:./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}
