// The kinds of thing that a command can do, and the risk of each.
import type { RiskLevel } from "../../protocol/card.js";
import type { Wording } from "../facts/phrase.js";

interface EffectTraits {
  level: RiskLevel;
  /** Set if the starter rules cover it. */
  starter?: boolean;
  /** Set if it can act on a server, so that naming production matters. */
  remote?: boolean;
  why?: Wording;
  /** Stands before the command in a headline, if its form has no words of its own. */
  gist?: Wording;
}

const TABLE = {
  prints: { level: "low", starter: true },
  reads: { level: "low", starter: true },
  edits: { level: "low", starter: true },
  /** Tests, linters and builds. */
  checks: { level: "low", starter: true },
  localGit: { level: "low", starter: true },
  queries: { level: "low", starter: true, remote: true },
  /** Reads from a service that is not known, or brings commits in. */
  looksUp: { level: "low", remote: true },
  /** Its risk comes from the paths that it deletes. */
  removes: { level: "low" },
  unknown: {
    level: "medium",
    remote: true,
    why: ["Shōnin does not know what this does.", "Shōnin には、この操作の内容が分かりません。"],
  },
  runs: {
    level: "medium",
    remote: true,
    why: ["It runs code that is not shown here.", "ここに表示されていないコードを実行します。"],
  },
  fetches: { level: "medium", why: ["It contacts another host.", "別のホストと通信します。"] },
  changes: {
    level: "medium",
    remote: true,
    why: ["It changes something that Git cannot undo.", "Git では元に戻せない変更を行います。"],
  },
  adjusts: {
    level: "medium",
    why: ["It changes settings or state on this machine.", "このマシンの設定や状態を変更します。"],
  },
  shares: { level: "medium", why: ["Other people will see the result.", "結果がほかの人にも見えます。"] },
  installs: {
    level: "medium",
    why: [
      "It changes the installed packages, whose scripts may run.",
      "パッケージを変更します。付属のスクリプトが動く場合があります。",
    ],
  },
  exposes: {
    level: "medium",
    why: ["Its output may hold secrets.", "出力に秘密の値が含まれる場合があります。"],
  },
  destroys: {
    level: "high",
    remote: true,
    why: ["It destroys data or resources for good.", "データやリソースを消去します。元に戻せません。"],
    gist: ["Destroy data or resources", "データやリソースを消去"],
  },
  discards: {
    level: "high",
    why: [
      "It throws away work that may exist nowhere else.",
      "ほかに残っていないかもしれない作業内容を捨てます。",
    ],
    gist: ["Discard work in Git", "Git の作業内容を破棄"],
  },
  rewrites: {
    level: "high",
    why: [
      "It overwrites or deletes history that others rely on.",
      "ほかの人も使う履歴を、上書きまたは削除します。",
    ],
    gist: ["Rewrite Git history", "Git の履歴を書き換え"],
  },
  publishes: {
    level: "high",
    why: ["What is published or sent cannot be taken back.", "公開や送信をしたものは取り消せません。"],
    gist: ["Publish for good", "公開（取り消し不可）"],
  },
  downloadsCode: {
    level: "high",
    why: [
      "It runs downloaded code that nobody has read.",
      "ダウンロードしたコードを、確認せずに実行します。",
    ],
    gist: ["Download code and run it", "コードをダウンロードして実行"],
  },
  hidesCode: {
    level: "high",
    why: [
      "It runs code that is encoded, so it cannot be read.",
      "符号化されていて読めないコードを実行します。",
    ],
    gist: ["Run encoded code", "符号化されたコードを実行"],
  },
  secrets: {
    level: "high",
    why: ["It reveals, moves or changes credentials.", "認証情報を表示、移動、または変更します。"],
    gist: ["Reveal or change credentials", "認証情報を表示または変更"],
  },
  widens: {
    level: "high",
    why: [
      "It gives wider access, or switches a safeguard off.",
      "権限を広げるか、安全のための仕組みを止めます。",
    ],
    gist: ["Widen access", "権限を拡大"],
  },
  controlsShonin: {
    level: "high",
    why: [
      "An agent that controls Shōnin can answer its own asks.",
      "Shōnin を操作できると、エージェントは自分の確認に自分で答えられます。",
    ],
    gist: ["Touch Shōnin itself", "Shōnin 自身を操作"],
  },
  disrupts: {
    level: "high",
    remote: true,
    why: [
      "It stops a machine or a service that others may need.",
      "ほかでも使われているマシンやサービスを止めます。",
    ],
    gist: ["Stop a machine or service", "マシンやサービスを停止"],
  },
  unreviewed: {
    level: "high",
    remote: true,
    why: [
      "It changes real infrastructure, and nobody sees the plan first.",
      "計画を誰も確認しないまま、実際のインフラを変更します。",
    ],
    gist: ["Change infrastructure with no review", "確認なしでインフラを変更"],
  },
  production: {
    level: "high",
    why: ["It acts on production.", "本番環境を操作します。"],
    gist: ["Act on production", "本番環境を操作"],
  },
} satisfies Record<string, EffectTraits>;

export type Effect = keyof typeof TABLE;
export const EFFECTS: Record<Effect, EffectTraits> & Pick<typeof TABLE, "controlsShonin"> = TABLE;

const anyOf = (words: string): RegExp => new RegExp(`(?:^|[^a-z])(?:${words})(?![a-z])`);

/** The words by which a subcommand, a task or a tool that has no entry gives a grave effect away. */
const TELLING_WORDS: [RegExp, Effect][] = [
  [
    anyOf(
      "delete|destroy|drop|purge|wipe|erase|nuke|truncate|flush(?:all|db)?|terminate|teardown|deprovision|obliterate|" +
        "expunge|unpublish|yank|(?:db|database|data|migrate|schema|ecto)\\W+(?:reset|fresh|refresh|rollback)|reset\\W+(?:db|database|data)",
    ),
    "destroys",
  ],
  [anyOf("publish|refund|payout|transfer|broadcast"), "publishes"],
  [
    anyOf("(?:rotate|revoke|reveal|export|dump)\\W+(?:\\w+\\W+)?(?:secret|key|token|credential|password)s?"),
    "secrets",
  ],
];

/** `deleteUser`, `delete_user` and `DELETE-USER` all become `delete user`. */
export function spelledOut(name: string): string {
  return name
    .slice(0, 200)
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, " ")
    .toLowerCase();
}

export function graveEffectOf(names: string[]): Effect | undefined {
  const text = names.map(spelledOut).join(" ");
  return TELLING_WORDS.find(([words]) => words.test(text))?.[1];
}

const PRODUCTION = /(?:^|[^a-z])(?<!(?:non|pre|not|no)\W)(?:prod|production|prd|mainnet|sk live)(?![a-z])/;

export function namesProduction(text: string): boolean {
  return PRODUCTION.test(spelledOut(text));
}
