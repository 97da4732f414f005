import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { prepareCall } from "../../src/consent/index.js";
import { limits } from "../../src/protocol/constants.js";
import { AskQueue } from "../../src/queue/queue.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Database } from "../../src/store/database.js";

const KEYS = ["a", "b", "c"];

function newQueue(policies = []) {
  const db = new Database(":memory:");
  const store = new SqliteAskStore(db);
  const errors: unknown[] = [];
  const queue = new AskQueue({
    store,
    policies,
    isInForce: () => true,
    report: (error) => errors.push(error),
  });
  return { db, store, queue, errors };
}

const loggedKeys = ({ entries }) =>
  Array.from({ length: entries.head().seq }, (_, index) => JSON.parse(entries.at(index + 1).body).record.key);

// Every ask has the same text, so only its key can tell it from the others.
const call = { tool: "terminal", arguments: { command: "rm -rf a" } };
const { secrets, ...shown } = prepareCall(call, { agent: "a", conversation: "c" }, Buffer.alloc(32));
const draft = (key): any => ({
  ...shown,
  key,
  kind: "approval",
  source: { id: "s", agent: "test", name: "s" },
  conversation: { id: "c", name: "c" },
  choices: ["once", "deny"],
  offered: ["once", "deny"],
  via: ["hook"],
  expiresAt: new Date().toISOString(),
});

const step = fc.record({
  key: fc.constantFrom(...KEYS),
  does: fc.constantFrom("report", "callback", "stream", "allow", "deny", "confirm", "expire"),
  awaited: fc.boolean(),
});

test("in any order of arrivals, repeats, decisions and expiry, an ask settles once, by its own decision or its source", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 40 }), async (steps) => {
    const { queue, store } = newQueue();
    const claims = new Map();
    const expected = new Map();
    const ways = new Map(KEYS.map((key) => [key, new Set()]));
    const reported: string[] = [];

    for (const [index, { key, does, awaited }] of steps.entries()) {
      const open = reported.includes(key) && !expected.has(key);
      let done: Promise<unknown>;
      if (does === "report" || does === "callback" || does === "stream") {
        if (does === "report" && !reported.includes(key)) reported.push(key);
        if (!expected.has(key)) ways.get(key)?.add(does === "report" ? "hook" : does);
        done = does === "report" ? queue.raise(draft(key)) : queue.arrive("s", key, does);
      } else if (does === "allow" || does === "deny") {
        const by = { kind: "device", id: `${index}`, name: key };
        const decision: any = {
          id: `${index}`,
          choice: does === "allow" ? "once" : "deny",
          grant: null,
          text: null,
          by,
        };
        if (open && !claims.has(key)) claims.set(key, decision);
        await queue.idle();
        done = queue.claim(queue.find("s", key)?.ask.id ?? "none", decision, () => {});
      } else {
        const claim = does === "confirm" && claims.get(key);
        if (open)
          expected.set(
            key,
            claim ? { choice: claim.choice, by: claim.by } : { state: "expired", choice: null, by: null },
          );
        done = queue.settle(
          "s",
          key,
          claim ? { choice: claim.choice, decision: claim.id } : { state: "expired", cause: "timeout" },
        );
      }
      if (awaited) await done;
    }

    await queue.idle();
    expect(queue.list().map(({ key }) => key)).toEqual(reported.filter((key) => !expected.has(key)));
    expect(loggedKeys(store)).toEqual([...expected.keys()]);
    for (const key of reported) {
      const { ask } = queue.find("s", key) as any;
      expect(ask).toMatchObject(expected.get(key) ?? { state: claims.has(key) ? "relaying" : "waiting" });
      expect(new Set(ask.via)).toEqual(ways.get(key));
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test("a source past its limit is refused, and has room again once an ask closes", async () => {
  const { queue } = newQueue();
  for (let index = 0; index < limits.openAsksPerSource; index++) await queue.raise(draft(`${index}`));
  await expect(queue.raise(draft("more"))).rejects.toMatchObject({ code: "limit_reached" });
  await queue.raise({ ...draft("more"), source: { id: "other", agent: "test", name: "other" } });
  await queue.settle("s", "0", { state: "expired", cause: "timeout" });
  expect((await queue.raise(draft("more"))).isNew).toBe(true);
});

test("steps that come together share a commit, and one that fails takes none of the others with it", async () => {
  const { queue, store } = newQueue();
  const commits = vi.spyOn(store, "transaction");
  const [a, b] = await Promise.all(KEYS.map((key) => queue.raise(draft(key))));
  expect(commits).toHaveBeenCalledOnce();

  const announced: string[] = [];
  queue.on("changed", ({ key, ask }) => announced.push(`${key} ${ask.state}`));
  const refuse = () => {
    throw new Error("refused");
  };
  const results = await Promise.allSettled([
    queue.abandon(a.record.ask.id, "source_lost"),
    queue.raise(draft("d")),
    queue.claim(b.record.ask.id, allow, refuse),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected"]);
  expect(announced).toEqual(["a cancelled", "d waiting"]);
  expect([queue.list(), loggedKeys(store).length]).toEqual([store.openRecords(), 1]);
});

const allow: any = { id: "1", choice: "once", grant: null, text: null, by: { kind: "device" }, proof: null };

test("a decision is sent once it is committed, before anybody is told, and never if its commit fails", async () => {
  const { queue, store } = newQueue();
  const { ask } = (await queue.raise(draft("a"))).record;
  const order: string[] = [];
  const commit = store.transaction.bind(store);
  vi.spyOn(store, "transaction")
    .mockImplementationOnce((work) =>
      commit(() => {
        work();
        throw new Error("full");
      }),
    )
    .mockImplementationOnce((work) => {
      const results = commit(work);
      order.push("committed");
      return results;
    });
  queue.on("changed", () => order.push("told"));
  const claim = () =>
    queue.claim(
      ask.id,
      allow,
      () => {},
      () => order.push("sent"),
    );
  await expect(claim()).rejects.toThrow("full");
  await claim();
  expect(order).toEqual(["committed", "sent", "told"]);
});

test("all that changes in an open ask is stored without its call, and goes when it closes", async () => {
  const { db, queue, store } = newQueue();
  const { ask } = (await queue.raise({ ...draft("a"), shown: "x".repeat(100_000) })).record;
  await queue.arrive("s", "a", "run_events");
  await queue.annotate(ask.id, { holder: "supervisor", offered: ["deny"] });
  await queue.claim(ask.id, allow, () => {});
  const progress = {
    state: "relaying",
    via: ["hook", "run_events"],
    holder: "supervisor",
    offered: ["deny"],
  };
  const stored = store.openRecords().map(({ ask, decisions }) => ({ ask, decisions }));
  expect(stored).toEqual([{ ask: { ...ask, ...progress }, decisions: [allow] }]);
  expect(db.all("SELECT length(progress) < 1000 AS small FROM ask_progress")).toEqual([{ small: 1 }]);
  await queue.abandon(ask.id, "source_lost");
  expect(db.all("SELECT * FROM ask_progress")).toEqual([]);
});

test.each([3, 300])(
  "a listener that throws is reported, and all %i asks are still told to the others",
  async (count) => {
    const { queue, errors } = newQueue();
    const told: string[] = [];
    queue.on("changed", ({ key }) => {
      if (key === "0") throw new Error("broken listener");
    });
    queue.on("changed", ({ key }) => told.push(key));
    const keys = Array.from({ length: count }, (_, index) => `${index}`);
    await Promise.all(keys.map((key) => queue.raise(draft(key))));
    expect([told, errors]).toEqual([keys, [new Error("broken listener")]]);
  },
);

test("a sender that throws keeps nobody from hearing of the claim", async () => {
  const { queue, errors } = newQueue();
  const { ask } = (await queue.raise(draft("a"))).record;
  const told = vi.fn();
  queue.on("changed", told);
  await queue.claim(ask.id, allow, vi.fn(), () => {
    throw new Error("broken sender");
  });
  expect([told.mock.calls.length, errors.length]).toEqual([1, 1]);
});
