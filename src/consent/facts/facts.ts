import type { Call } from "../../protocol/call.js";
import { limits } from "../../protocol/constants.js";
import { commandOf, kindOf } from "../kinds.js";
import { isAmbiguousPatch } from "../patch.js";
import { readShell, type ShellReading } from "../shell/read.js";
import { patchOf } from "../tools.js";
import { commandsInCode } from "./code.js";
import type { Facts, PathQuery } from "./model.js";
import { usePath } from "./paths.js";
import { stepsOfShell } from "./shell.js";
import { stepOfTool } from "./tools.js";

/** More than this are not resolved, and so no rule allows the call. */
const MOST_QUERIES = 500;

/** What a call does, from its own text and what its source's host has said of its paths. It never throws. */
export function factsOf(call: Call, parsed?: ShellReading): Facts {
  const { tool, place, arguments: given } = call;
  const kind = kindOf(call);
  const base = { kind, tool, place };
  try {
    const where = place?.runsIn ?? call.folder;
    const folder = where
      ? (usePath({ given: where, access: "name" }, null, place).query?.path ?? null)
      : null;
    const script = commandOf(call);
    const cut = call.incomplete ? "cut" : null;
    if (script === undefined) {
      const runsCode =
        kind === "shell" ||
        [given.code, given.script, given.function].some((each) => typeof each === "string");
      const started = typeof given.code === "string" ? commandsInCode(given.code) : [];
      const steps = started.flatMap((command) => {
        const tree = readShell(command).scripts[0]?.tree;
        return tree ? stepsOfShell(tree, folder, place).steps : [];
      });
      const hidesFiles = !call.files?.length && isAmbiguousPatch(patchOf(call) ?? "");
      const gap = runsCode ? "code" : hidesFiles ? "unparsed" : null;
      return { ...base, steps: [stepOfTool(call, folder), ...steps], gap: cut ?? gap };
    }
    if (script.length > limits.callBytes) return { ...base, steps: [], gap: "cut" };
    const reading = parsed ?? readShell(script);
    const tree = reading.abandoned ? undefined : reading.scripts[0]?.tree;
    if (!tree) return { ...base, steps: [], gap: "unparsed" };
    const { steps, gap } = stepsOfShell(tree, folder, place);
    return { ...base, steps, gap: cut ?? (reading.unparsed ? "unparsed" : gap) };
  } catch {
    return { ...base, steps: [], gap: "unparsed" };
  }
}

/** The paths whose links the source's host has yet to resolve. */
export function unresolvedIn(call: Call): PathQuery[] {
  const uses = factsOf(call).steps.flatMap(({ paths, folders }) => [...folders, ...paths]);
  const queries = uses.flatMap(({ query, isResolved }) =>
    query && !isResolved ? [[query.path, query] as const] : [],
  );
  return [...new Map(queries).values()].slice(0, MOST_QUERIES);
}
