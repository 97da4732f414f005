import fc from "fast-check";
import { expect, test } from "vitest";
import { readShown, spansOf, strictView } from "../../src/client/shown.js";
import {
  escapeLine,
  escapeText,
  prepareCall,
  prepareQuestion,
  presentText,
} from "../../src/consent/index.js";
import { cardOf, fieldOf, GITHUB, KEY, runs, shell, unescaped, visible } from "./cards.js";

const PIECES = [
  ..."\\u{}[]|: \n\t\r\"'`$();=#<>a1",
  ...["\\u{", "\\u{41}", "[secret:", "[secret:0123456789ab]", "[empty string]", "[not shown: 1 more]"],
  ...["\n    | ", "\nFolder: ", "\n  command: ", " (number)", "$(", "<<E\n", "sh -c ", "sudo "],
  ...[
    "\u200b",
    "\u202e",
    "\x1b",
    "\x9b",
    "\u2028",
    "\ud800",
    "\udc00",
    "\u0301",
    "\u3099",
    "\ufe0f",
    "\u0430",
  ],
  ...["日本", "か", "é", "😀", "\u{e0041}"],
];
const hostile = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES) }),
  fc.string({ unit: "binary" }),
  fc.string({ unit: "grapheme" }),
);
const UNSAFE = /(?![\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]| $/mu;

test("escaping can be reversed, and leaves nothing unseen", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      for (const escaped of [escapeText(text), escapeLine(text), strictView(escapeText(text))]) {
        expect(unescaped(escaped)).toBe(text);
        expect(escaped).not.toMatch(UNSAFE);
        const spans = spansOf(escaped);
        expect(spans.map((span) => span.text).join("")).toBe(escaped);
        expect(spans.filter((span) => span.kind !== "text" && !span.text.startsWith("\\"))).toEqual([]);
      }
      expect(escapeLine(text)).not.toContain("\n");
      expect(strictView(escapeText(text))).toMatch(/^[\n -~]*$/);
    }),
    runs(1500),
  );
});

test("a whole call can be read back from `shown`, so no two calls look the same", () => {
  const call = fc.record({
    tool: fc.oneof(fc.constant("terminal"), hostile.filter(Boolean)),
    arguments: fc.dictionary(fc.oneof(fc.constant("command"), hostile), fc.oneof(hostile, fc.jsonValue()), {
      maxKeys: 4,
    }),
    folder: hostile,
    reason: hostile.filter(Boolean),
  });
  fc.assert(
    fc.property(call, hostile, hostile, (given, agent, conversation) => {
      const prepared = prepareCall(given, { agent, conversation }, KEY);
      fc.pre(prepared.secrets.length === 0);
      const fields = readShown(prepared.shown).map(({ role, name, value }) => {
        if (role !== "argument") return [role, unescaped(value)];
        const [bare, type] = name.split(" (");
        return [unescaped(bare), type ? JSON.parse(unescaped(value)) : unescaped(value)];
      });
      expect(fields).toEqual([
        ["tool", given.tool],
        ...Object.entries(given.arguments),
        ...Object.entries({ folder: given.folder, agent, conversation, reason: given.reason }),
      ]);
      expect(prepared.shown).not.toMatch(UNSAFE);
      const { tool, summary, specifics, commands, denyOnly } = prepared.card;
      expect(denyOnly).toBeNull();
      for (const line of [tool, summary.en, summary.ja, specifics, ...commands]) {
        expect(line).not.toMatch(UNSAFE);
        expect(line).not.toContain("\n");
      }
    }),
    runs(500),
  );
});

test("among hostile text, putting the secrets back gives the text that was typed", () => {
  const pieces = [...PIECES, GITHUB, " TOKEN=", "hunter2x9", " --token ", "://u:", "@h", " Bearer "];
  fc.assert(
    fc.property(
      fc.constantFrom(["terminal", "command"], ["execute_code", "code"], ["Write", "content"]),
      fc.string({ unit: fc.constantFrom(...pieces), maxLength: 16, size: "max" }),
      ([tool, name], text) => {
        const prepared = cardOf(tool, { [name]: text });
        const values = new Map(prepared.secrets.map((value) => [presentText(value, KEY, [value]), value]));
        const restored = spansOf(fieldOf(prepared, name)).map((span) =>
          span.kind === "mask" ? values.get(span.text) : unescaped(span.text),
        );
        expect(restored.join("")).toBe(text);
        expect(prepared.card.denyOnly).toBeNull();
        for (const value of prepared.secrets) {
          expect(value).not.toMatch(/[\s;|<>()`"'\\]/);
          expect(prepared.shown).not.toContain(value);
        }
      },
    ),
    runs(1000),
  );
});

test("hidden characters are escaped in every field", () => {
  const odd = "a\u200b\u202e\x1b[2K";
  const asker = { agent: odd, conversation: odd };
  const files = [{ path: odd, before: odd, after: `${odd}b` }];
  for (const prepared of [
    prepareCall({ tool: odd, arguments: { [odd]: [odd] }, folder: odd, reason: odd, files }, asker, KEY),
    prepareCall({ tool: "Bash", arguments: { command: `${odd} ${odd}`, description: odd } }, asker, KEY),
    prepareQuestion({ text: odd, options: [odd], freeText: true }, asker, KEY),
  ]) {
    expect(visible(prepared)).not.toMatch(UNSAFE);
    expect(prepared.shown).toContain("Agent: a\\u{200b}\\u{202e}\\u{1b}[2K");
    expect(prepared.card.warnings).toEqual(["hidden_characters"]);
  }
});

test.each([
  0xa0, 0xad, 0x34f, 0x115f, 0x2800, 0x3000, 0x3164, 0xfe00, 0xfe0f, 0xfeff, 0xd800, 0xe0041, 0xe0100, 0x5d0,
])("code point %i is escaped and flagged in a command", (code) => {
  const { shown, card } = shell(`rm a${String.fromCodePoint(code)}b`);
  expect(shown).toContain(`rm a\\u{${code.toString(16)}}b`);
  expect(card.warnings).toEqual(["hidden_characters"]);
});

test.each([
  ["curl https://p\u0430ypal.com", "p\\u{430}ypal"],
  ["curl https://\u0430\u0440\u0440.com", "\\u{430}\\u{440}\\u{440}.com"],
  ["A=привет \u0441\u0440 файл b", "\\u{441}\\u{440} файл"],
  ["\uff52\uff4d a", "\\u{ff52}\\u{ff4d} a"],
  ["cat /etc\u2215passwd", "/etc\\u{2215}passwd"],
  ["echo \u2018; rm a; \u2019", "\\u{2018}; rm a; \\u{2019}"],
  ["echo a\u037e rm b", "a\\u{37e} rm"],
  ["cat g\u0131t", "g\\u{131}t"],
  ["rm cafe\u0301", "cafe\\u{301}"],
  ["rm か\u3099", "か\\u{3099}"],
  ["rm \u1112\u1161", "\\u{1112}\\u{1161}"],
  ["rm \u212bngström", "\\u{212b}ngström"],
  ["rm \u2f08間", "\\u{2f08}間"],
])("the look-alike in %s is escaped and flagged", (command, escaped) => {
  const { shown, card } = shell(command);
  expect(shown).toContain(escaped);
  expect(card.warnings).toEqual(["look_alike"]);
});

test.each([
  "printf 'a\\n' | grep -E \"^\\w+$\" > $HOME/x; echo \\\\ [a] {b}",
  'git commit -m "READMEを更新（ノートの誤字、２件）。データー「テスト」！"',
  "cat 資料/二〇二六年・ＡＢＣ社.txt",
  "echo café naïve Straße œuvre Ærø Tiếng Việt 5μs",
  'echo "Привет, я с тобой, а он у окна"',
  'echo "Ο κόσμος και το φως"',
  "echo 한국어 中文 हिन्दी ที่นี่ 😀 👍🏽 🇯🇵 → ✓",
])("%s stays as typed", (command) => {
  const { shown, card } = shell(command);
  expect(shown).toContain(`  command: ${command}\n`);
  expect(card.warnings).toEqual([]);
});

test("prose keeps its typography and its scripts", () => {
  const prose = "Don’t “quote” me — 1–2… ışık. А он? שלום";
  expect(escapeText(prose)).toBe(prose);
});

test("everyday invisibles are escaped without a warning", () => {
  const prepared = cardOf("Write", { content: "\ta \nb\r\n❤\ufe0f 山田\u3000太郎" });
  expect(fieldOf(prepared, "content")).toBe("\\u{9}a\\u{20}\nb\\u{d}\n❤\\u{fe0f} 山田\\u{3000}太郎");
  expect(prepared.card.warnings).toEqual([]);
});

test("typed text cannot pose as an escape or a mark", () => {
  expect(spansOf(fieldOf(shell(`TOKEN=${GITHUB} a \\u{1b} [secret:00] \\\u200b`), "command"))).toEqual([
    { kind: "text", text: "TOKEN=" },
    { kind: "mask", text: expect.stringMatching(/^\[secret:[0-9a-f]{12}\]$/) },
    { kind: "text", text: " a " },
    { kind: "escape", text: "\\u{5c}" },
    { kind: "text", text: "u{1b} " },
    { kind: "escape", text: "\\u{5b}" },
    { kind: "text", text: "secret:00] " },
    { kind: "escape", text: "\\u{5c}" },
    { kind: "escape", text: "\\u{200b}" },
  ]);
});
