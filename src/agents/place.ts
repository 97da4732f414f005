// What only this machine can say of a call: its repo, and where its paths really lead.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { unresolvedIn } from "../consent/facts/facts.js";
import type { Call, Place } from "../protocol/call.js";
import { realPath } from "./dry-run.js";

/** A pattern with more matches is left unresolved, and so asks. */
const MOST_MATCHES = 200;

/** Undefined for a call that does not say where it runs. `runsIn` is set if that is not the session's folder. */
export function placeOf(call: Call, runsIn?: string): Place | undefined {
  if (!call.folder) return undefined;
  const home = realPath(homedir());
  const folder = realPath(resolve(call.folder));
  const place: Place = { home, folder, repo: repoOf(folder, home), runsIn, links: {} };
  const links = unresolvedIn({ ...call, place }).flatMap(({ path, isPattern }) => {
    const matches = isPattern ? matchesOf(path) : [path];
    return matches.length > MOST_MATCHES ? [] : [[path, matches.map((match) => realPath(match))]];
  });
  return { ...place, links: Object.fromEntries(links) };
}

/** The nearest folder with a `.git`, short of the home folder and those above it. */
export function repoOf(start: string, home: string): string | null {
  for (let folder = start; !`${home}/`.startsWith(join(folder, "/")); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return null;
}

/** At least all that a shell would match: a bracket is taken to match any one character. */
function matchesOf(pattern: string): string[] {
  let paths = [""];
  for (const name of pattern.split("/").slice(1)) {
    if (paths.length > MOST_MATCHES) break;
    if (!/[*?[]/.test(name)) {
      paths = paths.map((path) => `${path}/${name}`);
      continue;
    }
    const source = name.replace(/\[.*\]|\*+|[^\w]/g, (part) =>
      /^(?:\*|\[.)/.test(part) ? ".*" : part === "?" ? "." : `\\${part}`,
    );
    const fits = new RegExp(
      `^${name.startsWith(".") ? "" : "(?!\\.)"}${source.replace(/(?:\.\*.*){3,}\.\*/, ".*")}$`,
      "s",
    );
    paths = paths.flatMap((path) =>
      namesIn(path || "/").flatMap((each) => (fits.test(each) ? `${path}/${each}` : [])),
    );
  }
  return paths;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
