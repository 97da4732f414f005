// The facts of generated commands, against what a real Bash starts. Every program is a stub that only writes its words down.
import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { factsOf } from "../../src/consent/facts/facts.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { runs } from "./cards.js";

const root = scratchFolder();
const [bin, record] = [join(root, "bin"), join(root, "record")];
const STUBS = ["alpha", "beta", "gamma"];
mkdirSync(join(root, "work/sub"), { recursive: true });
mkdirSync(bin);
for (const name of STUBS) {
  writeFileSync(
    join(bin, name),
    `#!/bin/sh\nline="$PWD|${name}"; for word; do line="$line|$word"; done; printf '%s\\0' "$line" >> ${record}\n`,
  );
  chmodSync(join(bin, name), 0o755);
}
for (const name of ["bash", "env", "timeout", "nice", "cat"])
  symlinkSync(`/usr/bin/${name}`, join(bin, name));
afterAll(() => removeFolder(root));

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const word = fc.constantFrom(
  ...[
    "a",
    "-rf",
    "--key=v",
    "'x y'",
    '"x y"',
    "a\\ b",
    `"it's"`,
    "''",
    "$'a\\x41'",
    "p{1,2}",
    "a'b'\"c\"",
    "'$(beta)'",
    "\\;",
    "a#b",
  ],
  ...[
    `"$(cat <<'EOF'\n$(gamma) text\nEOF\n)"`,
    "$(beta)",
    '"$UNSET"',
    "`gamma x`",
    "<(beta y)",
    "${UNSET:-$(gamma)}",
  ],
);
const simple = fc
  .tuple(
    fc.constantFrom("", "", "", "CI=1 ", "env A=1 ", "timeout 9 ", "nice -n 1 ", "command ", "time "),
    fc.constantFrom(...STUBS, "'alpha'", "be\\ta"),
    fc.array(word, { maxLength: 3 }),
    fc.constantFrom("", "", " 2>&1", " >/dev/null", " <<<x"),
  )
  .map(([wrapper, name, words, redirection]) => `${wrapper}${[name, ...words].join(" ")}${redirection}`);
const { script } = fc.letrec((tie) => ({
  script: fc.oneof(
    { maxDepth: 3 },
    simple,
    fc
      .tuple(tie("script"), fc.constantFrom("; ", " && ", " | ", "\n"), tie("script"))
      .map((parts) => parts.join("")),
    tie("script").map((inner) => `( ${inner} )`),
    tie("script").map((inner) => `{ ${inner}; }`),
    tie("script").map((inner) => `bash -c ${quoted(inner)}`),
    tie("script").map((inner) => `(cd ${root}/work/sub && ${inner})`),
    tie("script").map((inner) => `if alpha; then ${inner}; fi`),
    tie("script").map((inner) => `for v in 1 2; do beta "$v"; ${inner}; done`),
  ),
}));

test("the facts list each program that Bash starts and, where they are complete, its exact words and folder", () => {
  let complete = 0;
  const property = fc.property(script, (command) => {
    rmSync(record, { force: true });
    writeFileSync(record, "");
    const folder = join(root, "work");
    const { status } = spawnSync("/usr/bin/bash", ["-c", command], { cwd: folder, env: { PATH: bin } });
    fc.pre(status === 0);
    const started = readFileSync(record, "utf8").split("\0").slice(0, -1);
    const { steps, gap } = factsOf({ tool: "Bash", arguments: { command }, folder });
    const own = steps.filter(({ command }) => STUBS.includes(command.program));
    const programs = own.map(({ command }) => command.program);
    expect(programs).toEqual(expect.arrayContaining(started.map((line) => line.split("|")[1])));
    if (gap !== null) return;
    complete++;
    const withoutFolder = (line) => line.slice(line.indexOf("|") + 1);
    expect(own.map(({ command }) => command.words.join("|")).sort()).toEqual(
      started.map(withoutFolder).sort(),
    );
    const placed = own.flatMap(({ command, folders }) =>
      folders.map(({ spellings }) => [spellings[0], ...command.words].join("|")),
    );
    expect(placed).toEqual(expect.arrayContaining(started));
  });
  fc.assert(property, runs(250));
  expect(complete).toBeGreaterThan(40);
});
