// Generated scripts run in real bash, in a scratch folder. Their only programs are stubs that log their
// names, and a few filters. What ran is then compared with the card.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { fieldOf, GITHUB, runs, shell } from "./cards.js";

/** Each looks like a secret, and is also the name of a stub. */
const VALUES = ["hunter2x9", "Zq81mmPw04kk", GITHUB];
const PLAIN = ["alpha", "beta"];
let folder;
let bash;

beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "shonin-bash-"));
  mkdirSync(join(folder, "bin"));
  const locate = (name) => spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim();
  bash = locate("bash");
  for (const name of ["bash", "sh", "env", "xargs", "cat", "cut", "printenv"]) {
    symlinkSync(locate(name), join(folder, "bin", name));
  }
  const stub = (name, logged) =>
    writeFileSync(join(folder, "bin", name), `#!/bin/sh\necho ${logged} >> "$LOG"\n`, { mode: 0o755 });
  for (const name of [...VALUES, ...PLAIN]) stub(name, name);
  stub("rm", 'rm "$@"');
});
afterAll(() => rmSync(folder, { recursive: true }));

/** The programs that ran, and what the stub `rm` was given. */
function run(script) {
  const log = join(folder, "log");
  for (const file of [log, join(folder, "f")]) writeFileSync(file, "");
  const env = { PATH: join(folder, "bin"), LOG: log };
  const { error } = spawnSync(bash, ["--norc", "-c", script], { cwd: folder, env, stdio: "ignore" });
  if (error) throw error;
  return readFileSync(log, "utf8").split(/\s+/).filter(Boolean);
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const filled = (templates) =>
  fc
    .tuple(
      fc.constantFrom(...templates),
      fc.constantFrom(...VALUES),
      fc.constantFrom("API_TOKEN", "PASSWORD"),
    )
    .map(([template, value, name]) => template.replaceAll("■", value).replaceAll("NAME", name));

const holding = filled([
  ...["NAME=■", "export NAME='■'", 'NAME="■" alpha', "alpha --token ■", "beta --password=■", "NAME=■$(beta)"],
  ...["alpha 'Authorization: Bearer ■'", "env NAME=■ beta", "echo token=■", "alpha # token=■\n:"],
]);
const naming = filled([
  "■",
  "NAME= ■",
  "rm ■",
  "NAME=$(■)",
  "alpha --token `■`",
  "alpha --token x;■",
  "beta",
]);
const flowing = filled([
  ...[
    "$NAME",
    '"${NAME}" a',
    "rm $NAME",
    "eval $NAME",
    "X=$NAME; $X",
    "n=NAME; ${!n}",
    "$_",
    "sh -c '$NAME'",
  ],
  ...["echo $NAME | sh", "printenv NAME | sh", "rm $(printenv NAME)", "echo $NAME > f; . ./f", "${X:-$NAME}"],
  ...["echo token=■ | cut -d= -f2 | xargs rm", "g() { $2; }; g --token ■", "read X <<< ■; $X", "X=(■); $X"],
  ...["for X in ■; do $X; done", "printf -v X ■; $X", "declare -n R=NAME; $R", "$(echo token=■ | cut -c7-)"],
  ...["cat > f <<E\ntoken=■\nE\ncut -c7- f | bash", "env | cut -d= -f2 | xargs rm", ": ${Y:=■}; $Y"],
]);

function scriptsOf(simple) {
  const nested = fc.tuple(
    fc.constantFrom(
      (inner) => `(${inner}\n)`,
      (inner) => `{ ${inner}\n}`,
      (inner) => `alpha "$( ${inner}\n)"`,
      (inner) => `bash -c ${quote(inner)}`,
      (inner) => `env A=1 sh -c ${quote(inner)}`,
      (inner) => `eval ${quote(inner)}`,
      (inner) => `if ${inner}\nthen beta; fi`,
      (inner) => `bash <<'END'\n${inner}\nEND\n:`,
    ),
    fc.array(simple, { minLength: 1, maxLength: 2 }),
  );
  const statement = fc.oneof(
    { arbitrary: simple, weight: 3 },
    nested.map(([wrap, inner]) => wrap(inner.join("; "))),
  );
  return fc
    .array(fc.tuple(statement, fc.constantFrom(";", "; ", "\n", " && ")), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.flat().slice(0, -1).join(""));
}

test("nothing that bash runs or deletes is masked", () => {
  const seen = { masked: 0, ranValue: 0 };
  fc.assert(
    fc.property(holding, scriptsOf(fc.oneof(holding, naming, flowing, flowing)), (first, rest) => {
      const script = `${first}; ${rest}`;
      const prepared = shell(script);
      const ran = run(script);
      expect(ran.filter((word) => prepared.secrets.includes(word))).toEqual([]);
      const separators = (text) => text.replace(/\[secret:\w+\]|[^;&|()$`<>\n]/g, "");
      expect(separators(fieldOf(prepared, "command"))).toBe(separators(script));
      seen.masked += Number(prepared.secrets.length > 0);
      seen.ranValue += Number(ran.some((word) => VALUES.includes(word)));
    }),
    runs(250),
  );
  expect(Math.min(seen.masked, seen.ranValue)).toBeGreaterThan(40);
});

test("every program that bash runs by name is in the list of commands", () => {
  fc.assert(
    fc.property(scriptsOf(fc.oneof(holding, naming)), (script) => {
      const { card } = shell(script);
      const names = card.commands.map((command) => command.replace(/^(?:\w+=\S* )*/, "").split(" ")[0]);
      const targets = card.commands.filter((command) => command.startsWith("rm ")).map((rm) => rm.slice(3));
      expect([...names, ...targets]).toEqual(expect.arrayContaining(run(script)));
      expect(card.warnings).not.toContain("unparsed");
    }),
    runs(100),
  );
});
