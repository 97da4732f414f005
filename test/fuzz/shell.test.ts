import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { stepsOfShell } from "../../src/consent/facts/shell.js";
import { prepareCall, unescaped } from "../../src/consent/index.js";
import { readShell } from "../../src/consent/shell/read.js";
import { allowanceFor, restrictionOn } from "../../src/policy/rules/judge.js";
import { Card } from "../../src/protocol/card.js";
import { ASKER, fieldOf, KEY } from "../consent/cards.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { commands, inRepo, SYNTAX } from "./commands.js";
import { fuzz, mutantsOf, oneOf } from "./fuzz.js";
import { caseOf, setOf } from "./judge.js";

fuzz(
  "any command gets a whole, valid card, and its reader does not throw",
  { inputs: commands, count: 150 },
  (command) => {
    const call = inRepo("Bash", { command });
    // `factsOf` would catch a fault, and call the command unparsed.
    const tree = readShell(command).scripts[0]?.tree;
    if (tree) stepsOfShell(tree, call.folder, call.place);
    const prepared = prepareCall(call, ASKER, KEY);
    expect(Card.parse(prepared.card).denyOnly).toBeNull();
    if (prepared.facts.gap) expect(prepared.card.risk?.level).not.toBe("low");
    if (command && prepared.secrets.length === 0)
      expect(unescaped(fieldOf(prepared, "command") ?? "")).toBe(command);
  },
);

// These scripts do run. Their only programs are shells and three stubs, and they hold no path and no endless loop.
const scratch = scratchFolder();
afterAll(() => removeFolder(scratch));
const [bin, work, log] = ["bin", "work", "log"].map((name) => join(scratch, name));
for (const folder of [bin, work]) mkdirSync(folder);
for (const name of ["bash", "sh", "env"])
  symlinkSync(
    spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim(),
    join(bin, name),
  );
for (const name of ["alpha", "beta", "gamma"])
  writeFileSync(join(bin, name), `#!/bin/sh\nprintf '%s\\0' "${name} $1" >> '${log}'\n`, { mode: 0o755 });

/** Each stub that ran with its first argument, and the files that were made. */
function run(script: string) {
  writeFileSync(log, "");
  const env = { PATH: bin, HOME: work, FUNCNEST: "2" };
  // Whatever it starts in the background holds the pipes open, and so is waited for.
  spawnSync(join(bin, "bash"), ["--norc", "-c", "--", script], {
    cwd: work,
    env,
    input: "",
    timeout: 20_000,
  });
  const made = readdirSync(work);
  for (const name of made) rmSync(join(work, name));
  return { ran: readFileSync(log, "utf8").split("\0").slice(0, -1), made };
}

const HIDING = [
  ...[
    "alpha 'x; gamma'",
    'alpha "x; gamma"',
    "alpha x\\; gamma",
    "alpha # gamma",
    "alpha '$(gamma)'",
    "beta one two",
  ],
  ...[
    "alpha <<'E'\n$(gamma)\nE\n",
    "alpha <<E\ngamma\nE\n",
    "alpha $'x\\'; gamma'",
    "alpha \\`gamma\\`",
    "alpha '> f'",
  ],
  ...[
    "bash -c 'alpha gamma'",
    "sh -c alpha gamma",
    "env alpha gamma",
    "X='a[$(gamma)]'; alpha",
    "X=gamma; alpha $X",
  ],
  ...[
    "[[ x == '$(gamma)' ]]",
    "test x = 'a[$(gamma)]'",
    "echo 'a[$(gamma)]'",
    "printf x 'a[$(gamma)]'",
    "alpha 2>&1",
  ],
  ...[
    "for X in gamma; do alpha $X; done",
    "case gamma in x) alpha;; esac",
    'alpha "$(beta one)"',
    "command -v gamma",
  ],
  ...["if alpha; then beta one; fi", "alpha <<< gamma", "X=one; beta $X", "for X in one; do beta $X; done"],
  ...[
    "alpha <&'$(gamma)'",
    "wait -n 'a[$(gamma)]'",
    "printf $X 'a[$(gamma)]' x",
    "alpha {X} 2>&1",
    "jobs gamma",
  ],
];
const BUILT_IN = [
  "eval ",
  "exec ",
  "command ",
  "export ",
  "declare ",
  "read ",
  "let ",
  "trap ",
  "unset ",
  "set ",
];
const scripts = mutantsOf(
  fc.array(oneOf(HIDING), { minLength: 1, maxLength: 2 }).map((lines) => lines.join("\n")),
  [
    ...SYNTAX,
    ...BUILT_IN,
    " -v ",
    " -eq ",
    " -i ",
    " -c ",
    " -p ",
    ">&",
    "RANDOM",
    "X",
    " gamma",
    " two",
    "\r",
    "\t",
    "\xa0",
  ],
);
const allowing = setOf(
  ["alpha", "beta one", "echo", "printf", "test", "jobs"].map((command) => ({ action: "allow", command })),
);
const denying = setOf([{ action: "deny", command: "gamma" }]);

/** Each runs `gamma`, though no plain reading of it says so. */
const EVALUATED = [
  "alpha >&'$(gamma)'",
  "{ alpha; } 1>&\\`gamma\\`",
  "alpha >&'<(gamma)'",
  "X='a[$(gamma)]'; echo {a[X]}>f",
  "printf -v 'a[$(gamma)]' x",
  "printf ${X}-v 'a[$(gamma)]' x",
  "test ! -v 'a[$(gamma)]'",
  "[ -v 'a[$(gamma)]' ]",
  "alpha & wait -p 'a[$(gamma)]' $!",
  "RANDOM='a[$(gamma)]'; alpha",
  "alpha 'a[`gamma`]'; OPTIND=_",
  "PS4='$(gamma)'; set -x; alpha",
  "compgen -W '$(gamma)'",
  "jobs -x gamma",
  "env 'BASH_FUNC_alpha%%=() { gamma; }' bash -c alpha",
  "history -s gamma; fc -s",
  "alpha 'a[$(gamma)]'; declare DIRSTACK='([_]=1)'",
];

test.each(EVALUATED)("Bash runs a hidden command in %s, so its account is incomplete", (command) => {
  expect(run(command).ran).toContain("gamma ");
  expect(caseOf(inRepo("Bash", { command })).facts.gap).toBe("computed");
});

test("a file name after >& is followed for what it runs, and ordinary uses of such words stay complete", () => {
  const hidden = caseOf(inRepo("Bash", { command: "echo >&'$(gamma; rm -rf ~)'" }));
  expect([hidden.ask.card.risk?.level, restrictionOn(denying, hidden)?.terms.command]).toEqual([
    "high",
    "gamma",
  ]);
  const ordinary = [
    "alpha >& out.log",
    "alpha & wait $!",
    'printf "%s\\n" "$X"',
    'printf "Total: $X"',
    "[ -d src ]",
  ];
  expect(ordinary.filter((command) => caseOf(inRepo("Bash", { command })).facts.gap)).toEqual([]);
  expect(caseOf(inRepo("Bash", { command: "echo {PATH}>&2; alpha" })).facts.gap).toBe("computed");
});

fuzz(
  "what rules allow, bash runs with nothing more, and what a deny rule names does not run unseen",
  { inputs: scripts, count: 100, finds: ["env :=alpha gamma", "env /usr/bin/=/../alpha gamma"] },
  (command) => {
    const subject = caseOf(inRepo("Bash", { command }));
    if (subject.facts.gap) return void expect(allowanceFor(allowing, subject)).toEqual([]);
    const isAllowed = allowanceFor(allowing, subject).length > 0;
    if (!isAllowed && restrictionOn(denying, subject)) return;
    const { ran, made } = run(command);
    if (isAllowed) expect([...made, ...ran.filter((line) => !/^alpha |^beta one$/.test(line))]).toEqual([]);
    else expect(ran.filter((line) => line.startsWith("gamma"))).toEqual([]);
  },
);
