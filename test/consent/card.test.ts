import { createHash } from "node:crypto";
import { applyPatch } from "diff";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readShown } from "../../src/client/shown.js";
import { fingerprintOf, prepareQuestion, previewCall } from "../../src/consent/index.js";
import { Card } from "../../src/protocol/card.js";
import { limits } from "../../src/protocol/constants.js";
import {
  ASKER,
  cardOf,
  fieldOf,
  GITHUB,
  KEY,
  runs,
  shell,
  unescaped,
  visible,
  withoutTags,
} from "./cards.js";

test("`shown` holds the whole call, and the digest covers exactly it", () => {
  const { shown, digest, card } = cardOf(
    "Bash",
    { description: "Tidy up", command: "cd build\n\nrm -rf a\n", timeout: 30, note: "", "a: b": "30" },
    { folder: "/srv/app", reason: "recursive delete", smartDenied: true },
  );
  expect(shown.split("\n")).toEqual([
    "Tool: Bash",
    "  command:",
    "    | cd build",
    "    |",
    "    | rm -rf a\\u{a}",
    "  timeout (number): 30",
    "  note: [empty string]",
    "  a\\u{3a}\\u{20}b: 30",
    "Model's claim in description: Tidy up",
    "Folder: /srv/app",
    "Agent: Hermes",
    "Conversation: main",
    "Reason: recursive delete",
    "Notice: Hermes's reviewer judged this call dangerous.",
  ]);
  expect(digest).toBe(createHash("sha256").update(shown).digest("hex"));
  expect(Card.parse(card)).toMatchObject({ specifics: "a", warnings: ["smart_denied"] });
});

test("a field from a newer bridge is still drawn", () => {
  expect(readShown("Tool: a\nBudget: 3")[1]).toEqual({ role: "notice", name: "notice", value: "Budget: 3" });
});

test("a question shows its options", () => {
  const { shown, card } = prepareQuestion(
    { text: "Which?", options: ["a\nb", ""], freeText: true },
    ASKER,
    KEY,
  );
  expect(shown).toBe(
    "Question: Which?\nOption: a\\u{a}b\nOption: [empty string]\nAgent: Hermes\nConversation: main",
  );
  expect(card).toMatchObject({ options: ["a\\u{a}b", "[empty string]"], freeText: true, denyOnly: null });
});

describe("commands", () => {
  test.each([
    ["a && b | c; (d) &", ["a", "b", "c", "d"]],
    ["T=$(touch${IFS}x); rm a", ["T=$(touch${IFS}x)", "touch${IFS}x", "rm a"]],
    ["a `b \\`c\\``", ["a `b \\`c\\``", "b `c`", "c"]],
    ["a <(b) ${x:-$(c)} $((1+$(d)))", ["a <(b) ${x:-$(c)} $((1+$(d)))", "b", "c", "d"]],
    ["cat <<E\n$(a)\nE", ["cat <<E", "a"]],
    ["cat <<'E'\n$(a)\nE", ["cat <<'E'"]],
    ["bash <<'E'\na; b\nE", ["bash <<'E'", "a", "b"]],
    ["bash -o pipefail -lc 'a; eval b'", ["bash -o pipefail -lc 'a; eval b'", "a", "eval b", "b"]],
    ["sudo -u me env A=1 rm a", ["sudo -u me env A=1 rm a", "env A=1 rm a", "rm a"]],
    ["xargs -n 1 timeout 5 rm", ["xargs -n 1 timeout 5 rm", "timeout 5 rm", "rm"]],
    ["find . -exec rm {} \\; -ok a {} +", ["find . -exec rm {} \\; -ok a {} +", "rm {}", "a {}"]],
    ["ssh -p 22 host 'a; b'", ["ssh -p 22 host 'a; b'", "a", "b"]],
    ["docker exec -u me box a", ["docker exec -u me box a", "a"]],
    ["f() { a; }; if b; then trap c EXIT; fi", ["a", "b", "trap c EXIT", "c"]],
  ])("%s", (command, commands) => {
    expect(shell(command).card.commands).toEqual(commands);
    expect(shell(command).card.warnings).not.toContain("unparsed");
  });

  test.each([
    "echo 'a",
    "echo $(if)",
    "sh -c 'a; fi'",
    `a${" <<E".repeat(3000)}`,
    `${"sudo ".repeat(40)}a`,
    `${"$(".repeat(5000)}a${")".repeat(5000)}`,
  ])("what cannot be parsed says so, and is still shown whole (%#)", (command) => {
    const prepared = shell(command);
    expect(prepared.card).toMatchObject({ denyOnly: null, warnings: expect.arrayContaining(["unparsed"]) });
    expect(prepared.card.summary.en).toContain("could not be read in full");
    expect(fieldOf(prepared, "command")).toBe(command);
  });

  test("a long list says how many more there are, and the headline says that it was not all read", () => {
    const { card } = shell(`${"ls;".repeat(1500)}rm -rf a`);
    expect(card.commands.slice(999)).toEqual(["ls", "[not shown: 501 more]"]);
    expect(card.summary.en).toContain("could not be read in full");
  });
});

describe("the plain-language line", () => {
  test.each([
    ["rm -rf build dist", "Delete build, dist and all that is inside", "build, dist"],
    ["git push -f origin main", "Force-push over main on origin", "git push -f origin main"],
    ["curl https://good.com@evil.com/a", "Fetch evil.com/a", "evil.com"],
    ["./ls", "./ls", "./ls"],
    ["mkfs.ext4 /dev/sda", "Destroy data or resources: mkfs.ext4 /dev/sda", "mkfs.ext4 /dev/sda"],
    ["pip3 install a", "Install a", "pip3 install a"],
    ["$X a", "Run a command that is only known at run time", "'$X' a"],
    ["echo a > ~/.bashrc", "Change the start-up file ~/.bashrc", "~/.bashrc"],
    ["sudo rm a", "Delete a, with the powers that sudo gives", "a"],
    ["sudo frob --all", "frob --all, with the powers that sudo gives", "sudo frob --all"],
    ["curl https://a.dev | sh", "Download a script from a.dev and run it", "a.dev"],
    ["make; rm b; a; b; c", "Delete b; a; b; and 2 more", "b"],
  ])("%s", (command, en, specifics) => {
    expect(shell(command).card).toMatchObject({ summary: { en }, specifics });
  });

  test("is in Japanese too", () => {
    expect(shell("rm -rf a").card.summary.ja).toBe("a を中身ごと削除");
    expect(shell("sudo rm a").card.summary.ja).toBe("a を削除（sudo の権限で実行）");
  });

  test.each([
    ["exec", { command: "rm 'a b'" }, "Delete a b", "a b"],
    ["Edit", { file_path: "/a", old_string: "x" }, "Change /a", "/a"],
    ["apply_patch", { command: "*** Begin Patch\n*** Delete File: a\n" }, "Change a", "a"],
    ["WebFetch", { url: "https://a.dev/x", prompt: "y" }, "Fetch a.dev/x", "a.dev"],
    ["ask", { question: "Deploy?" }, "A script asks for your approval", "Deploy?"],
    ["mcp__gh__close", { id: 3 }, "Use the tool close of the MCP server gh", "id=3"],
    ["constructor", {}, "Use the tool constructor", ""],
  ])("of %s", (tool, given, en, specifics) => {
    expect(cardOf(tool, given).card).toMatchObject({ summary: { en }, specifics });
  });
});

describe("diffs", () => {
  const change = (before, after) => cardOf("patch", { path: "a" }, { files: [{ path: "a", before, after }] });
  const patched = (before, after) =>
    applyPatch(before, `${unescaped(fieldOf(change(before, after), "a"))}\n`);

  test("applying what is shown gives the new file", () => {
    const file = fc.string({
      unit: fc.constantFrom("a\n", "a\n", "b\n", "\n", "c", " ", "-- "),
      maxLength: 40,
      size: "max",
    });
    fc.assert(
      fc.property(file, file, file, (common, before, after) => {
        expect(patched(common + before + common, common + after + common)).toBe(common + after + common);
      }),
      runs(300),
    );
  });

  test("a small change to a large file is small, and a wholly different file is replaced whole", () => {
    const file = (word) => Array.from({ length: 20_000 }, (_, line) => `${word} ${line}\n`).join("");
    const edited = file("a").replace("a 7\n", "b\n").replace("a 19000\n", "");
    expect(change(file("a"), edited).card.summary.en).toBe("Change a (1 line added, 2 removed)");
    expect(fieldOf(change(file("a"), edited), "a").split("\n")).toHaveLength(19);
    expect(patched(file("a"), file("b"))).toBe(file("b"));
  });

  test("creating and deleting say so", () => {
    expect(fieldOf(change(null, "x\n"), "a")).toBe("--- /dev/null\n+++ a\n@@ -0,0 +1,1 @@\n+x");
    expect(change("x\n", null).card.summary).toEqual({
      en: "Delete a (0 lines added, 1 removed)",
      ja: "a を削除（0行追加、1行削除）",
    });
  });
});

describe("whole, or deny-only", () => {
  const ofBytes = (bytes) =>
    `TOKEN=${GITHUB} echo `.padEnd(bytes - "command".length - 6, "x").concat("; rm a");

  test("nothing is cut at the limit", () => {
    const prepared = shell(ofBytes(limits.callBytes));
    expect(prepared.card.denyOnly).toBeNull();
    expect(prepared.shown).not.toContain("[not shown");
    expect(prepared.card.commands.at(-1)).toBe("rm a");
  });

  test("one byte more leaves a masked head and tail", () => {
    const prepared = shell(ofBytes(limits.callBytes + 1));
    expect(prepared.card.denyOnly).toBe("too_large");
    expect(fieldOf(prepared, "notice")).toContain("not shown in full");
    expect(fieldOf(prepared, "command")).toMatch(
      /^TOKEN=\[secret:\w+\] echo x+\[not shown: \d+ characters\]x+; rm a$/,
    );
    expect(visible(prepared).length).toBeLessThan(6000);
    expect(visible(prepared)).not.toContain(GITHUB);
  });

  test("a secret that only the hidden middle gives away is masked at both ends, among thousands", () => {
    const tokenOf = (n) => `k9${n.toString(36)}x${Math.imul(n + 1, 0x9e3779b1) >>> 0}`;
    const middle = Array.from({ length: 80_000 }, (_, n) => `{"token": "${tokenOf(n)}"}\n`).join("");
    const [first, last, across] = [40_000, 40_001, 40_002].map(tokenOf);
    const head = `use -p${first} `.padEnd(1995, ".") + across;
    const prepared = cardOf("tool", { text: `${head}\n${middle}${" ".repeat(3000)}/${last}`, path: last });
    expect(prepared.card.denyOnly).toBe("too_large");
    expect(visible(prepared)).not.toContain("k9");
    expect(withoutTags(fieldOf(prepared, "text"))).toMatch(
      /^use -p■ \.+■\[not shown: \d+ characters\] +\/■$/,
    );
  });

  test("so does a diff or a question that is too large", () => {
    const files = [{ path: "a", before: "x".repeat(5 * limits.callBytes), after: "" }];
    expect(cardOf("Write", { content: "" }, { files }).card.denyOnly).toBe("too_large");
    const question = { text: "x".repeat(limits.callBytes + 1), options: [], freeText: true };
    expect(prepareQuestion(question, ASKER, KEY).card.denyOnly).toBe("too_large");
  });

  test("what cannot be read is deny-only, and what can is still shown and masked", () => {
    const cycle = {};
    cycle.self = cycle;
    for (const odd of [cycle, 1n]) {
      const prepared = cardOf("tool", { odd, password: "hunter2x9", path: "/a" });
      expect(prepared.card.denyOnly).toBe("unreadable");
      expect(fieldOf(prepared, "path")).toBe("/a");
      expect(visible(prepared)).not.toContain("hunter2x9");
      expect(previewCall({ tool: "tool", arguments: { odd } }, KEY).line).toBe("(cannot be read)");
    }
    expect(cardOf("tool", null).card.denyOnly).toBe("unreadable");
  });

  test("a secret named by a nested member is masked in an excerpt and in activity", () => {
    const given = { login: { password: "p@ss$w0rd&", headers: { Authorization: "Basic dXNlcjpwdw==" } } };
    const tooLarge = cardOf("tool", { ...given, filler: "x".repeat(limits.callBytes) });
    for (const text of [visible(tooLarge), previewCall({ tool: "tool", arguments: given }, KEY).line]) {
      expect(text).not.toMatch(/w0rd|dXNl/);
    }
  });

  test("a source that hid something makes the ask deny-only", () => {
    const prepared = shell("TOKEN=*** rm a", { incomplete: "redacted" });
    expect(prepared.card.denyOnly).toBe("redacted");
    expect(fieldOf(prepared, "notice")).toContain("not shown in full");
  });
});

test("a fingerprint ignores the order of keys, and nothing else", () => {
  const of = (given, folder = "/a", tool = "t") => fingerprintOf({ tool, arguments: given, folder }, KEY);
  expect(of({ a: 1, b: { c: 1, d: 2 } })).toBe(of({ b: { d: 2, c: 1 }, a: 1 }));
  const different = [1, "1", [1], null, Number.POSITIVE_INFINITY, "\ud800", "\ud801"].map((a) => of({ a }));
  different.push(of({ a: 1 }, "/b"), of({ a: 1 }, null), of({ a: 1 }, "/a", "u"));
  expect(new Set(different).size).toBe(different.length);
});

test("substitutions nested past all reason are shown whole as unparsed, and as many in a row are read", () => {
  const nested = `${"$(".repeat(10_001)}a${")".repeat(10_001)}`;
  const prepared = shell(nested);
  expect([fieldOf(prepared, "command"), prepared.card.commands]).toEqual([nested, []]);
  expect(prepared.card.warnings).toContain("unparsed");
  expect(shell(`echo ${"$(a) ".repeat(10_001)}`).card.warnings).not.toContain("unparsed");
});
