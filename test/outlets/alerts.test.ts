import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Alerts } from "../../src/outlets/alerts.js";

let open: Map<string, any>;
let sent: string[];
let alerts: Alerts;
let seq: number;

beforeEach(() => {
  vi.useFakeTimers();
  [open, sent, seq] = [new Map(), [], 0];
  alerts = new Alerts(
    () => [...open.values()],
    ({ type, ask, waiting, quiet }) =>
      sent.push(`${type} ${ask.id} of ${waiting.length}${quiet ? ", quiet" : ""}`),
  );
});
afterEach(() => void vi.useRealTimers());

test("a burst is one alert, and its stragglers bring it up to date without a sound", () => {
  for (let count = 0; count < 20; count++) raise();
  pass(1);
  raise();
  pass(1);
  raise();
  expect(sent).toEqual(["ask a1 of 20"]);
  pass(5);
  expect(sent).toEqual(["ask a1 of 20", "ask a21 of 22, quiet"]);
});

test("an ask that comes later than the burst alerts, though an earlier one still waits", () => {
  raise();
  pass(30);
  raise();
  pass(1);
  expect(sent).toEqual(["ask a1 of 1", "ask a2 of 2"]);
});

test("four asks settled elsewhere send nothing more, and the fifth alerts at once", () => {
  for (let count = 0; count < 4; count++) {
    const id = raise();
    pass(0.5);
    settle(id, "allowed");
  }
  raise();
  pass(0.5);
  expect(sent).toEqual([1, 2, 3, 4, 5].map((n) => `ask a${n} of 1`));
});

test("an ask that is settled within a moment, or that a grant answers, alerts nobody", () => {
  settle(raise(), "allowed");
  raise({ state: "relaying" });
  pass(700);
  expect(sent).toEqual([]);
});

test("there is one reminder, two minutes before expiry or with a third of a short time left", () => {
  raise();
  pass(479);
  expect(sent).toEqual(["ask a1 of 1"]);
  pass(2);
  expect(sent).toEqual(["ask a1 of 1", "reminder a1 of 1"]);
  pass(600);
  settle("a1", "expired");
  raise({}, 60);
  pass(39);
  expect(sent).toHaveLength(3);
  pass(2);
  expect(sent.slice(2)).toEqual(["ask a2 of 1", "reminder a2 of 1"]);
});

test("asks that expire close together share a reminder, and a settled one gets none", () => {
  for (let count = 0; count < 3; count++) {
    raise();
    pass(10);
  }
  settle("a1", "denied");
  pass(700);
  expect(sent.filter((line) => line.startsWith("reminder"))).toEqual(["reminder a2 of 2"]);
});

test.each([
  ["denied", 2, []],
  ["expired", 60, ["reminder a1 of 1"]],
])(
  "one call %s fifty times makes one sound, and each repeat is told without one",
  (state, seconds, reminders) => {
    for (let count = 0; count < 50; count++) {
      const id = raise({ digest: "same" }, 60);
      pass(seconds);
      settle(id, state);
    }
    expect(sent.filter((line) => !line.endsWith("quiet"))).toEqual(["ask a1 of 1", ...reminders]);
    expect(sent.at(-1)).toBe("ask a50 of 1, quiet");
  },
);

test("a repeat that nobody answers still gets the reminder", () => {
  raise({ digest: "same" });
  pass(1);
  settle("a1", "denied");
  raise({ digest: "same" });
  pass(600);
  expect(sent).toEqual(["ask a1 of 1", "ask a2 of 1, quiet", "reminder a2 of 1"]);
});

test.each([
  ["after it was allowed", "allowed", 1, {}],
  ["over a minute after it was denied", "denied", 61, {}],
  ["in another conversation", "denied", 1, { conversation: { id: "other" } }],
])("the same call alerts again %s", (_, state, seconds, second) => {
  raise({ digest: "same" });
  pass(1);
  settle("a1", state);
  pass(seconds);
  raise({ digest: "same", ...second });
  pass(1);
  expect(sent).toEqual(["ask a1 of 1", "ask a2 of 1"]);
});

test("an ask with the supervisor is neither pushed nor counted until it is the owner's", () => {
  change(raise(), { holder: "supervisor" });
  raise();
  pass(120);
  expect(sent).toEqual(["ask a2 of 1"]);
  change("a1", { holder: "owner" });
  pass(1);
  expect(sent).toEqual(["ask a2 of 1", "ask a1 of 2"]);
});

test("a person at the desk is alerted only if the ask still waits 30 s later, or half of a shorter wait", () => {
  const answered = raise({ atDesk: true });
  raise({ atDesk: true });
  pass(29);
  settle(answered, "allowed");
  expect(sent).toEqual([]);
  pass(2);
  expect(sent).toEqual(["ask a2 of 1"]);
  settle("a2", "allowed");
  raise({ atDesk: true }, 20);
  pass(11);
  expect(sent).toEqual(["ask a2 of 1", "ask a3 of 1"]);
});

test("an ask that waits again after a refused decision does not alert twice", () => {
  raise();
  pass(10);
  change("a1", { state: "relaying" });
  change("a1", { state: "waiting" });
  pass(10);
  expect(sent).toEqual(["ask a1 of 1"]);
});

test("a deadline beyond what a timer can hold brings no early reminder, and stopping leaves no timer", () => {
  raise({}, 40 * 86_400);
  raise();
  pass(10);
  expect(sent).toEqual(["ask a1 of 2"]);
  raise();
  alerts.stop();
  expect(vi.getTimerCount()).toBe(0);
});

function raise(fields = {}, lifeSeconds = 600) {
  const id = `a${++seq}`;
  change(id, {
    id,
    seq,
    digest: id,
    state: "waiting",
    holder: "owner",
    source: { id: "source" },
    conversation: { id: "chat" },
    createdAt: new Date().toISOString(),
    expiresAt: new Date(Date.now() + lifeSeconds * 1000).toISOString(),
    ...fields,
  });
  return id;
}

function change(id, fields) {
  const { atDesk = open.get(id)?.atDesk, ...changes } = fields;
  const record: any = { ask: { ...open.get(id)?.ask, ...changes }, terms: null, atDesk };
  if (record.ask.settledAt) open.delete(id);
  else open.set(id, record);
  alerts.changed(record);
}

function settle(id, state) {
  change(id, { state, settledAt: new Date().toISOString() });
}

function pass(seconds) {
  vi.advanceTimersByTime(seconds * 1000);
}
