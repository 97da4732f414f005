import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { compile } from "../../src/policy/rules/compile.js";
import { runs } from "../consent/cards.js";

const globOf = (path) => compile("", { action: "deny", path }).path;
const fits = (glob, path) => globOf(glob).mayFit(path) && globOf(glob).fits(path);

test.each([
  ["app/(admin)/**", "app/(admin)/page.tsx", "app/admin/page.tsx"],
  ["app/[id]/**", "app/[id]/page.tsx", "app/id/page.tsx"],
  ["[post-id].*", "pages/[post-id].tsx", "pages/post-id.tsx"],
  ["app/[[...slug]]", "app/[[...slug]]/page.tsx", "app/slug/page.tsx"],
  ["{{name}}/*.py", "{{name}}/a.py", "name/a.py"],
  ["c++/**", "c++/a.cc", "cc/a.cc"],
  ['"a"/**', '"a"/b', "a/b"],
  ["a|b", "a|b", "a"],
  ["a\\\\b", "a\\b", "ab"],
  ["\\*.md", "*.md", "a.md"],
  ["*.{ts,tsx}", "src/a.tsx", "src/a.js"],
  ["{src/{a,b},docs}/*.md", "src/b/c.md", "src/c.md"],
  ["a{,.bak}", "a", "a."],
  ["a//./b", "a/b", "a/c/b"],
  ["?.md", "𠮷.md", "ab.md"],
  ["src/*", "src/a", "src/a/b"],
])("the glob %s fits %s, and not %s", (glob, inside, outside) => {
  expect([fits(glob, inside), fits(glob, outside)]).toEqual([true, false]);
});

test.each([
  ["*.pem", "/app/build/a.o"],
  ["build/*.key", "/app/build/a.o"],
  ["*.{pem,key}", "/app/a.o"],
  ["**/secrets/**", "/app/build/a.o"],
])("the glob %s rules out %s by its plain text alone", (glob, path) => {
  expect(globOf(glob).mayFit(path)).toBe(false);
});

test("a glob can start at any folder, however deep the path goes on", () => {
  const { fitsAnywhere } = globOf("config/secrets");
  const paths = [
    "/srv/config/secrets/a",
    `/srv/config/secrets/${"a/".repeat(40)}b`,
    "/srv/my-config/secrets",
  ];
  expect(paths.map(fitsAnywhere)).toEqual([true, true, false]);
});

test("a glob with many stars is done with a path that nearly fits", () => {
  const work = () => [
    fits(`${"*a".repeat(30)}*b`, "a".repeat(100_000)),
    fits(`${"**/a/".repeat(30)}b`, "a/".repeat(50_000)),
  ];
  // A test's own time limit cannot stop code that never yields.
  expect(runInNewContext("work()", { work }, { timeout: 100_000 })).toEqual([false, false]);
});

test("a glob fits what Git ignores for it", () => {
  const repo = mkdtempSync(join(tmpdir(), "shonin-glob-"));
  onTestFinished(() => rmSync(repo, { recursive: true }));
  spawnSync("git", ["init", "-q", repo]);
  const names = ["a", "b", "ab", "ba", "aab", ".a", "(a)", "c"];
  const deeper = (paths) => paths.flatMap((path) => names.map((name) => `${path}/${name}`));
  const paths = [...names, ...deeper(names), ...deeper(deeper(names))];
  const letters = fc.constantFrom("a", "b", ".a", "(a)", "*", "*", "?", "[ab]", "[!a]", "[b-c]", "\\a");
  const name = fc
    .array(letters, { minLength: 1, maxLength: 3 })
    .map((each) => each.join("").replace(/\*+/, "*"));
  // To Git, a star at the end also takes in what is beneath it.
  const globs = fc
    .array(fc.oneof({ arbitrary: name, weight: 4 }, fc.constant("**")), { minLength: 1, maxLength: 4 })
    .map((each) => each.join("/"))
    .filter((glob) => !/\/.*\*$/.test(glob));
  let fitting = 0;
  fc.assert(
    fc.property(globs, (glob) => {
      writeFileSync(join(repo, ".gitignore"), glob);
      const given = { cwd: repo, input: paths.join("\n"), encoding: "utf8" } as const;
      const { stdout } = spawnSync("git", ["-c", "core.excludesFile=", "check-ignore", "--stdin"], given);
      const parsed = globOf(glob);
      const ours = paths.filter((path) => parsed.mayFit(path) && parsed.fits(path));
      expect(ours).toEqual(stdout.split("\n").filter(Boolean));
      fitting += ours.length;
    }),
    runs(200),
  );
  expect(fitting).toBeGreaterThan(1000);
});
