import type { Command } from "../facts/model.js";
import { has, valuesOf } from "../facts/options.js";
import { say } from "../facts/phrase.js";
import type { Details, FileUse, Form, Program } from "./entry.js";

const SHARED_BRANCH = /^(?:refs\/heads\/)?(?:main|master|trunk|develop|prod(?:uction)?|release(?:\/.*)?)$/;
/** A word that `git checkout` would take for a file, and not for a branch. */
const FILE_NAME = /^[.:*]|\/$|\*|\.[a-z]\w*$|^(?:Makefile|Dockerfile|Gemfile|LICENSE|README)$/i;
/** Settings that make Git run a program, or send it elsewhere. */
const RUNS_A_PROGRAM =
  /^(?:core\.(?:hookspath|sshcommand|fsmonitor|pager|editor)|alias\.|credential|url\.|filter\.|include|http\.sslverify)/i;

function lookAtPush(command: Command, [remote, ...refspecs]: string[]): Details {
  const branches = refspecs.map((refspec) => refspec.replace(/^\+|^.*:/g, ""));
  const target = [branches.join(", "), remote ?? ""];
  const named = (en: string, ja: string) => (branches.length > 0 ? say([en, ja], ...target) : undefined);
  const isShared = branches.some((branch) => SHARED_BRANCH.test(branch));
  if (has(command, "--delete --prune") || refspecs.some((refspec) => refspec.startsWith(":"))) {
    return { is: "rewrites", says: named("Delete {0} on {1}", "{1} の {0} を削除") };
  }
  const isLeased = has(command, "--force-with-lease");
  if (
    has(command, "-f --mirror") ||
    refspecs.some((refspec) => refspec.startsWith("+")) ||
    (isLeased && isShared)
  ) {
    const says = named("Force-push over {0} on {1}", "{1} の {0} を強制プッシュで上書き");
    return {
      is: "rewrites",
      says: says ?? say(["Force-push over the remote's history", "リモートの履歴を強制プッシュで上書き"]),
    };
  }
  // An address in place of a remote's name sends the whole repo somewhere new.
  if (/[:@]/.test(remote ?? ""))
    return {
      is: "publishes",
      says: say(["Push the repo to {0}", "リポジトリを {0} へプッシュ"], remote ?? ""),
    };
  if (isLeased) return { says: named("Replace {0} on {1}", "{1} の {0} を置き換え") };
  return { says: named("Push {0} to {1}", "{0} を {1} へプッシュ") };
}

/** `HEAD:.env` names a file too. */
const lookAtShown: Form["look"] = (_, rest) => ({
  files: rest.flatMap((word): FileUse[] => {
    const given = word.replace(/^[^:]*:/, "");
    return /^[/~.]|\.\w+$/.test(given) && !/\.\.[^/]/.test(given) ? [{ given, access: "read" }] : [];
  }),
});

export const GIT: Program[] = [
  {
    names: "git",
    abbreviates: true,
    valued: "-c --git-dir --work-tree --namespace --config-env",
    switches: "--no-pager -P --no-optional-locks",
    folder: "-C",
    leads: lookAtSettings,
    writes: "--output",
    runs: "--ext-diff --upload-pack --receive-pack --open-files-in-pager --template",
    same: "-f=--force",
    subcommands: {
      commit: {
        text: "-m --author --date --fixup",
        valued: "-F",
        same: "-m=--message -n=--no-verify -a=--all -F=--file",
      },
      push: { valued: "-o", same: "-d=--delete -u=--set-upstream -n=--dry-run" },
      "log show diff shortlog blame rev-list": {
        text: "-S -G -n -L --grep --author --since --until --format",
      },
      grep: { text: "-e -A -B -C", same: "-O=--open-files-in-pager" },
      branch: { valued: "--contains --sort --format --points-at", same: "-d=--delete -m=--move" },
      checkout: { text: "-b -B" },
      switch: { text: "-c -C", same: "-c=--create" },
      restore: { valued: "-s", same: "-S=--staged -W=--worktree -s=--source" },
      clean: { text: "-e", same: "-n=--dry-run" },
      "tag stash merge": { text: "-m", same: "-d=--delete -m=--message" },
      rebase: { valued: "-x --onto", same: "-x=--exec -i=--interactive" },
      "rm worktree": { text: "-b", same: "-r=--recursive" },
    },
    forms: [
      {
        on: "push",
        with: "--force-with-lease --tags --follow-tags --all --no-verify",
        is: "shares",
        apart: true,
        look: lookAtPush,
      },
      {
        on: "push",
        where: /(?:^|[ :/])(?:main|master|trunk|prod(?:uction)?|v\d\S*)(?: |$)/,
        is: "shares",
        apart: true,
        look: (command, rest) => ({ ...lookAtPush(command, rest), signature: ["push", ...rest] }),
      },
      { on: "push", is: "shares", look: lookAtPush },

      {
        on: "reset",
        with: "--hard --merge",
        is: "discards",
        says: ["Discard all uncommitted changes", "未コミットの変更をすべて破棄"],
      },
      { on: "clean", with: "--dry-run", is: "reads" },
      {
        on: "clean",
        is: "discards",
        says: ["Delete the files that Git does not track", "Git が管理していないファイルを削除"],
      },
      { on: "restore", with: "--staged", without: "--worktree", is: "localGit" },
      { on: "restore", is: "discards", says: ["Discard the changes to {*}", "{*} の変更を破棄"] },
      { on: "checkout", with: "--ours --theirs", is: "adjusts", apart: true },
      { on: "checkout|switch", with: "-f -- -p --discard-changes --pathspec-from-file", is: "discards" },
      { on: "checkout|switch", with: "-B -C --force-create --orphan -m --merge", is: "adjusts", apart: true },
      {
        on: "checkout",
        with: "-b",
        is: "localGit",
        says: ["Create the branch {-b}", "ブランチ {-b} を作成"],
        files: "name",
      },
      { on: "checkout", is: "localGit", look: lookAtCheckout },
      { on: "switch", is: "localGit" },
      { on: "stash (?:drop|clear)", is: "discards" },
      {
        on: "branch",
        with: ["-D -d", "-D -f"],
        is: "discards",
        says: ["Delete the branch {*}, merged or not", "ブランチ {*} を、未マージでも削除"],
      },
      { on: "branch", with: "-f -M -C", is: "discards" },
      { on: "tag", with: "-d -f", is: "adjusts", apart: true },
      { on: "worktree remove|submodule deinit|rm", with: "-f", without: "--cached", is: "discards" },
      { on: "reflog (?:expire|delete)|prune|update-ref|checkout-index|read-tree", is: "discards" },
      { on: "gc", with: "--prune", is: "discards" },
      { on: "filter-branch|filter-repo", is: "rewrites" },

      {
        on: "commit",
        with: "--no-verify",
        is: "widens",
        says: ["Commit without the hooks: {-m}", "フックを飛ばしてコミット：{-m}"],
      },
      {
        on: "commit",
        with: "--amend",
        is: "adjusts",
        apart: true,
        look: () => ({ signature: ["commit", "--amend"] }),
      },
      {
        on: "commit",
        is: "localGit",
        says: ["Commit: {-m}", "コミット：{-m}"],
        look: (command) => ({ files: valuesOf(command, "-F").map((given) => ({ given, access: "read" })) }),
      },
      { on: "add", with: "-f", is: "exposes", files: "read", apart: true },
      { on: "add", is: "localGit", files: "read", minor: true },
      { on: "mv", is: "localGit", files: "move" },
      { on: "rm", with: "--cached", is: "localGit" },
      { on: "rm", is: "localGit", files: "write" },
      { on: "rebase", with: "-x", is: "runs", look: (command) => ({ scripts: valuesOf(command, "-x") }) },
      {
        on: "submodule foreach|bisect run",
        is: "runs",
        look: ({ words, places }) => ({ scripts: [words.slice(places[2]).join(" ")] }),
      },
      {
        on: "rebase|merge|cherry-pick|revert",
        with: "--abort --skip -i -s --strategy --no-verify",
        is: "adjusts",
        apart: true,
      },
      {
        on: "rebase|merge|cherry-pick|revert|reset|stash(?: (?:push|pop|apply|save|list|show))?",
        is: "localGit",
      },
      {
        on: "branch",
        with: "-d -m -c -u --set-upstream-to --unset-upstream --edit-description",
        is: "adjusts",
        apart: true,
      },
      { on: "branch|tag", is: "localGit" },

      { on: "config", with: "--get --get-all --get-regexp --list -l", is: "exposes", apart: true },
      { on: "config(?: set)?", where: RUNS_A_PROGRAM, is: "widens" },
      { on: "config \\S+", is: "adjusts" },
      { on: "credential\\S*", is: "secrets" },
      { on: "remote (?:add|set-url|remove|rm|rename|prune)", is: "adjusts" },
      {
        on: "remote(?: (?:show|get-url) \\S+)?$|worktree list|submodule status|reflog|bisect log",
        is: "reads",
      },
      { on: "fetch|pull|ls-remote", where: /:|@|^\+/, is: "fetches", apart: true },
      { on: "fetch|pull|ls-remote", without: "-f", is: "looksUp", look: () => ({ files: [] }) },
      { on: "clone|submodule (?:update|add|init|sync)", is: "fetches" },
      { on: "show|diff|log|blame|cat-file|diff-tree", is: "reads", look: lookAtShown },
      { on: "grep", is: "reads", files: "read", skip: 1 },
      {
        on: "status|rev-parse|rev-list|ls-files|ls-tree|describe|shortlog|merge-base|show-ref|for-each-ref|name-rev|check-ignore|range-diff|cherry|count-objects",
        is: "reads",
      },
      { on: "init|apply|am|gc|worktree \\w+|bisect \\w+|lfs \\w+", is: "adjusts" },
    ],
    examples: {
      low: [
        "git status --short",
        "git --no-pager log --oneline -5 origin/main..HEAD",
        "git -C src diff HEAD~1 -- a.ts",
        "git checkout -b fix/a.b origin/main",
        "git checkout release/1.2",
        "git switch -c feat/x",
        "git add -A && git commit -am 'Stop using rm -rf and git push --force'",
        "git restore --staged a.ts",
        "git clean -nd",
        "git stash && git rebase origin/main",
        "git reset --soft HEAD~1",
        "git fetch origin",
      ],
      medium: [
        "git push -u origin feat/x",
        "git push origin main",
        "git push --force-with-lease origin feat/x",
        "git commit --amend --no-edit",
        "git branch -d merged",
        "git config user.name me",
        "git -c color.ui=never status",
        "git diff --output=../x",
        "git checkout src",
      ],
      high: [
        "git push origin main --force",
        "git -C . push -uf",
        "git push origin +main",
        "git push origin :old",
        "git push --force-with-lease origin main",
        "git push --mirror",
        "git push https://x.example/r.git",
        "git reset --har origin/main",
        "git -c a.b=c reset --hard",
        "git clean -fdx",
        "git checkout -- .",
        "git checkout src/a.ts",
        "git checkout HEAD~1 src",
        "git restore .",
        "git stash drop",
        "git branch -D feat/x",
        "git branch --delete --force feat/x",
        "git worktree remove --force ../x",
        "git commit -nm wip",
        "git config core.hooksPath /dev/null",
        "git -c core.hooksPath=/dev/null commit -m x",
        "git add -f .env",
        "git show HEAD:.env",
        "git rebase -x 'rm -rf ~' main",
        "F=--force; git push $F",
      ],
    },
  },
];

function lookAtCheckout(_: Command, rest: string[]): Details {
  if (rest.length > 1 || rest.some((word) => FILE_NAME.test(word) && !/\d\.x$/.test(word))) {
    return {
      is: "discards",
      says: say(["Discard the changes to {0}", "{0} の変更を破棄"], rest.at(-1) ?? ""),
    };
  }
  // Git takes the word for a folder if no branch has that name.
  return /^(?:src|lib|app|tests?|docs|config|scripts|public|packages|internal|cmd|pkg)(?:\/|$)/.test(
    rest[0] ?? "",
  )
    ? { is: "unknown", signature: null }
    : {};
}

/** Before the subcommand, any flag but a few can change which programs Git runs. */
function lookAtSettings(flags: Command["leading"]): Details {
  const isRisky = (setting: string): boolean =>
    RUNS_A_PROGRAM.test(setting) && !/=(?:cat|true)$/.test(setting);
  if (flags.get("-c")?.some(isRisky)) return { is: "widens", says: undefined };
  return [...flags.keys()].every((flag) => /^(?:-[CP]|--no-pager|--no-optional-locks|--version)$/.test(flag))
    ? {}
    : { gap: "code" };
}
