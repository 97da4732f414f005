// Programs that read, filter and print text.
import { has, valuesOf } from "../facts/options.js";
import { say } from "../facts/phrase.js";
import type { Details, FileUse, Form, Program } from "./entry.js";

const reading = (paths: string[]): FileUse[] => paths.map((given) => ({ given, access: "read" }));

/** A search of many files for such a word is a search for secrets. */
const SEEKS_SECRETS = /passw|secret|api.?key|private.?key|access.?key|AKIA|ghp_|sk_live/i;

const lookAtSearch: Form["look"] = (command, rest): Details => {
  const given = valuesOf(command, "-e");
  const hasOwnPattern = !has(command, "-e -f --files");
  const paths = rest.slice(hasOwnPattern ? 1 : 0);
  const patterns = hasOwnPattern ? rest.slice(0, 1) : given;
  const isWide = command.program !== "grep" || has(command, "-r");
  const printsLines = !has(command, "-l -L -c -q --files");
  const chosen = valuesOf(command, "--include -g").filter((glob) => /^\*?\.(?:env|pem|key)/.test(glob));
  const exposes = isWide && printsLines && patterns.some((pattern) => SEEKS_SECRETS.test(pattern));
  const files = [...paths, ...chosen].map(
    (path): FileUse => ({ given: path, access: printsLines ? "read" : "name" }),
  );
  return { is: exposes ? "exposes" : "reads", files };
};

/** Commands of sed that print, delete or substitute. Others can write a file or run a command. */
const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\\n]|\\.)*/I?)`;
const SED_COMMAND = new RegExp(
  String.raw`\s*(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?\s*!?)?\s*(?:[pdq=]|s([/|#,@:])(?:(?!\1)[^\\\n]|\\.)*\1(?:(?!\1)[^\\\n]|\\.)*\1[gipI\d]*)\s*(?:;|$)`,
  "y",
);

function isPlainSed(script: string): boolean {
  SED_COMMAND.lastIndex = 0;
  // Inside brackets a delimiter ends nothing, so what seems to be a replacement could be commands.
  if (script.length > 2000 || /\[[^\]]*[/|#,@][^\]]*\]/.test(script)) return false;
  while (SED_COMMAND.lastIndex < script.length) if (!SED_COMMAND.test(script)) return false;
  return true;
}

const lookAtSed: Form["look"] = (command, given): Details => {
  // On a Mac, -i takes a suffix, which is usually empty.
  const rest = given[0] === "" ? given.slice(1) : given;
  const scripts = has(command, "-e -f") ? valuesOf(command, "-e") : rest.slice(0, 1);
  const paths = rest.slice(has(command, "-e -f") ? 0 : 1);
  const isPlain =
    scripts.every(isPlainSed) &&
    !has(command, "-f") &&
    !valuesOf(command, "-i").some((suffix) => suffix.includes("/"));
  const gap = isPlain ? undefined : "code";
  if (!has(command, "-i")) return { files: reading(paths), gap };
  const files = paths.map((path): FileUse => ({ given: path, access: "write" }));
  return { is: "edits", says: say(["Edit {0} with sed", "{0} を sed で編集"], paths.join(", ")), files, gap };
};

export const TEXT: Program[] = [
  {
    names:
      "cat tac nl head tail wc cut tr paste column fold rev comm cmp diff od hexdump strings file md5sum sha1sum sha256sum shasum cksum bat",
    valued: "-n -c --lines --bytes",
    reads: "--files0-from --from-file --to-file",
    runs: "--pager --compile",
    forms: [
      {
        is: "reads",
        filters: true,
        look: ({ program, words }, rest) => {
          // -n and -c take a value only for some of these, and the sets of `tr` are no files.
          const operands = /^(?:head|tail|cut)$/.test(program)
            ? rest
            : words.slice(1).filter((word) => !word.startsWith("-"));
          const paths =
            program === "tr"
              ? []
              : operands.filter((word) => !/^[\d,+-]*$|^\W$/.test(word) || /[./~*]/.test(word));
          const isCounted = /^(?:wc|file|\w+sum)$/.test(program);
          return { files: paths.map((given) => ({ given, access: isCounted ? "name" : "read" })) };
        },
      },
    ],
    examples: {
      low: [
        "cat -n src/a.ts",
        "head -n 20 README.md",
        "wc -c a b",
        "diff -u a b",
        "cat .env.example",
        "ls | cut -d ' ' -f 1",
      ],
      medium: ["cat /etc/hosts", "tail -f ../server.log"],
      high: ["cat .env", "cat -n .env", "head ~/.ssh/id_rsa", "cat < ~/.aws/credentials", "cat .env*"],
    },
  },
  {
    names: "sort",
    valued: "-k -t --key --field-separator",
    writes: "-o --output",
    forms: [
      {
        is: "reads",
        files: "read",
        filters: true,
        only: "-b -d -f -g -h -k -n -r -s -t -u -V -M -o --output --key --reverse --unique --numeric-sort",
      },
    ],
    examples: {
      low: ["sort -rn -k2 counts.txt"],
      medium: ["sort --compress-program=x big"],
      high: ["sort -o ~/.bashrc a"],
    },
  },
  {
    names: "uniq xxd",
    valued: "-f -s -w -l",
    forms: [
      {
        is: "reads",
        filters: true,
        look: (_, [from, to]) => ({
          files: [
            ...reading(from ? [from] : []),
            ...(to ? [{ given: to, access: "write", isAside: true } as const] : []),
          ],
        }),
      },
    ],
    examples: { low: ["sort a | uniq -c"], high: ["uniq a ~/.zshrc"] },
  },
  {
    names: "base64",
    valued: "-w",
    reads: "-i",
    writes: "-o",
    forms: [{ is: "reads", files: "read" }],
    examples: { low: ["base64 logo.png"], high: ["base64 ~/.ssh/id_rsa", "echo cm0= | base64 -d | sh"] },
  },
  {
    names: "grep egrep fgrep",
    text: "-e -A -B -C -m --include --exclude --exclude-dir",
    same: "-e=--regexp -f=--file -r=--recursive -l=--files-with-matches -c=--count -R=--dereference-recursive",
    reads: "-f",
    // -R follows links, wherever they lead.
    forms: [
      { is: "reads", filters: true, without: "-R", look: lookAtSearch },
      { is: "exposes", files: "read", skip: 1, apart: true },
    ],
    examples: {
      low: ["grep -rn TODO src", "grep -e '/etc/x' -A3 a.txt", "grep -n 'rm -rf /' notes.md"],
      medium: ["grep -r API_KEY .", "grep -r x ~"],
      high: ["grep DATABASE .env", "grep -r --include=.env = ."],
    },
  },
  {
    names: "rg",
    text: "-e -A -B -C -m -g -t -T -r -M -d --iglob --type --type-not --replace --max-count --context --max-depth --color --sort",
    same: "-e=--regexp -f=--file -g=--glob -l=--files-with-matches -c=--count",
    reads: "-f",
    runs: "--pre --hostname-bin -z --search-zip",
    forms: [{ is: "reads", filters: true, without: "-L --follow", look: lookAtSearch }],
    examples: {
      low: ["rg -n 'fn main' -g '*.rs'", "rg --files src"],
      medium: ["rg --pre ./x foo"],
      high: ["rg . .env"],
    },
  },
  {
    names: "sed gsed",
    text: "-e",
    valued: "-f",
    same: "-e=--expression -f=--file -i=--in-place",
    abbreviates: true,
    forms: [{ is: "reads", filters: true, look: lookAtSed }],
    examples: {
      low: [
        "sed -n '10,40p' src/a.ts",
        "sed -i 's/a/b/g' src/a.ts",
        "sed -i '' -e 's|a|b|' src/a.ts",
        "sed -i.bak /x/d a",
      ],
      medium: ["sed 's/a/b/e' a", "sed 'w ../x' a"],
      high: ["sed -i s/a/b/ .github/workflows/ci.yml"],
    },
  },
  {
    names: "awk gawk mawk",
    text: "-F -v",
    forms: [
      {
        is: "reads",
        filters: true,
        only: "-F -v",
        look: (_, [script = "", ...paths]) => ({
          files: reading(paths),
          code: /system|getline|ENVIRON|ARG[VC]|@|(?<!\|)\|(?!\|)|print.*>/s.test(script)
            ? [script]
            : undefined,
        }),
      },
      { is: "unknown", look: () => ({ gap: "code" }) },
    ],
    examples: {
      low: ["awk -F, '$2 > 1 {print $1}' a.csv"],
      medium: [`awk '{print > "out"}' a`],
      high: [`awk 'BEGIN {system("rm -rf ~")}'`],
    },
  },
  {
    names: "jq yq",
    valued: "--indent -o --arg --argjson",
    forms: [
      { with: "-i --inplace", is: "edits", files: "write", skip: 1 },
      { where: /\$ENV|(?<![.\w])(?:str)?env\b|\b(?:load\w*|import|include)[(·]/, is: "exposes", apart: true },
      {
        is: "reads",
        files: "read",
        skip: 1,
        filters: true,
        only: "-r -c -s -e -n -S -R -j -M -C -P -o --indent --raw-output --compact-output --slurp --tab",
      },
    ],
    examples: {
      low: ["jq -r .version package.json"],
      medium: ["jq -n env"],
      high: ["jq . ~/.docker/config.json"],
    },
  },
  {
    names: "tee",
    forms: [{ is: "edits", files: "write", minor: true }],
    examples: { low: ["npm test | tee test.log"], high: ["echo x | tee -a ~/.zshrc"] },
  },
  {
    names:
      "echo printf true false : sleep exit pwd whoami id uname which type seq basename dirname nproc uptime free wait",
    forms: [{ is: "prints", without: "-v" }],
    examples: {
      low: ["echo 'rm -rf /'", 'echo "exit $?"', "sleep 5", "echo hi > notes.txt"],
      medium: ["printf -v PATH x", "echo hi > ../notes.txt", "> src/a.ts"],
      high: [
        "echo $GITHUB_TOKEN",
        "echo key >> ~/.ssh/authorized_keys",
        "echo x > /dev/sda",
        ": > ~/notes.txt",
      ],
    },
  },
  {
    names: "date hostname",
    valued: "-d --date",
    forms: [{ is: "prints", only: "-u -d -I -R --date --utc --iso-8601", where: /^(?:\+.*)?$/ }],
    examples: { low: ["date +%F"], medium: ["date -s 2020-01-01", "hostname other"] },
  },
];
