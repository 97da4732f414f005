// What is at stake in each use of a path.
import { posix } from "node:path";
import type { Place } from "../../protocol/call.js";
import type { Concern, PathUse } from "./model.js";
import { endsOf, isWithin } from "./paths.js";
import { bilingual, type Phrase, say, type Wording, within } from "./phrase.js";
import { DATA_FILE, REGENERATED, type Sensitive } from "./sensitive.js";

const WHY = {
  outside: ["It changes files outside the repo.", "リポジトリの外のファイルを変更します。"],
  readsOutside: ["It uses files outside the repo.", "リポジトリの外のファイルを使います。"],
  unknown: [
    "Which files it touches is not known in advance.",
    "どのファイルが対象か、事前には分かりません。",
  ],
  deletes: ["What Git has no copy of cannot be brought back.", "Git に記録がないものは元に戻せません。"],
  deletesOutside: [
    "It deletes files outside the repo, where Git has no copy.",
    "リポジトリの外を削除します。Git からは戻せません。",
  ],
} satisfies Record<string, Wording>;

const VERBS = {
  read: ["Read {}", "{} を読み取り"],
  write: ["Change {}", "{} を変更"],
  delete: ["Delete {}", "{} を削除"],
} satisfies Record<string, Wording>;

export function concernAbout(use: PathUse, place: Place | undefined): Concern | undefined {
  const { access, zone, sensitive } = use;
  if (sensitive && (sensitive.holdsSecrets || access === "write" || access === "delete")) {
    return aboutSensitive(use, sensitive);
  }
  if (access === "delete") return aboutDeleting(use, place);
  if (zone === "repo") return undefined;
  const why = zone === "unknown" ? WHY.unknown : access === "write" ? WHY.outside : WHY.readsOutside;
  return { level: "medium", why: bilingual(why) };
}

/** The sensitive file, as a noun. */
export function nounFor({ given, zone }: PathUse, { is }: Sensitive): Phrase {
  return say(is, zone === "repo" && given.startsWith("/") ? posix.basename(given) : given);
}

function aboutSensitive(use: PathUse, sensitive: Sensitive): Concern {
  const why = bilingual(sensitive.why);
  // Git leaves its lock behind when it is killed.
  if (use.access === "name" || use.given.endsWith(".git/index.lock")) return { level: "medium", why };
  const level = use.access === "read" ? "high" : sensitive.level;
  return { level, why, says: within(VERBS[use.access], nounFor(use, sensitive)) };
}

function aboutDeleting(use: PathUse, place: Place | undefined): Concern | undefined {
  const { given, zone, isRecursive } = use;
  const mild: Concern = { level: "medium", why: bilingual(WHY.deletes) };
  if (zone === "scratch") return mild;
  const inner = innerPartsOf(use, place);
  if (inner?.every((part) => REGENERATED.test(part))) return zone === "repo" ? undefined : mild;
  if (!isRecursive && !DATA_FILE.test(given) && (zone === "unknown" || inner?.every((part) => part !== "*")))
    return mild;
  const isOutside = zone === "outside" && !inner;
  return { level: "high", why: bilingual(isOutside ? WHY.deletesOutside : WHY.deletes) };
}

/** The path from the folder in which the agent works. Null if it leaves that folder. */
function innerPartsOf(use: PathUse, place: Place | undefined): string[] | null {
  const { given, zone } = use;
  const root = place?.repo ?? (place && !isWithin(place.home, place.folder) ? place.folder : null);
  if (zone === "unknown" || !place) return /^[/~$]|\.\./.test(given) ? null : [given];
  // A pattern is judged as it is written too, since it may match nothing today.
  const paths = use.query?.isPattern && zone === "repo" ? use.spellings.slice(0, 1) : endsOf(use);
  if (!root || (zone !== "repo" && !paths.every((path) => isWithin(path, root)))) return null;
  return paths.map((path) => posix.relative(root, path));
}
