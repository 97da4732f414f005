// The step of a call that is not a shell command.
import { posix } from "node:path";
import type { Call } from "../../protocol/call.js";
import { kindOf, targetOf } from "../kinds.js";
import type { Effect } from "../programs/effects.js";
import { pathsOf } from "../tools.js";
import { assess, concernOf } from "./assess.js";
import { effectOfCode } from "./code.js";
import { concernsOfEdit, editOf } from "./edits.js";
import { addressOf, hostOf, isLocalHost, isMetadataHost } from "./hosts.js";
import { mcpToolOf, readMcpCall } from "./mcp.js";
import type { Access, Concern, PathUse, Step } from "./model.js";
import { isWithin, usePath } from "./paths.js";
import { say } from "./phrase.js";

const MOST_PATHS = 1000;
/** Arguments that hold writing, in which a word such as "production" is only a word. */
const WRITING = /^(?:body|text|title|description|message|content|prompt|query|sql|comment|summary|q|jql)$/;

/** `folder` is where the call runs. */
export function stepOfTool(call: Call, folder: string | null): Step {
  const { tool, arguments: given, place } = call;
  const kind = kindOf(call);
  const mcp = mcpToolOf(tool);
  const urls = [given.url, given.urls, kind === "fetch" && targetOf(call)]
    .flat()
    .filter((url) => typeof url === "string");
  const step: Step = {
    command: null,
    wrappers: [],
    variables: [],
    folders: [usePath({ given: ".", access: "name" }, folder, place)],
    paths: [],
    hosts: [...new Set(urls.map((url) => hostOf(url) ?? url))],
    effect: "unknown",
    says: null,
    concerns: [],
  };
  const navigates = mcp !== undefined && /navigate|fetch/.test(mcp.name) && urls.length > 0;
  if (kind === "fetch" || navigates) {
    step.effect = effectOfFetch(step.hosts, urls);
    if (urls[0]) step.says = say(["Fetch {0}", "{0} を取得"], addressOf(urls[0]));
  } else if (mcp) {
    const { is, says } = readMcpCall(mcp, given);
    step.effect = is === "queries" && step.hosts.length > 0 ? "looksUp" : is;
    step.says = says;
  } else if (kind === "edit" || kind === "read") step.effect = kind === "edit" ? "edits" : "reads";
  else if (/^web_?search$/i.test(tool)) step.effect = "looksUp";

  const access = accessOf(call, mcp?.name);
  step.paths = pathsIn(call, access, folder);
  // An edit whose files are not known could be of any file.
  if (kind === "edit" && step.paths.length === 0) step.effect = "unknown";
  const mentions = Object.entries(given).flatMap(([name, value]) =>
    typeof value === "string" && !WRITING.test(name) ? value : [],
  );
  if (access === "write") {
    const edited = call.files?.length
      ? step.paths.filter((use) => call.files?.some(({ path }) => path === use.given))
      : step.paths;
    for (const use of edited.slice(0, 50)) {
      step.concerns.push(...concernsOfEdit(use, editOf(call, use.given), shortPath(use.given, call)));
    }
  }
  const code = [given.code, given.script, given.function, kind === "shell" && given.command].find(
    (each) => typeof each === "string",
  );
  const hidden =
    typeof code === "string"
      ? (effectOfCode(code) ?? effectOfPowerShell(kind === "shell" ? code : ""))
      : undefined;
  if (hidden) step.concerns.push(concernOf(hidden, step) as Concern);
  assess(step, [], mcp ? [mcp.server, ...mentions] : [], place);
  return step;
}

/** From the repo's root, if it is inside the repo. */
export function shortPath(path: string, { place, folder }: Call): string {
  const root = [place?.repo, folder].find((each) => each && path.startsWith("/") && isWithin(path, each));
  return root ? posix.relative(root, path) || "." : path;
}

function effectOfFetch(hosts: string[], urls: string[]): Effect {
  if (hosts.some(isMetadataHost)) return "secrets";
  const isLocal = hosts.length > 0 && hosts.every(isLocalHost) && urls.every((url) => /^https?:/.test(url));
  return isLocal ? "queries" : "fetches";
}

function effectOfPowerShell(script: string): Effect | undefined {
  if (
    /\b(?:iex|Invoke-Expression)\b/i.test(script) &&
    /\b(?:iwr|irm|Invoke-(?:WebRequest|RestMethod)|DownloadString)\b/i.test(script)
  )
    return "downloadsCode";
  return /\b(?:Remove-Item|ri|rm|rd|del)\b[^\n;]{0,300} (?:-r|\/s)|\b(?:Format-Volume|Clear-Disk)\b/i.test(
    script,
  )
    ? "destroys"
    : undefined;
}

function accessOf(call: Call, mcpName = ""): Access {
  const kind = kindOf(call);
  if (kind === "edit" || /^(?:write|edit|move|create_or_update)_file$/.test(mcpName)) return "write";
  if (/^glob$|list_directory/i.test(call.tool)) return "name";
  return kind === "read" || /read|contents/.test(mcpName) ? "read" : "name";
}

/** The files as the agent names them, and as its source found them. */
function pathsIn(call: Call, access: Access, folder: string | null): PathUse[] {
  const { files = [], place, arguments: given } = call;
  const deleted = new Set(files.flatMap(({ path, after }) => (after === null ? path : [])));
  const searched =
    kindOf(call) === "read" && [given.glob, given.file_glob].find((glob) => typeof glob === "string");
  const all = new Set([
    ...pathsOf(call),
    ...pathsOf({ ...call, files: undefined }),
    ...(searched ? [searched] : []),
  ]);
  // Without a diff, a patch may delete the files that it names.
  const removes = files.length === 0 && /^\*\*\* Delete File/m.test(String(given.patch ?? given.command));
  return [...all].slice(0, MOST_PATHS).map((path) => {
    const isDeleted = deleted.has(path) || removes;
    return usePath(
      { given: path, access: isDeleted ? "delete" : access, isComputed: all.size > MOST_PATHS },
      folder,
      place,
    );
  });
}
