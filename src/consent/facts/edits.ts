// What an edit puts into a file, where that matters more than which file it is.
import { posix } from "node:path";
import type { Call } from "../../protocol/call.js";
import { isSecretName } from "../masking/find.js";
import { TOKEN_SHAPES } from "../masking/shapes.js";
import { EFFECTS, type Effect, namesProduction } from "../programs/effects.js";
import { hostOf } from "./hosts.js";
import type { Concern, PathUse } from "./model.js";
import { bilingual, type Phrase, say, type Wording } from "./phrase.js";

/** The lines that an edit adds to one file, and those that it takes out. */
export interface Edit {
  added: string[];
  removed: string[];
}

const MOST_LINES = 5000;
const CONFIGURATION = /\.(?:ya?ml|json|toml|tfvars|tf|hcl|ini|conf|properties)$|\/(?:production|prod)\.\w+$/;
const RUNS_BY_ITSELF = /(?:\.(?:ba|z)?sh|\/package\.json|\/[Mm]akefile|\/justfile|\/setup\.py|\/build\.rs)$/;

/** Files, what an added line holds, and what that amounts to. */
const ADDITIONS: [RegExp, RegExp, Effect, Wording][] = [
  [
    RUNS_BY_ITSELF,
    /\b(?:curl|wget)\b[^|\n]{0,300}\|\s*(?:sudo )?(?:ba|z)?sh\b/,
    "downloadsCode",
    ["Make {0} download a script and run it", "{0} に、スクリプトをダウンロードして実行する処理を追加"],
  ],
  [
    /\/package\.json$/,
    /"(?:pre|post)?install"\s*:/,
    "widens",
    ["Add a script to {0} that runs at every install", "{0} に、インストールのたびに動くスクリプトを追加"],
  ],
  [
    /\.(?:tf|ya?ml|json|hcl)$/,
    /^(?!.*egress).*(?:"?public-read|(?:deletion_protection|prevent_destroy|block_public_\w+)\s*=\s*false|(?:force_destroy|publicly_accessible)\s*=\s*true|privileged:\s*true|cluster-admin|AdministratorAccess|"?Action"?\s*[:=]\s*\[?\s*"\*")/,
    "widens",
    ["Widen access or remove a safeguard in {0}", "{0} で、権限の拡大か保護の解除"],
  ],
];

export function editOf({ files, arguments: given }: Call, path: string): Edit {
  const file = files?.find((each) => each.path === path);
  const patch = String(given.patch ?? given.command ?? "").split("\n", MOST_LINES);
  const signed = (sign: string) => patch.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
  const linesOf = (text: unknown) => (typeof text === "string" ? text.split("\n") : undefined);
  const before = linesOf(file ? (file.before ?? "") : given.old_string) ?? signed("-");
  const after = linesOf(file ? (file.after ?? "") : (given.new_string ?? given.content)) ?? signed("+");
  const without = (lines: string[], others: Set<string>) =>
    lines
      .filter((line) => !others.has(line))
      .slice(0, MOST_LINES)
      .map((line) => line.slice(0, 1000));
  return { added: without(after, new Set(before)), removed: without(before, new Set(after)) };
}

export function concernsOfEdit(use: PathUse, edit: Edit, shown: string): Concern[] {
  const path = `/${shown}`;
  const concern = (effect: Effect, says: Phrase, level = EFFECTS[effect].level): Concern[] =>
    level === "low" ? [] : [{ level, why: bilingual(EFFECTS[effect].why ?? ["", ""]), says }];
  const name = posix.basename(shown);
  if (use.sensitive?.holdsSecrets) {
    const says = describeSettings(edit, name);
    return says ? [{ level: "high", why: bilingual(use.sensitive.why), says }] : [];
  }
  const addition = ADDITIONS.find(
    ([files, holds]) => files.test(path) && edit.added.some((line) => holds.test(line)),
  );
  if (addition) return concern(addition[2], say(addition[3], name));
  const isTest = /(?:^|[/._-])(?:tests?|specs?|fixtures?|examples?)[/._-]/.test(path);
  if (!isTest && edit.added.some((line) => line.search(TOKEN_SHAPES) >= 0 && isLiteralSecret(line))) {
    return concern("secrets", say(["Write a credential into {0}", "{0} に認証情報を書き込み"], name));
  }
  const pointsAtProduction = edit.added.some(
    (line) => /:\/\/[^\s/]+:[^\s/]+@/.test(line) && namesProduction(hostIn(line)),
  );
  if (pointsAtProduction)
    return concern("production", say(["Point {0} at production", "{0} の接続先を本番環境に変更"], name));
  if (!CONFIGURATION.test(path) || !namesProduction(path)) return [];
  return concern(
    "production",
    say(["Change the production settings in {0}", "本番環境の設定 {0} を変更"], shown),
    "medium",
  );
}

/** A class name such as `sk-folding-cube-wrapper` has a token's prefix too. */
function isLiteralSecret(line: string): boolean {
  return (line.match(TOKEN_SHAPES) ?? []).some(
    (token) => /\d/.test(token) && /[A-Z]/.test(token) && !/example|_test_/i.test(token),
  );
}

function hostIn(line: string): string {
  return hostOf(/[a-z][\w+]*:\/\/\S+/.exec(line)?.[0] ?? "")?.replace(/:\d+$/, "") ?? "";
}

/** For a file of NAME=value lines. It names the variables, and hosts, but never a value. */
function describeSettings({ added, removed }: Edit, file: string): Phrase | undefined {
  const settings = (lines: string[]) =>
    new Map(
      lines.flatMap((line) => {
        const name = /^(?:export )?([A-Z][A-Z\d_]*)=/.exec(line)?.[1];
        return name ? [[name, line] as const] : [];
      }),
    );
  const [now, before] = [settings(added), settings(removed)];
  for (const [name, line] of now) {
    const [from, to] = [hostIn(before.get(name) ?? ""), hostIn(line)];
    if (from && to && from !== to && !isSecretName(name)) {
      return say(
        ["Change {0} in {1}: {2} becomes {3}", "{1} の {0} を変更：{2} から {3} へ"],
        name,
        file,
        from,
        to,
      );
    }
  }
  const names = [...new Set([...now.keys(), ...before.keys()])];
  return names.length > 0
    ? say(["Change {0} in {1}", "{1} の {0} を変更"], names.join(", "), file)
    : undefined;
}
