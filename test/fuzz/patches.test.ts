import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyPatch as applyUnified, structuredPatch } from "diff";
import fc from "fast-check";
import { afterAll, expect } from "vitest";
import { applyPatch } from "../../src/agents/apply-patch.js";
import { diffFiles } from "../../src/consent/diff.js";
import { factsOf } from "../../src/consent/facts/facts.js";
import { agentPath } from "../support/agents.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { inRepo } from "./commands.js";
import { fuzz, mutantsOf, soupOf } from "./fuzz.js";

const MARKS = ["*** Begin Patch", "*** End Patch", "*** End of File", "@@", "@@ a", "--- a", "+++ b"];
const HEADERS = ["*** Add File: g", "*** Delete File: f", "*** Update File: f", "*** Move to: h"];
const LINES = ["a", "b", "a ", " a", "", "+", "-", "\\ No newline at end of file", "\tあ", ...MARKS];

const linesOf = (lines: string[]) =>
  soupOf(
    lines.map((line) => `${line}\n`),
    20,
  );
const versions = fc.tuple(linesOf(LINES), linesOf(LINES));

/** The change in Codex's format. Its hunks have no line numbers, so only the whole file is sure to name one place. */
function patchOf(before: string, after: string, context = 100) {
  const { hunks } = structuredPatch("f", "f", before, after, "", "", { context });
  const body = hunks.flatMap(({ lines }) => ["@@", ...lines]);
  return ["*** Begin Patch", "*** Update File: f", ...body, "*** End Patch"].join("\n");
}

/** A folder in memory that holds one file, `f`. */
function folderWith(text: string) {
  const [watched, written] = [new Set<string>(), new Map<string, string | null>()];
  const files: any = {
    watch: (name) => watched.add(name),
    read: (name) => (written.has(name) ? written.get(name) : name === "f" ? text : null),
    write: (name, next) => written.set(name, next),
  };
  return { files, watched, written };
}

fuzz(
  "a patch that was made from two versions turns the first into the second",
  { inputs: versions, count: 200 },
  ([before, after]) => {
    // Codex leaves out one blank line at the end of a file.
    if (/(?:^|\n)\n$/.test(after)) return;
    const { files, written } = folderWith(before);
    applyPatch(patchOf(before, after), files);
    expect(written.get("f")).toBe(after);
  },
);

const patches = fc.oneof(
  versions.map(([before, after]) => patchOf(before, after, 1)),
  linesOf([...HEADERS, ...HEADERS, "+a", "+a", "-a", " a", "@@"]).map(
    (body) => `*** Begin Patch\n${body}*** End Patch`,
  ),
  fc.constant(
    "*** Begin Patch\n*** Add File: g\n+a\n*** Update File: f\n*** Move to: h\n@@\n+b\n*** End Patch",
  ),
);

const SPACES = [..." \t\r\x85\xa0\u2028\ufeff"];
/** None of them can name a file outside its folder. */
const mutants = fc.tuple(
  linesOf(LINES),
  mutantsOf(patches, [
    ..."\n+-\x1bあ",
    ...SPACES,
    ...HEADERS.flatMap((line) => [`\n${line}\n`, `\n ${line}\n`]),
  ]),
);

/** The files that a rule would take the patch to change. Undefined if no rule may allow it. */
function namedBy(patch: string) {
  const { steps, gap } = factsOf(inRepo("apply_patch", { command: patch }));
  return gap ? undefined : steps.flatMap(({ paths }) => paths.map(({ given }) => given));
}

fuzz(
  "any patch is refused in a sentence, or changes only files that are watched and that its facts name",
  { inputs: mutants, count: 300 },
  ([text, patch]) => {
    const { files, watched, written } = folderWith(text);
    try {
      applyPatch(patch, files);
    } catch (error) {
      return void expect(String(error)).toMatch(/^Error: Th.*\.$/);
    }
    expect([...watched]).toEqual(expect.arrayContaining([...written.keys()]));
    expect(namedBy(patch)).toEqual(expect.arrayContaining([...written.keys()]));
  },
);

const scratch = scratchFolder();
afterAll(() => removeFolder(scratch));

/** What the real Codex leaves in a folder that held only `f`. */
function afterCodex(text: string, patch: string) {
  const folder = mkdtempSync(join(scratch, "patch-"));
  writeFileSync(join(folder, "f"), text);
  const env = { PATH: process.env.PATH, HOME: scratch, CODEX_HOME: scratch };
  const { status, error } = spawnSync(agentPath("codex"), ["--codex-run-as-apply-patch", patch], {
    cwd: folder,
    env,
  });
  if (error) throw error;
  const left = new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));
  removeFolder(folder);
  return { left, isApplied: status === 0 };
}

const framed = (body: string): [string, string] => ["a\n", `*** Begin Patch\n${body}\n*** End Patch`];

fuzz(
  "Codex changes no file that the facts leave out, and leaves each as the card's diff says",
  {
    inputs: mutants,
    count: 10,
    finds: [
      framed("*** Add File: g\n+a\n  *** Add File: hidden\n+b"),
      framed("*** Add File: g\n+a\n\x85*** Delete File: f"),
      framed("*** Add File:  g\n+a"),
      framed("*** Add File: g\rh\n+a"),
      framed("*** Add File: g\ufeff\n+a"),
      framed("*** Update File: f\n*** Move to:  h\n@@\n+b"),
    ],
  },
  ([text, patch]) => {
    const { left, isApplied } = afterCodex(text, patch);
    const changed = [...left.keys()].filter((name) => name !== "f").concat(left.get("f") === text ? [] : "f");
    expect(namedBy(patch) ?? changed).toEqual(expect.arrayContaining(changed));
    const { files, written } = folderWith(text);
    try {
      applyPatch(patch, files);
    } catch {
      return;
    }
    const foreseen = [...new Map([["f", text], ...written])].filter(([, content]) => content !== null);
    if (isApplied) expect(Object.fromEntries(left)).toEqual(Object.fromEntries(foreseen));
  },
);

const anyFile = mutantsOf(linesOf(LINES), ["\n", "\t", "\0"]);

fuzz(
  "a card's diff, applied by another program, gives the file that the call would leave",
  { inputs: fc.tuple(anyFile, anyFile), count: 200 },
  ([before, after]) => {
    const [{ lines }] = diffFiles([{ path: "f", before, after }]);
    const body = lines.map(({ sign, text }) => `${sign === "@" ? "" : sign}${text}\n`);
    expect(applyUnified(before, `--- f\n+++ f\n${body.join("")}`)).toBe(after);
  },
);
