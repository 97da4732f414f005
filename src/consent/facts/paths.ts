// Where a path leads, as far as the source's host has said.
import { posix } from "node:path";
import type { Place } from "../../protocol/call.js";
import type { PathUse } from "./model.js";
import { sensitivityOf } from "./sensitive.js";

const TEMPORARY = /^(?:\/private)?(?:\/tmp|\/var\/tmp|\/dev\/shm|\/var\/folders\/[^/]+\/[^/]+\/T)(?=\/|$)/;
/** Longer than any system accepts. */
const LONGEST_PATH = 4096;

export interface Mention extends Pick<PathUse, "given" | "access" | "isRecursive" | "isAside"> {
  isPattern?: boolean;
  /** Set if part of it is only known at run time. */
  isComputed?: boolean;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** Reading or writing these touches no file. */
export function isStream(path: string): boolean {
  return /^(?:-|\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+))$/.test(path);
}

/** `folder` is where a relative path starts, or null if that is not known. */
export function usePath(mention: Mention, folder: string | null, place: Place | undefined): PathUse {
  const { isPattern = false, isComputed, ...use } = mention;
  const { given } = use;
  const path = isComputed || given.length > LONGEST_PATH ? null : absolute(given, folder, place);
  if (path === null) {
    const sensitive = sensitivityOf(given.slice(-LONGEST_PATH));
    return { ...use, query: null, spellings: [], isResolved: false, zone: "unknown", sensitive };
  }
  const written = posix.resolve(path);
  const real = place && Object.hasOwn(place.links, path) ? place.links[path] : undefined;
  const spellings = [...new Set([written, ...(real ?? [])])];
  const zones = new Set((real?.length ? real : [written]).map((each) => zoneOf(each, given, place)));
  const [zone = "outside"] = zones.size === 1 ? zones : [];
  const sensitive = spellings.map((each) => sensitivityOf(fromRepo(each, place))).find(Boolean);
  return {
    ...use,
    query: { path, isPattern },
    spellings,
    isResolved: real !== undefined,
    mayBeFlag: isPattern && /^[*?[]/.test(given) && spellings.some((each) => each.includes("/-")),
    zone,
    sensitive: zone === "scratch" && !sensitive?.holdsSecrets ? undefined : sensitive,
  };
}

/** Where it really is, if that is known, and otherwise where it seems to be. */
export function endsOf({ spellings }: PathUse): string[] {
  return spellings.length > 1 ? spellings.slice(1) : spellings;
}

/** A `..` stays in, because the folder before it may be a link. */
function absolute(given: string, folder: string | null, place: Place | undefined): string | null {
  if (given.startsWith("/")) return given;
  if (/^~(?:\/|$)/.test(given)) return place ? place.home + given.slice(1) : null;
  if (folder === null || given.startsWith("~")) return null;
  return given === "." ? folder : `${folder}/${given}`;
}

/** A repo may itself lie in a sensitive folder, as an agent's own worktrees do. */
function fromRepo(path: string, place: Place | undefined): string {
  const repo = place?.repo;
  return repo && isWithin(path, repo) ? posix.basename(repo) + path.slice(repo.length) : path;
}

function zoneOf(path: string, given: string, place: Place | undefined): PathUse["zone"] {
  if (place?.repo && isWithin(path, place.repo)) return "repo";
  const root = TEMPORARY.exec(path)?.[0];
  if (!root || path === root || path === `${root}/*`) return "outside";
  if (!place) return "scratch";
  const { repo, home, folder } = place;
  if (isWithin(path, home) || [home, folder].some((kept) => isWithin(kept, path))) return "outside";
  if (!repo) return "scratch";
  // What lies beside a repo is other work. Where that is all of /tmp, a path that starts there is still scratch.
  const parent = posix.dirname(repo);
  return isWithin(path, parent) && (parent !== root || !given.startsWith("/")) ? "outside" : "scratch";
}
