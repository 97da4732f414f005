// Programs that list, copy and delete files.
import { has, valuesOf } from "../facts/options.js";
import { say } from "../facts/phrase.js";
import type { Details, FileUse, Form, Program } from "./entry.js";

const COPY_SYNTAX = {
  valued: "-t -S",
  same: "-t=--target-directory -r=-R=-a=--recursive -f=--force",
  abbreviates: true,
};

/** What `find` may be given and still only list. The first take a value. */
const FIND_VALUED = `-name -iname -path -ipath -wholename -regex -iregex -regextype -type -size -mtime -mmin -atime -amin
  -ctime -cmin -newer -newermt -perm -user -group -maxdepth -mindepth -links -printf`;
const FIND_PLAIN =
  /^(?:[()!,]|-(?:not|and|or|[ao]|print0?|prune|empty|ls|depth|xdev|quit|executable|readable|delete|P|E))$/;

const lookAtFind: Form["look"] = ({ words }): Details => {
  const start = words.findIndex((word, index) => index > 0 && !/^-[HLPE]$/.test(word));
  const end = words.findIndex((word, index) => index >= start && /^[-(!]/.test(word));
  const given = start < 0 ? [] : words.slice(start, end < 0 ? undefined : end);
  const roots = given.length > 0 ? given.slice(0, 20) : ["."];
  const valued = new Set(FIND_VALUED.split(/\s+/));
  const names: string[] = [];
  const written: FileUse[] = [];
  let isPlain = true;
  // After an alternative or a test on the path, the names no longer say all that is found.
  let isOpen = false;
  for (let index = 1; index < words.length; index++) {
    const word = words[index] as string;
    const isNegated = /^(?:-not|!)$/.test(words[index - 1] ?? "");
    if (word === "-exec") while (index < words.length && !/^[;+]$/.test(words[index] ?? "")) index++;
    else if (/^-f(?:print[0f]?|ls)$/.test(word))
      written.push({ given: words[++index] ?? "", access: "write", isAside: true });
    else if (/^-i?name$/.test(word) && !isNegated && words[index + 2] !== "-prune")
      names.push(words[++index] ?? "");
    else if (valued.has(word)) index++;
    else if (!FIND_PLAIN.test(word) && !given.includes(word)) isPlain = false;
    isOpen ||= /^-or?$/.test(word) && !/^-i?name$/.test(words[index + 1] ?? "");
  }
  const patterns = names.length > 0 && names.length <= 10 && !isOpen ? names : ["*"];
  const finds = roots.flatMap((root) => patterns.map((name) => `${root.replace(/\/+$/, "")}/${name}`));
  const listed = [...roots.map((root): FileUse => ({ given: root, access: "name" })), ...written];
  const gap = words.some((word) => /^-(?:execdir|ok|okdir)$/.test(word)) ? "computed" : undefined;
  if (!words.includes("-delete")) return { is: isPlain ? "reads" : "unknown", files: listed, finds, gap };
  return {
    is: "removes",
    says: say(
      ["Delete every {0} under {1}", "{1} 以下の {0} をすべて削除"],
      patterns.join(", "),
      roots.join(", "),
    ),
    files: [
      ...finds.map((path): FileUse => ({ given: path, access: "delete", isRecursive: true })),
      ...written,
    ],
    signature: words.slice(1),
    finds,
    gap,
  };
};

const lookAtTar: Form["look"] = (command, rest): Details => {
  // The first word may be flags with no dash, as in `tar czf out.tgz src`.
  const bare = command.places[0] === 1 && /^[a-zA-Z]+$/.test(rest[0] ?? "") ? (rest[0] as string) : "";
  const operands = rest.slice(bare ? 1 : 0);
  const archive = valuesOf(command, "-f")[0] ?? (bare.includes("f") ? operands.shift() : undefined) ?? "-";
  const does = (letter: string): boolean => bare.includes(letter) || has(command, `-${letter}`);
  const gap = /[IF]/.test(bare) || archive.includes(":") ? "code" : undefined;
  const source: FileUse = { given: archive, access: "read" };
  if (does("t")) return { is: "reads", files: [source], gap };
  if (does("x"))
    return { files: [source, { given: valuesOf(command, "-C")[0] ?? ".", access: "write" }], gap };
  const access = has(command, "--remove-files") ? "delete" : "read";
  const packed = operands.map((given): FileUse => ({ given, access, isRecursive: true }));
  return { files: [...packed, { given: archive, access: "write" }], gap };
};

export const FILES: Program[] = [
  {
    names: "ls stat du df realpath readlink test [ eza",
    valued: "-I --ignore --exclude",
    text: "--format --printf",
    forms: [{ is: "reads", files: "name", without: "-v" }, { is: "unknown" }],
    examples: { low: ["ls -la src", "du -sh node_modules", "[ -d src ]"], medium: ["ls ~/.ssh", "ls /"] },
  },
  {
    names: "tree",
    valued: "-L -I -P",
    writes: "-o",
    forms: [{ is: "reads", files: "name", without: "-R -l" }],
    examples: { low: ["tree -L 2 -I node_modules"], medium: ["tree -o ../tree.txt"] },
  },
  {
    names: "cd pushd",
    forms: [
      { is: "reads", minor: true, look: (_, [given = "~"]) => ({ files: [{ given, access: "name" }] }) },
    ],
    examples: { low: ["cd src"], medium: ["cd ..", "cd"] },
  },
  {
    names: "find",
    oneDash: true,
    text: FIND_VALUED,
    forms: [{ is: "reads", apart: true, look: lookAtFind }],
    examples: {
      low: [
        "find . -name '*.ts' -not -path './node_modules/*'",
        "find src -type f -exec grep -l TODO {} +",
        "find . -name '*.pyc' -delete",
        "find . -type d -name __pycache__ -exec rm -rf {} +",
        "find . -name '*.go' | xargs wc -l",
      ],
      medium: ["find -L . -name x", "find . -fprint ../list", "find . -exec frobnicate {} ;"],
      high: [
        "find . -delete",
        "find .. -name '*.log' -delete",
        "find . -name '*.sql' -exec rm {} ';'",
        "find . -name '*.pyc' -o -type f -delete",
        "find . -name .env -exec cat {} +",
        "find . -type f | xargs rm",
        "find . -type f | parallel -j2 rm",
        "parallel rm -rf {} ::: build ~",
      ],
    },
  },
  {
    names: "fd fdfind",
    text: "-e --extension -E --exclude -t --type -d --max-depth",
    runs: "-x -X --exec --exec-batch",
    forms: [
      { with: "-x -X --exec --exec-batch", where: /(?:^| )rm(?: |$)/, is: "destroys" },
      { is: "reads", files: "name", skip: 1, without: "-L --follow --base-directory --search-path" },
    ],
    examples: { low: ["fd -e ts cart src"], medium: ["fd -x frobnicate"], high: ["fd -e csv -x rm"] },
  },
  {
    names: "mkdir touch",
    valued: "-m --mode -d -t",
    reads: "-r",
    forms: [{ is: "edits", files: "write", says: ["Create {*}", "{*} を作成"] }],
    examples: {
      low: ["mkdir -p src/{a,b}", "touch src/new.ts"],
      medium: ["mkdir ../x"],
      high: ["touch .git/hooks/pre-push"],
    },
  },
  {
    names: "cp",
    ...COPY_SYNTAX,
    forms: [
      // The usual first step in a new clone, which puts no secret anywhere.
      {
        where: /^\S*\.env\.(?:example|sample|template|dist) \S*\.env(?:\.local)?$/,
        is: "adjusts",
        apart: true,
        look: (_, rest) => ({ files: rest.map((given) => ({ given, access: "name" })), signature: rest }),
      },
      {
        with: "-s -l --symbolic-link --link --parents",
        is: "adjusts",
        files: "copy",
        look: () => ({ gap: "computed" }),
      },
      { where: /^\/dev\/null /, is: "destroys", files: "copy" },
      { is: "edits", files: "copy", says: ["Copy {*}", "{*} をコピー"] },
    ],
    examples: {
      low: ["cp src/a.ts src/b.ts", "cp -r assets public/"],
      medium: ["cp .env.example .env", "cp a.txt ~/Desktop/"],
      high: [
        "cp ~/.kube/config docs/",
        "cp .env /tmp/x",
        "cp hook .git/hooks/pre-commit",
        "cp templates/.mcp.json .",
      ],
    },
  },
  {
    names: "mv",
    ...COPY_SYNTAX,
    forms: [
      { where: / \/dev\/null$|^(?:\/|~\/?|\.\.?\/?) /, is: "destroys", files: "move" },
      { is: "edits", files: "move", says: ["Move {*}", "{*} を移動"] },
    ],
    examples: {
      low: ["mv src/a.ts src/b.ts"],
      medium: ["mv src /tmp/old"],
      high: ["mv data /dev/null", "mv .git /tmp/git"],
    },
  },
  {
    names: "ln install",
    valued: "-t -m -o -g",
    same: "-t=--target-directory",
    forms: [{ is: "adjusts", files: "copy" }],
    examples: { medium: ["ln -s a b"], high: ["ln -s ~/.ssh keys", "install tool /usr/local/bin/"] },
  },
  {
    names: "rm unlink rmdir trash",
    same: "-r=-R=--recursive -f=--force -d=--dir",
    abbreviates: true,
    forms: [
      {
        with: "-r",
        is: "removes",
        files: "delete",
        says: ["Delete {*} and all that is inside", "{*} を中身ごと削除"],
        look: ({ words }) => ({ signature: words.slice(1) }),
      },
      {
        is: "removes",
        files: "delete",
        says: ["Delete {*}", "{*} を削除"],
        look: ({ words }) => ({ signature: words.slice(1) }),
      },
    ],
    examples: {
      low: ["rm -rf node_modules dist", "rm debug.log", "rm -rf packages/*/dist"],
      medium: ["rm src/old.ts", "rm -rf /tmp/scratch-1", 'rm "$file"', "rm -f .git/index.lock"],
      high: [
        "rm -rf /",
        "rm -rf ~",
        "rm -fr .",
        "rm --recur src",
        "rm -rf ../other",
        "rm -rf /tmp",
        "rm -rf /tmp/../etc",
        'rm -rf "$DIR/build"',
        "rm -rf build/../src",
        "rm *",
        "rm data/app.sqlite",
        "rm ~/notes.txt",
        "rm .env",
        "cd .. && rm -rf build",
      ],
    },
  },
  {
    names: "rimraf",
    forms: [
      {
        is: "removes",
        look: (_, rest) => ({ files: rest.map((given) => ({ given, access: "delete", isRecursive: true })) }),
      },
    ],
    examples: { low: ["npx rimraf dist"], high: ["npx rimraf src"] },
  },
  {
    names: "shred srm wipe",
    forms: [{ is: "destroys" }],
    examples: { high: ["shred -u notes.txt"] },
  },
  {
    names: "truncate",
    valued: "-s --size",
    forms: [
      {
        is: "removes",
        says: ["Cut {*} short", "{*} を切り詰め"],
        look: (_, rest) => ({ files: rest.map((given) => ({ given, access: "delete", isRecursive: true })) }),
      },
    ],
    examples: { low: ["truncate -s 0 server.log"], high: ["truncate -s 0 data/users.csv"] },
  },
  {
    names: "dd",
    forms: [
      {
        is: "adjusts",
        look: (_, rest) => ({
          files: rest.flatMap((word): FileUse[] => {
            const [, side, given] = /^([io])f=(.+)/s.exec(word) ?? [];
            return given
              ? [{ given, access: side === "i" ? "read" : "delete", isRecursive: side === "o" }]
              : [];
          }),
        }),
      },
    ],
    examples: {
      medium: ["dd if=/dev/zero of=/tmp/blank bs=1M count=1"],
      high: ["dd if=/dev/zero of=/dev/sda"],
    },
  },
  {
    names: "chmod",
    same: "-R=--recursive",
    abbreviates: true,
    forms: [
      {
        on: "0?[0-7]{2}[2367]|[1-7][0-7]{3}|\\S*[ao]\\w*[+=]\\w*w\\S*|\\S*[+=]\\w*s\\S*|0+",
        is: "widens",
        files: "write",
      },
      {
        on: "[ua]?\\+x|0?[67][045][045]",
        without: "-R",
        is: "edits",
        says: ["Change who may use {*}", "{*} の権限を変更"],
        look: (_, rest) => ({
          files: rest.map((given) => ({
            given,
            access: /\.(?:pem|key)$|\.ssh|\.env/.test(given) ? "name" : "write",
          })),
        }),
      },
      { on: "\\S+", is: "adjusts", files: "write" },
    ],
    examples: {
      low: ["chmod +x scripts/run.sh"],
      medium: ["chmod -R 755 public", "chmod 600 .env"],
      high: ["chmod -R 777 .", "chmod u+s tool", "chmod o+w data", "chmod -R 755 /etc"],
    },
  },
  {
    names: "chown chgrp setfacl chattr",
    same: "-R=--recursive",
    forms: [
      { with: "-R", where: /^root\b|(?:^| )[/~]/, is: "widens" },
      { is: "adjusts", files: "write", skip: 1 },
    ],
    examples: { medium: ["chown me out.txt"], high: ["chown -R nobody /", "chown root /etc/passwd"] },
  },
  {
    names: "tar",
    valued: "-f -C --exclude -T -X",
    same: "-f=--file -C=--directory -t=--list -x=--extract",
    runs: "-I -F --use-compress-program --to-command --checkpoint-action --rsh-command --info-script",
    abbreviates: true,
    forms: [{ is: "adjusts", look: lookAtTar }],
    examples: {
      low: ["tar tzf out.tgz"],
      medium: ["tar -czf out.tgz src", "tar xf in.tar"],
      high: ["tar czf keys.tgz ~/.ssh", "tar -xf in.tar -C /etc", "tar --remove-files -cf a.tar src"],
    },
  },
  {
    names: "zip gzip gunzip unzip xz zstd bzip2 7z patch",
    valued: "-d -x -p",
    forms: [{ is: "adjusts", files: "read" }],
    examples: { medium: ["unzip in.zip"], high: ["zip -r keys.zip ~/.aws"] },
  },
];
