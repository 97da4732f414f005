// What common commands do, in plain words. The gravest come first.
import type { Bilingual } from "../../protocol/card.js";
import { INTERPRETER, programOf, runsItsInput, SHELL, textOf } from "../shell/programs.js";
import type { ShellCommand } from "../shell/read.js";

/** English is a verb phrase. Japanese ends in a noun that takes します, so that it can also stand in a list. */
export const ACTIONS = {
  disk: ["overwrite a disk or raw data", "ディスクやデータを直接上書き"],
  deleteTree: ["delete folders and all that is in them", "フォルダを中身ごと削除"],
  delete: ["delete files", "ファイルを削除"],
  runInput: ["run its input as code", "受け取った内容をコードとして実行"],
  computed: ["run a command that is only known at run time", "実行時に決まるコマンドを実行"],
  power: ["shut down or restart the machine", "マシンを停止または再起動"],
  privilege: ["act as another user or as root", "管理者や別のユーザーの権限を使用"],
  forcePush: ["overwrite or delete history on a Git remote", "Git リモートの履歴を上書きまたは削除"],
  discard: ["discard work in Git", "Git の変更や履歴を破棄"],
  resources: ["delete containers or cloud resources", "コンテナやクラウドのリソースを削除"],
  database: ["run database commands", "データベースを操作"],
  permissions: ["change permissions or owners", "権限や所有者を変更"],
  kill: ["stop processes", "プロセスを停止"],
  services: ["manage services or scheduled jobs", "サービスや定期ジョブを操作"],
  publish: ["publish a package", "パッケージを公開"],
  push: ["push to a Git remote", "Git リモートへプッシュ"],
  remote: ["work on another machine", "別のマシンを操作"],
  transfer: ["copy files to or from another place", "ファイルを転送または同期"],
  packages: ["install or remove packages", "パッケージを導入または削除"],
  script: ["run a script", "スクリプトを実行"],
  network: ["send or fetch data over the network", "ネットワークでデータを送受信"],
  move: ["move or rename files", "ファイルを移動または名前変更"],
  write: ["write to files", "ファイルを作成または上書き"],
  copy: ["copy or link files", "ファイルをコピーまたはリンク"],
  // An unknown program could do anything, so it ranks above all that is known to be mild.
  unknown: ["run other programs", "その他のプログラムを実行"],
  git: ["run Git", "Git を実行"],
  create: ["create files or folders", "ファイルやフォルダを作成"],
  variables: ["set variables", "変数を設定"],
  read: ["read or list files", "ファイルの内容や一覧を表示"],
  print: ["print text", "テキストを表示"],
  folder: ["change folder", "作業フォルダを変更"],
} as const satisfies Record<string, [Bilingual["en"], Bilingual["ja"]]>;
export type Action = keyof typeof ACTIONS;

const PACKAGE_MANAGERS = "npm|pnpm|yarn|pip|pip3|pipx|uv|apt|apt-get|dnf|yum|apk|brew|cargo|gem|conda";

/** The program, what its arguments must hold, and what it then does. The first that fits counts. */
const RULES: [programs: string, action: Action, given?: RegExp][] = [
  ["dd|mkfs|wipefs|fdisk|parted", "disk"],
  ["rm", "deleteTree", / (?:-[a-zA-Z]*[rR]|--r)/],
  ["rm|rmdir|unlink|shred", "delete"],
  ["find", "delete", / -delete /],
  ["rsync", "delete", / --(?:del|remove-source)/],
  ["shutdown|reboot|poweroff|halt", "power"],
  ["systemctl", "power", / (?:reboot|poweroff|halt) /],
  ["sudo|doas|su|runuser", "privilege"],
  ["git", "forcePush", /^(?=.* push ).* (?:-[a-z]*[fd] |--force|--delete|--mirror|--prune|[+:]\S)/s],
  ["git", "push", / push /],
  [
    "git",
    "discard",
    / (?:--hard|clean|restore|rm|-D|drop|clear|filter-branch) |^(?=.* checkout ).* (?:--|\.|-f) /s,
  ],
  ["git", "git"],
  [
    "docker|podman|kubectl|helm|terraform|aws|gcloud|az",
    "resources",
    / (?:rmi?|rb|prune|delete|destroy|uninstall|terminate)[ -]/,
  ],
  ["psql|mysql|mariadb|sqlite3|mongosh|redis-cli|dropdb", "database"],
  ["chmod|chown|chgrp|setfacl", "permissions"],
  ["kill|pkill|killall", "kill"],
  ["systemctl|service|launchctl|crontab", "services"],
  [PACKAGE_MANAGERS, "publish", /^ publish /],
  [PACKAGE_MANAGERS, "packages", /^ (?:-\S+ |pip ){0,4}(?:install|i|ci|add|remove|uninstall|purge|upgrade) /],
  ["ssh", "remote"],
  ["scp|sftp|rsync", "transfer"],
  ["source|.|eval", "script"],
  ["curl|wget|nc", "network"],
  ["mv", "move"],
  ["tee|truncate", "write"],
  ["sed", "write", / (?:-[a-zA-Z]*i|--in-place)/],
  ["cp|ln", "copy"],
  ["mkdir|touch", "create"],
  ["export|declare|local|readonly|unset", "variables"],
  ["cat|ls|head|tail|wc|grep|stat|du|pwd", "read"],
  ["echo|printf", "print"],
  ["cd", "folder"],
];

const RULES_OF = new Map<string, typeof RULES>();
for (const rule of RULES) {
  for (const program of rule[0].split("|")) RULES_OF.set(program, [...(RULES_OF.get(program) ?? []), rule]);
}

/** Wrappers that add nothing to what the command inside them does. */
const TRANSPARENT = /^(?:nice|ionice|timeout|stdbuf|exec|time|builtin|command|nohup|setsid|xargs|eval)$/;

export function actionsOf({ words, node, delegates }: ShellCommand): Action[] {
  const name = textOf(words[0]);
  const program = programOf(words);
  const sets: Action[] = node.prefix.some(({ type }) => type === "Assignment") ? ["variables"] : [];
  if (words.length === 0) return sets;
  if (/[$`*?{]/.test(program) || /[`(]/.test(name)) return ["computed", ...sets];
  // `./ls` is not the `ls` that people know.
  const isStandard = /^(?:(?:\/usr(?:\/local)?)?\/s?bin\/)?[^/]*$/.test(name);
  const own: Action[] = isStandard ? sets : ["unknown", ...sets];
  if (delegates && (TRANSPARENT.test(program) || SHELL.test(program))) return own;
  if (delegates && program === "env") return ["variables", ...own];
  if (SHELL.test(program) || INTERPRETER.test(program)) {
    const hasOwnText = node.redirects.some(({ type }) => type !== "Redirect");
    return [runsItsInput(words) && !hasOwnText ? "runInput" : "script", ...sets];
  }
  const given = ` ${words.slice(1).map(textOf).join(" ")} `;
  const rules = RULES_OF.get(/^mkfs\.\w+$/.test(program) ? "mkfs" : program);
  const action = rules?.find(([, , pattern]) => pattern?.test(given) ?? true)?.[1];
  if (!isStandard && (action === undefined || rankOf(action) > rankOf("unknown"))) return own;
  const saves =
    program === "wget" || (program === "curl" && / (?:-[a-zA-Z]*[oO] |--output|--remote-name)/.test(given));
  return [action ?? "unknown", ...(saves ? (["write"] as const) : []), ...own];
}

const RANKED = Object.keys(ACTIONS);

export function rankOf(action: Action): number {
  return RANKED.indexOf(action);
}
