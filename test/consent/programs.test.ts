// The tables of programs and of sensitive paths, each checked by its own examples.
import { expect, test } from "vitest";
import { SENSITIVE, sensitivityOf } from "../../src/consent/facts/sensitive.js";
import { prepareCall } from "../../src/consent/index.js";
import { PROGRAMS } from "../../src/consent/programs/index.js";
import { scratchRepo } from "../support/repo.js";
import { ASKER, KEY } from "./cards.js";

const repo = scratchRepo();

test.each(PROGRAMS.map((entry) => [entry.names.split(/\s+/)[0], entry]))(
  "%s has the risks of its examples",
  (_, { examples }) => {
    const expected = Object.entries(examples).flatMap(([level, commands]) =>
      commands.map((command) => `${level}: ${command}`),
    );
    const found = Object.values(examples)
      .flat()
      .map((command) => `${prepareCall(repo.shell(command), ASKER, KEY).card.risk.level}: ${command}`);
    expect(expected.length).toBeGreaterThan(0);
    expect(found).toEqual(expected);
  },
);

test("no program has two entries", () => {
  const names = PROGRAMS.flatMap(({ names }) => names.trim().split(/\s+/));
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("each phrase uses the same words of the call in both languages", () => {
  const slots = (text) => (text.match(/\{[^}]*\}/g) ?? []).sort();
  const phrases = PROGRAMS.flatMap(({ forms }) => forms.flatMap(({ says }) => (says ? [says] : [])));
  expect(phrases.map(([, ja]) => slots(ja))).toEqual(phrases.map(([en]) => slots(en)));
});

test.each(SENSITIVE.map((entry) => [entry.is[0], entry]))("%s is recognised by its examples", (_, entry) => {
  expect(entry.examples.filter((path) => sensitivityOf(path) !== entry)).toEqual([]);
});

test.each([
  ".env.example",
  "src/environment.ts",
  ".gitignore",
  "docs/keys.md",
  "id_ed25519.pub",
  "src/etc/a",
])("%s is ordinary", (path) => {
  expect(sensitivityOf(path)).toBeUndefined();
});
