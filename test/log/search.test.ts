import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Database } from "../../src/store/database.js";
import { unpack } from "../../src/store/log/packing.js";
import { Pace } from "../../src/store/pace.js";
import { runs } from "../consent/cards.js";
import { logAsk } from "./records.js";

function newStore() {
  const db = new Database(":memory:");
  onTestFinished(() => db.close());
  return Object.assign(new SqliteAskStore(db), { sql: db });
}

const found = async (store, filter) =>
  (await store.reader.records(filter)).records.map(({ ask }) => ask.seq).sort((a, b) => a - b);

const manyKanji = Array.from({ length: 9000 }, (_, n) => String.fromCodePoint(0x20000 + n)).join("");

describe.each([0, 4, 9])("with %i of 9 entries indexed", (indexed) => {
  async function filled() {
    const store = newStore();
    const by = { kind: "rule", id: "r", name: "Starter" };
    const asks: [string, object?][] = [
      [
        "git push --force origin",
        { state: "denied", text: "本番は禁止", settledAt: "2026-03-01T10:30:00.000Z" },
      ],
      ["rm -rf Straße/Café", { state: "handed_back", settledAt: "2026-03-01T10:45:00.000Z" }],
      ["ログを削除する カード", { state: "allowed", by, settledAt: "2026-02-01T00:00:00.000Z" }],
      ['echo "50%_" NEAR(a*) ΟΔΟΣ 🎉', { source: { id: "s2", agent: "codex", name: "desk" } }],
      [`${"x".repeat(4080)}boundary-crossing${"y".repeat(60_000)} tail-word`],
      [`${manyKanji} needle`, { session: { id: "turn" } }],
      ["cat out", { tellsResult: true }],
      ["ＡＢＣ ｶﾞｲﾄﾞ"],
      ["ls"],
    ];
    for (const [index, [shown, changes]] of asks.entries()) {
      const { ask } = logAsk(store, shown, changes);
      store.results.save(ask, { failed: false, exitCode: 0, output: "printed" });
      if (index + 1 === indexed) await store.index.catchUp(new Pace());
    }
    expect(store.index.through).toBe(indexed);
    return store;
  }

  test("a search finds these asks and no others", async () => {
    const store = await filled();
    for (const [filter, seqs] of [
      ["origin GIT", [1]],
      ["origin rm", []],
      ["sh --fo", [1]],
      ["denied push", [1]],
      ["拒否", [1]],
      ["handed back", [2]],
      ["禁止", [1]],
      ["削除　ログ", [3]],
      ["削", [3]],
      ["カート", []],
      ["カード".normalize("NFD"), [3]],
      ["STRASSE CAFE\u0301", [2]],
      ["οδοσ", [4]],
      ["abc ガイド", [8]],
      ["starter", [3]],
      ['"', [4]],
      ["%_", [4]],
      ["NEAR(a*)", [4]],
      ["🎉", [4]],
      ["tail-word xboundary-crossingy", [5]],
      ["needle", [6]],
      ["printed", []],
      ["\0", []],
      [{ state: "denied" }, [1]],
      [{ state: "denied", text: "rm" }, []],
      [{ source: "desk" }, [4]],
      [{ session: "turn" }, [6]],
      [{ unasked: true }, [3]],
      [{ since: "2026-03-01T10:45:00Z", until: "2026-03-02T00:00:00Z" }, [2]],
      [{ until: "2026-03-01T10:45:00Z" }, [1, 3]],
      [{ until: "2026-01-01T00:00:00Z" }, []],
      [{ text: "　", unasked: false, limit: 2 }, [8, 9]],
    ]) {
      const seen = await found(store, typeof filter === "string" ? { text: filter } : filter);
      expect([filter, seen]).toEqual([filter, seqs]);
    }
  });

  test("an ask is found only as its last entry has it", async () => {
    const store = await filled();
    const record = store.closedBySeq(2);
    store.saveClosed({ ...record, ask: { ...record?.ask, state: "denied" } } as any);
    expect(await found(store, { state: "handed_back" })).toEqual([]);
    expect(await found(store, { text: "denied" })).toEqual([1, 2]);
  });
});

test("any part of a call finds it", async () => {
  const store = newStore();
  const letter = fc.constantFrom(..."aZe İıßΣς\u0301\u0323\u0345ｶﾞか\u3099\u1100\u1161\u11a8¨ﬁ\"'*\\\n　😀");
  const property = fc.asyncProperty(
    fc.array(letter, { minLength: 1, maxLength: 10 }),
    fc.nat(9),
    fc.nat(9),
    async (letters, from, length) => {
      const { ask } = logAsk(store, letters.join(""));
      await store.index.catchUp(new Pace());
      const text = letters.slice(from % letters.length).slice(0, length + 1);
      expect(await found(store, { text: text.join(""), limit: 1 })).toEqual([ask.seq]);
    },
  );
  await fc.assert(property, runs(400));
});

test("pages have no gap in either direction, across stretches of the index and its end", async () => {
  const store = newStore();
  store.sql.run("INSERT INTO log (seq, body, hash) VALUES (?, ?, '')", 2 ** 17 - 300, '{"format":2}');
  const wanted: number[] = [];
  for (let count = 0; count < 700; count++) {
    const { ask } = logAsk(store, count % 2 ? "odd" : "even");
    if (count % 2) wanted.push(ask.seq);
    if (count === 650) await store.index.catchUp(new Pace());
  }
  for (const [cursor, start] of [["before"], ["after", 0]] as [string, number?][]) {
    const seen: number[] = [];
    for (let next: any = start; next !== null; ) {
      const page = await store.reader.records({ text: "odd", limit: 140, [cursor]: next });
      seen.push(...page.records.map(({ ask }) => ask.seq));
      next = page.next;
    }
    expect(seen).toEqual(cursor === "after" ? wanted : wanted.toReversed());
  }
});

test("a rare word is found across stretches that lack it, also in an entry with too many terms", async () => {
  const store = newStore();
  for (const [stretch, shown] of ["rare", "other", `${manyKanji} rare`, "other", "rare", "other"].entries()) {
    const gapEnd = (stretch + 1) * 2 ** 17;
    store.sql.run("INSERT INTO log (seq, body, hash) VALUES (?, ?, '')", gapEnd, '{"format":2}');
    store.index.add([], gapEnd);
    logAsk(store, shown);
    await store.index.catchUp(new Pace());
  }
  for (const after of [undefined, 0]) expect(await found(store, { text: "rare", after })).toEqual([1, 3, 5]);
});

test("a search of an indexed log reads only the entries that may match", async () => {
  const store = newStore();
  for (let count = 0; count < 200; count++) logAsk(store, "npm test");
  logAsk(store, "削除", { state: "denied", settledAt: "2020-01-01T00:00:00.000Z" });
  await store.index.catchUp(new Pace());
  const read = vi.spyOn(store.entries, "at");
  for (const filter of [{ text: "削除" }, { state: "denied" }, { until: "2021-01-01T00:00:00Z" }])
    expect(await found(store, filter)).toEqual([201]);
  expect(read).toHaveBeenCalledTimes(3);
});

test("an entry that was packed by an earlier build still unpacks", () => {
  expect(unpack(Buffer.from("wyyPDHEWSIa6BkoIRYQLpVq4tcilvlJtbS0A", "base64"))).toBe(
    '{"format":1,"seq":1,"record":{"ask":{"id":"a1-0","seq":1,"state":"allowed","kind":"approval"},"proof":{"message":""}}}',
  );
});
