// A policy's ruling, from the queue's commit to what the source is sent.
import { expect, test, vi } from "vitest";
import { AskQueue } from "../../src/queue/queue.js";
import { Intake } from "../../src/relay/intake.js";
import { Relay } from "../../src/relay/relay.js";
import { Secrets } from "../../src/relay/secrets.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Database } from "../../src/store/database.js";

const GRANT = { kind: "grant", id: "g", name: "a grant" };
const SUPERVISOR = { kind: "supervisor", id: "in-force", name: "a supervisor" };

async function raiseUnder(rulings, { call = {}, ...request }: any = {}) {
  const db = new Database(":memory:");
  const policies = rulings.map((ruling) => ({ consider: () => ruling }));
  const isInForce = (id) => id === "in-force";
  const queue = new AskQueue({
    store: new SqliteAskStore(db),
    policies,
    isInForce,
    report: expect.fail as any,
  });
  const relay = new Relay(queue);
  const sent: unknown[] = [];
  const who = { source: { id: "s", agent: "test", name: "s" }, name: "s" };
  const channel = new Intake(queue, relay, new Secrets(db.secret)).open(who, {
    deliver: (_, { choice, text }) => sent.push([choice, text]),
  });
  const { ask, decisions } = await channel.raise({
    key: "k",
    subject: { call: { tool: "Bash", arguments: { command: "rm -rf a" }, ...call } },
    conversation: { id: "c", name: "c" },
    choices: ["once", "deny"],
    offered: ["once", "deny"],
    via: ["sdk"],
    expiresAt: new Date().toISOString(),
    ...request,
  });
  await relay.stop();
  return { sent, holder: ask.holder, stored: decisions.map(({ choice }) => choice) };
}

test("a policy's denial is stored as a denial and sent as one, with its reason", async () => {
  expect(await raiseUnder([{ does: "deny", by: GRANT, text: "Not here" }])).toMatchObject({
    stored: ["deny"],
    sent: [["deny", "Not here"]],
  });
});

test("the first ruling stands, and no later one is spent", async () => {
  const [first, second] = [vi.fn(), vi.fn()];
  const rulings = [
    null,
    { does: "allow", by: GRANT, spend: first },
    { does: "deny", by: GRANT, spend: second },
  ];
  expect((await raiseUnder(rulings)).sent).toEqual([["once", null]]);
  expect([first.mock.calls.length, second.mock.calls.length]).toEqual([1, 0]);
});

test.each([
  ["is smart-denied", { call: { smartDenied: true } }],
  ["touches Shōnin", { call: { touchesShonin: true } }],
  ["is not shown whole", { call: { incomplete: "redacted" } }],
  ["cannot be answered here", { offered: [] }],
  [
    "is a question",
    { subject: { question: { text: "?", options: [], freeText: true } }, offered: ["answer"] },
  ],
])("no policy allows or holds an ask that %s", async (_, request) => {
  const touched = vi.fn();
  const rulings = [
    { does: "allow", by: GRANT, spend: touched },
    { does: "hold", by: SUPERVISOR, take: touched },
  ];
  expect(await raiseUnder(rulings, request)).toEqual({ sent: [], stored: [], holder: "owner" });
  expect(touched).not.toHaveBeenCalled();
});

test("an ask is held from its first commit, but never by a supervisor that is revoked", async () => {
  const hold = (by) => raiseUnder([{ does: "hold", by, take: () => {} }]);
  expect((await hold(SUPERVISOR)).holder).toBe("supervisor");
  expect((await hold({ ...SUPERVISOR, id: "revoked" })).holder).toBe("owner");
});
