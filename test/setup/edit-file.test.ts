import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  lstatSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { ensureHermes } from "../../src/cli/demo/hermes-install.js";
import { planEdits } from "../../src/setup/edit-file.js";
import { applyPlan } from "../../src/setup/plan.js";
import { SettingsFile } from "../../src/setup/settings-file.js";
import { planUndo } from "../../src/setup/uninstall.js";
import { scratchFolders, snapshot } from "./support.js";

const scratch = scratchFolders();

const EDITS = [
  { at: ["plugins", "enabled"], add: "shonin" },
  { at: ["plugins", "disabled"], drop: "shonin" },
  { at: ["platforms", "shonin", "extra", "home"], set: "/家 族/a: b #c" },
  { at: ["platforms", "shonin", "extra", "gate"], set: ["off", "write_file"] },
  { at: ["approvals", "timeout"], set: 600 },
];
const KEY_EDITS = [{ at: ["KEY"], set: "new" }];

const YAML = {
  empty: "",
  "only comments": "# 設定\n",
  "markers only": "---\n# none\n...\n",
  null: "null\n",
  "no final newline": "model: a # mine",
  "CRLF and a BOM": "\uFEFFapprovals:\r\n  timeout: 60 # mine\r\nplugins:\r\n  enabled:\r\n  - a\r\n",
  "CR alone": "# mine\rapprovals:\r  mode: manual\r",
  "a number as text": 'approvals:\n  timeout: "60"\n',
  "four spaces":
    "approvals:\n    mode: 'smart'   # mine\n\n\n# mine too\nplugins:\n    enabled:\n        - a\n",
  "indented root": "  approvals:\n    mode: smart\n",
  flow: "plugins: { enabled: [a, b,], disabled: [ shonin, c ] } # mine\napprovals: {timeout: 60}\n",
  "flow with empty keys": "plugins: {enabled: , disabled: [c, shonin]}\napprovals: {mode: }\n",
  "flow over lines": "plugins:\n  enabled: [\n    a, # mine\n    b # mine too\n  ]\n",
  JSON: '{\n "approvals": {\n  "timeout": 60\n },\n "plugins": {}\n}',
  "empty keys": "plugins: # mine\napprovals:\n  timeout:   # mine too\nplatforms: ~\n",
  "empty collections": "plugins:\n  enabled: []\nplatforms: []\napprovals: ''\n",
  "empty key last": "approvals:\n  mode:\n\n# mine\nplugins:\n  enabled:",
  "disabled alone": "plugins:\n  disabled: # mine\n    - shonin\n  enabled:\n    - a # mine too\n",
  "a merge": "base: &b\n  timeout: 30\n  mode: smart\napprovals:\n  <<: *b # mine\n",
  "an alias": "base: &b {timeout: 30}\nlist: &l [a]\napprovals: *b # mine\nplugins:\n  enabled: *l\n",
  "an anchored map": "approvals: &b\n  timeout: 30\nother: *b # mine\nmore:\n  <<: *b\n",
  "an anchored number": "approvals:\n  timeout: &t 30\nterminal:\n  timeout: *t # mine\n",
  "an unused anchor": "approvals: &a\n  timeout: !!int 30\nplugins: &p\n  enabled: &e\n  - a\n",
  "a merge at the root": "base: &b\n  approvals: {mode: manual}\n<<: *b\n",
  "a repeated key": "approvals:\n  timeout: 1\napprovals:\n  timeout: 2\n",
  "block scalars": "approvals:\n  note: |\n    # text\n\nsoul: |+\n  kept\n\n",
  "YAML 1.1 words":
    "approvals:\n  mode: off\nwhen: 2026-01-02\nmask: 0755\n'plugins':\n  \"enabled\": ['a']\n",
};

describe("YAML", () => {
  test.each(Object.entries(YAML))("%s: comments stay, and undoing is exact or by value", (_, text) => {
    const file = given("yaml", text);
    const before = snapshot(file.folder);
    const data = file.data();
    file.edit(EDITS);
    expect(file.text().match(/# .*/g)).toEqual(text.match(/# .*/g));
    expect(file.plan(EDITS)).toEqual([]);
    file.undo();
    expect(snapshot(file.folder)).toEqual(before);

    file.edit(EDITS);
    appendFileSync(file.path, /[\r\n]$/.test(file.text()) ? "# later" : "\n# later");
    file.undo();
    expect(sorted(file.data())).toEqual(sorted(data));
    expect(file.text()).toContain("# later");
  });

  test("Hermes's own parser sees our values, and every other as it was", async () => {
    const pairs = Object.values(YAML).map((text) => {
      const file = given("yaml", text);
      file.edit(EDITS);
      return [text, file.text()];
    });
    for (const [old, next] of await python("[yaml.safe_load(t) or {} for t in case]", pairs)) {
      expect(next).toEqual({
        ...old,
        approvals: { ...old.approvals, timeout: 600 },
        platforms: { shonin: { extra: { home: "/家 族/a: b #c", gate: ["off", "write_file"] } } },
        plugins: {
          enabled: [...(old.plugins?.enabled ?? []), "shonin"],
          disabled: old.plugins?.disabled?.filter((name) => name !== "shonin"),
        },
      });
    }
  });

  test("new lines follow the file's indentation and line endings", () => {
    const file = given("yaml", "\uFEFFplugins:\r\n    enabled:\r\n    - a  # mine\r\n\r\n# next\r\nx: 1\r\n");
    file.edit(EDITS.slice(0, 1));
    expect(file.text()).toBe(
      "\uFEFFplugins:\r\n    enabled:\r\n    - a  # mine\r\n    - shonin\r\n\r\n# next\r\nx: 1\r\n",
    );
  });

  test("after a rewrite of the whole file, what the person changed stays", () => {
    const file = given("yaml", "approvals:\n  timeout: 60\n");
    file.edit(EDITS);
    const data = file.data();
    data.approvals.timeout = 900;
    data.plugins.enabled.push("theirs");
    writeFileSync(
      file.path,
      stringify({ ...data, command_allowlist: ["x"] }, { version: "1.1", sortMapEntries: true }),
    );
    file.undo();
    expect(file.data()).toEqual({
      approvals: { timeout: 900 },
      plugins: { enabled: ["theirs"] },
      command_allowlist: ["x"],
    });
  });
});

test("any layout of any data takes the edits and gives them back", () => {
  const other = fc.dictionary(fc.constantFrom("a", "b c", "日本"), fc.jsonValue({ maxDepth: 2 }), {
    maxKeys: 2,
  });
  const section = (known) =>
    fc.option(fc.tuple(fc.record(known, { requiredKeys: [] }), other).map(([a, b]) => ({ ...a, ...b })));
  const names = fc.option(fc.subarray(["a", "shonin", "z"]));
  const data = section({
    plugins: section({ enabled: names, disabled: names }),
    approvals: section({ timeout: fc.option(fc.nat()) }),
    platforms: section({}),
  });
  const style = fc.record({
    collectionStyle: fc.constantFrom("any", "flow"),
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    nullStr: fc.constantFrom("null", "~"),
    format: fc.constantFrom("yaml", "yaml", "json"),
    eol: fc.constantFrom("\n", "\r\n"),
  });
  const property = fc.property(data, style, (value, { format, eol, ...options }) => {
    const text =
      format === "json"
        ? JSON.stringify(value ?? {}, null, options.indentSeq ? options.indent : 0)
        : stringify(value, { version: "1.1", ...options });
    const file = new SettingsFile("sample", format, Buffer.from(text.replaceAll("\n", eol)));
    const before = file.data;
    const steps = EDITS.flatMap((edit) => file.apply(edit));
    expect(new SettingsFile("sample", format, file.bytes).get("plugins", "enabled")).toContain("shonin");
    file.revert(JSON.parse(JSON.stringify(steps)));
    expect(sorted(new SettingsFile("sample", format, file.bytes).data)).toEqual(sorted(before));
  });
  fc.assert(property, { seed: 8, numRuns: 60 });
});

describe(".env", () => {
  const CASES = [
    ["A=1", "A=1\nKEY=new\n"],
    ["\uFEFF# 鍵\r\nA=1\r\n", "\uFEFF# 鍵\r\nA=1\r\nKEY=new\r\n"],
    ["export KEY = 'old' # mine\n", "export KEY = 'new' # mine\n"],
    ['KEY=""\r\nB=2\r\n', 'KEY="new"\r\nB=2\r\n'],
    ["KEY=\nB=2\n", "KEY=new\nB=2\n"],
    ["KEY= # mine\n", "KEY= new # mine\n"],
    ["KEY=a#b # mine\n", "KEY=new # mine\n"],
    ["# KEY=old\nKEY=1\nKEY=2\n", "# KEY=old\nKEY=1\nKEY=new\n"],
    ['PEM="a\nKEY=inside\n\\"b"\n', 'PEM="a\nKEY=inside\n\\"b"\nKEY=new\n'],
  ];

  test.each(CASES)("%j", (text, expected) => {
    const file = given("env", text);
    file.edit(KEY_EDITS);
    expect(file.text()).toBe(expected);
    file.undo();
    expect(file.text()).toBe(text);
  });

  test("Hermes's own parser reads each result as we do", async () => {
    const texts = CASES.map(([, expected]) => expected.replace("\uFEFF", ""));
    const theirs = await python("dotenv.dotenv_values(stream=io.StringIO(case))", texts);
    expect(texts.map((text) => given("env", text).data())).toEqual(theirs);
  });

  test("a comment in Shift JIS keeps its bytes", () => {
    const bytes = Buffer.from("2320907882e90a", "hex");
    const file = given("env", bytes);
    file.edit(KEY_EDITS);
    expect(readFileSync(file.path)).toEqual(Buffer.concat([bytes, Buffer.from("KEY=new\n")]));
  });
});

test.each([
  ["yaml", "a: 1\nb: [1,\nc: 2\n", 3],
  ["yaml", "a:\n\tb: 1\n", 2],
  ["yaml", "a: 1\nb: *nowhere\n", 2],
  ["yaml", "a: 1\n---\nb: 2\n", 2],
  ["yaml", "- a\n", 1],
  ["yaml", "a: 1\nplugins:\n  enabled: mine\n", 3],
  ["yaml", Buffer.from("613a20310a2320907882e90a", "hex"), 2],
  ["env", 'A=1\nB="open\nC=3\n', 2],
  ["env", Buffer.from("fffe0000410000003d000000", "hex"), 1],
  ["yaml", Buffer.from("\uFEFFa: 1\n", "utf16le"), 1],
  ["json", '{\n"a": 1\n"b": 2}', 3],
])("a broken %s file is left alone, and its line is named: %j", (format, text, line) => {
  const file = given(format, text);
  const before = snapshot(file.folder);
  expect(() => file.edit(EDITS)).toThrow(`${file.path}, line ${line}: `);
  expect(snapshot(file.folder)).toEqual(before);
});

test.each([
  ["little", (text) => Buffer.from(text, "utf16le")],
  ["big", (text) => Buffer.from(text, "utf16le").swap16()],
])("a .env in %s-endian UTF-16 is edited in that encoding, and undone to the byte", (_, encoded) => {
  const text = "\uFEFF# 設定\r\nA=1\r\n";
  const file = given("env", encoded(text));
  file.edit(KEY_EDITS);
  expect(readFileSync(file.path)).toEqual(encoded(`${text}KEY=new\r\n`));
  file.undo();
  expect(readFileSync(file.path)).toEqual(encoded(text));
});

test("a symlink and a mode survive, and the backup is private", () => {
  const real = given("json", '{\n\t// mine\n\t"a": 1\n}\n');
  chmodSync(real.path, 0o664);
  const link = given("json", null);
  symlinkSync(real.path, link.path);
  link.edit(KEY_EDITS);
  expect(lstatSync(link.path).isSymbolicLink()).toBe(true);
  expect(real.text()).toBe('{\n\t// mine\n\t"a": 1,\n\t"KEY": "new"\n}\n');
  expect(statSync(real.path).mode & 0o777).toBe(0o664);
  expect(statSync(`${link.path}.before-shonin`).mode & 0o777).toBe(0o600);
});

test("a file and folders that we made are removed again", () => {
  const file = given("json", null, "new/deeper/settings");
  file.edit(EDITS);
  expect(file.data().plugins.enabled).toEqual(["shonin"]);
  file.undo();
  expect(snapshot(file.folder)).toEqual({});
});

test("a file that changes between the plan and its confirmation is not overwritten", () => {
  const file = given("yaml", "a: 1\n");
  const plan = file.plan(EDITS);
  writeFileSync(file.path, "a: 2\n");
  expect(() => applyPlan(plan)).toThrow("has just been changed");
  expect(file.text()).toBe("a: 2\n");
});

test("a record from a newer release is refused", () => {
  const file = given("yaml", "a: 1\n");
  writeFileSync(join(file.home, "changes.json"), '{"version": 2}');
  expect(() => file.undo()).toThrow("newer shonin");
});

function given(format, content, name = "settings") {
  const [home, folder] = [scratch(), scratch()];
  const path = join(folder, name);
  if (content !== null) writeFileSync(path, content);
  const plan = (edits) => planEdits({ home, owner: "test", path, format, edits: () => edits });
  return {
    home,
    folder,
    path,
    plan,
    edit: (edits) => applyPlan(plan(edits)),
    undo: () => applyPlan(planUndo(home, () => true)),
    text: () => readFileSync(path, "utf8"),
    data: (): any => new SettingsFile(path, format).data,
  };
}

/** An item that is put back goes to the end of its list. */
function sorted(data) {
  const disabled = data.plugins?.disabled;
  return disabled ? { ...data, plugins: { ...data.plugins, disabled: disabled.toSorted() } } : data;
}

async function python(expression, cases) {
  const program = `import dotenv, io, json, sys, yaml
print(json.dumps([${expression} for case in json.load(sys.stdin)], default=str))`;
  const interpreter = join(await ensureHermes(), "bin/python");
  return JSON.parse(execFileSync(interpreter, ["-c", program], { input: JSON.stringify(cases) }).toString());
}
