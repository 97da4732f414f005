// Cards for files as people really have them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { reportOf } from "../../src/agents/calls.js";
import { claude } from "../../src/agents/profiles/claude/profile.js";
import { codex } from "../../src/agents/profiles/codex/profile.js";
import { prepareCall } from "../../src/consent/index.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { ASKER, cardOf, KEY, shell } from "./cards.js";

const folder = scratchFolder();
afterAll(() => removeFolder(folder));

function cardOver(content, tool, input) {
  writeFileSync(join(folder, "f"), content);
  const { call } = reportOf({ tool, input, folder }, {}, tool === "apply_patch" ? codex : claude);
  return prepareCall(call, ASKER, KEY);
}

const LARGE = "1234567,somebody with quite a long name,1234567\n".repeat(60_000);

test.each([
  ["Write", { file_path: "f", content: "id,name\n" }, "Change", "1 line", "replaced"],
  [
    "apply_patch",
    { command: "*** Begin Patch\n*** Delete File: f\n*** End Patch" },
    "Delete",
    "0 lines",
    "deleted",
  ],
])(
  "%s over a file too large to read gives its size, and counts no line of it",
  (tool, input, verb, added, fate) => {
    const { card, shown } = cardOver(LARGE, tool, input);
    expect(card.summary.en).toBe(`${verb} f (2.9 MB that was not read is removed, ${added} added)`);
    expect(card.warnings).toEqual(["file_not_read"]);
    expect(shown).toContain(`Notice: ${folder}/f (2.9 MB) was not read. All of it would be ${fate}.`);
    expect(shown).not.toContain("(not read");
  },
);

test("a file that could not be opened, and one that is moved unread, are not passed off as one line", () => {
  const files = [
    { path: "/a", before: "(not read: Permission denied)\n", after: "x\n" },
    { path: "/b", before: null, after: "(not read: 3000000 bytes, modified at 1)\n" },
  ];
  expect(cardOf("patch", {}, { files }).shown).toContain(
    "Notice: /a was not read. All of it would be replaced.\nNotice: /b gets the content of a file that was not read.",
  );
});

test("an edit of a file that is not UTF-8 says so, whichever source read it", () => {
  const shiftJis = Buffer.from("93fa967b8cea0a610a", "hex");
  const { card, shown } = cardOver(shiftJis, "Edit", { file_path: "f", old_string: "a", new_string: "b" });
  expect([card.warnings, shown]).toEqual([["not_utf8"], expect.stringContaining("/f is not UTF-8.")]);
  const files = [{ path: "/f", before: "\udc93\udcfa\n", after: "b\n" }];
  expect(cardOf("write_file", {}, { files }).card.warnings).toContain("not_utf8");
  expect(
    cardOver("\ufffd\na\n", "Edit", { file_path: "f", old_string: "a", new_string: "b" }).card.warnings,
  ).toEqual([]);
});

test.each(["a\r\nb\r\n", "\ufeffa\r\nb", "b\r\na\r\n"])("an edit of %j has no warning", (content) => {
  expect(
    cardOver(content, "Edit", { file_path: "f", old_string: "a", new_string: "c" }).card.warnings,
  ).toEqual([]);
});

test.each([
  "　本書は手順です。",
  "手順1　準備",
  "Step 1　　Git の準備",
  "1️⃣ step #️⃣",
  "❤️‍🔥 🏳️‍🌈 👩🏽‍💻",
  "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
  "葛\u{e0100}飾区",
  "می\u200cخواهم",
  "a\n\f\nb",
])("writing %j has no warning", (content) => {
  expect(cardOver("", "Write", { file_path: "f", content }).card.warnings).toEqual([]);
});

test.each([
  "if (a)　run()",
  "a\rb",
  "pass\ufeffword",
  "1\ufe0f step",
  "😀\ufe0f\ufe0f\ufe0f",
  "🏴\u{e0072}\u{e006d}\u{e007f}",
  "admin\u200c",
])("writing %j still has one", (content) => {
  expect(cardOver("", "Write", { file_path: "f", content }).card.warnings).toContain("hidden_characters");
});

test("in a command, a wide space warns only where it could pass for the end of a word", () => {
  expect(shell('git commit -m "手順1　準備"').card.warnings).toEqual([]);
  expect(shell("rm -rf 資料　/home").card.warnings).toEqual(["hidden_characters"]);
});
