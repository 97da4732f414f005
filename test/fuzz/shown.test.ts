import fc from "fast-check";
import { expect } from "vitest";
import { proseView, readShown, spansOf, strictView } from "../../src/client/shown.js";
import { prepareCall, prepareQuestion } from "../../src/consent/index.js";
import { ASKER, cardOf, KEY, unescaped } from "../consent/cards.js";
import { DAY } from "./commands.js";
import { fuzz, mutantsOf, ODD, oneOf, soupOf } from "./fuzz.js";

/** The grammar's own pieces, with which a value might pose as a field, an escape or a mark. */
const PIECES = [
  ...[
    "\n",
    "\n    |",
    "\n    | ",
    "\n  ",
    " ",
    ":",
    ": ",
    "|",
    "a",
    " (number)",
    "Tool: ",
    "Folder",
    "Diff of ",
  ],
  ...[
    "\\",
    "\\u{",
    "u{a}",
    "\\u{a}",
    "\\u{110000}",
    "\\u{d800}",
    "}",
    "[",
    "]",
    "[empty string]",
    "empty string]",
  ],
  ...["[secret:0123456789ab]", "[not shown: 3 more]", "Model's claim in ", "Notice: ", ...ODD],
];
const texts = soupOf(PIECES, 8);
const HIDDEN = /(?!\n)[\p{C}\p{Zl}\p{Zp}]/u;

const valuesIn = (shown: string, role: string) =>
  readShown(shown).flatMap((field) => (field.role === role ? unescaped(field.value) : []));

fuzz(
  "a call and a question are read back from `shown` as they were given, whatever their text poses as",
  { inputs: fc.tuple(texts, texts, texts, texts, texts), count: 200 },
  ([tool, name, value, folder, agent]) => {
    const call = { tool: `t${tool}`, arguments: { [name]: value }, folder };
    const asked = prepareCall(call, { agent, conversation: tool }, KEY);
    const question = prepareQuestion({ text: value, options: [name, folder], freeText: true }, ASKER, KEY);
    expect(asked.shown + question.shown).not.toMatch(HIDDEN);
    if (asked.secrets.length + question.secrets.length > 0) return;
    const fields = readShown(asked.shown);
    expect(fields.map(({ role }) => role)).toEqual(["tool", "argument", "folder", "agent", "conversation"]);
    expect(fields.map((field) => unescaped(field.value))).toEqual([call.tool, value, folder, agent, tool]);
    expect(unescaped(fields[1].name)).toBe(name);
    expect(valuesIn(question.shown, "question")).toEqual([value]);
    expect(valuesIn(question.shown, "option")).toEqual([name, folder]);
  },
);

const real = oneOf(DAY.slice(0, 40).map(({ tool_name, tool_input }) => cardOf(tool_name, tool_input).shown));

fuzz(
  "the readers take any text, and lose none of its letters",
  { inputs: fc.oneof(mutantsOf(real, PIECES), texts), count: 300, finds: ["  command: head -1\n    |2>&1"] },
  (shown) => {
    const spans = spansOf(shown);
    expect(spans.map(({ text }) => text).join("")).toBe(shown);
    expect(strictView(shown)).toMatch(/^[\n -~]*$/);
    if (!HIDDEN.test(shown)) expect(proseView(shown)).not.toMatch(/[\u202a-\u202e\u2066-\u2069]/);
    // No label holds one of these, so each must turn up in a name or a value.
    const count = (text: string) => text.match(/[\dあא]/g)?.length;
    const fields = readShown(shown).map(({ name, value }) => name + value);
    expect(count(fields.join(""))).toBe(count(shown));
  },
);
