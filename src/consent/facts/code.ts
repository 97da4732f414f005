// Code in other languages is not parsed, so no rule allows it. This only looks for signs that it is dangerous.
import { placesInCode } from "../masking/code-places.js";
import type { Effect } from "../programs/effects.js";
import { REGENERATED, sensitivityOf } from "./sensitive.js";
import { readSql } from "./sql.js";

const LONGEST = 100_000;
const MOST_COMMANDS = 20;

const SIGNS: [RegExp, Effect][] = [
  [
    /\b(?:delete_all|destroy_all|drop_all|dropDatabase|drop_(?:table|database|collection)|flush(?:all|db)|delete_bucket)\b|\b(?:deleteMany|delete_many|remove)\(\s*(?:\{\s*\})?\s*\)|\.objects\.[^\n]{0,80}\.delete\(\)|\bdb\.\w+\.drop\(\)|::truncate\(/i,
    "destroys",
  ],
  [/\b(?:exec|eval)\s*\(\s*(?:await )?[\w.]*(?:urlopen|requests\.get|fetch)\(/, "downloadsCode"],
  [/\b(?:exec|eval)\s*\(\s*[\w.]*(?:b64decode|atob|Buffer\.from)\(/, "hidesCode"],
  [/\bdup2\(|\bpty\.spawn\(/, "widens"],
];
const DELETES_TREE =
  /\b(?:rmtree|rm_rf?|remove_dir|rimraf|removeSync|RemoveAll|rm(?:dir)?(?:Sync)?(?=\([^\n]{0,200}recursive))[( ]\s*(?:["']([^"']*)["'])?/g;

export function effectOfCode(whole: string): Effect | undefined {
  const code = whole.slice(0, LONGEST);
  const strings = Array.from(
    code.matchAll(/"([^"\n]{1,500})"|'([^'\n]{1,500})'/g),
    ([, a, b]) => a ?? b ?? "",
  );
  const isKept = (path = ""): boolean => !REGENERATED.test(path);
  if ([...code.matchAll(DELETES_TREE)].some(([, path]) => isKept(path))) return "destroys";
  if (
    /\b(?:execute\w*|query|exec|raw)\(/.test(code) &&
    strings.some((text) => readSql(text).is === "destroys")
  ) {
    return "destroys";
  }
  if (strings.some((text) => /^[~/]\S+$/.test(text) && sensitivityOf(text)?.holdsSecrets)) return "secrets";
  return SIGNS.find(([sign]) => sign.test(code))?.[1];
}

/** The fixed text of the shell commands that the code starts, and an `rm` for each file that it deletes. */
export function commandsInCode(code: string): string[] {
  return placesInCode(code.slice(0, LONGEST)).commands.filter(Boolean).slice(0, MOST_COMMANDS);
}
