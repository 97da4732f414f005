import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Reports } from "../../src/adapter/reports.js";
import { HeldGrants } from "../../src/policy/grants/held.js";
import { AskQueue } from "../../src/queue/queue.js";
import { Waiters } from "../../src/relay/sources/waiters.js";
import { Sweeper } from "../../src/relay/sweep.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Database } from "../../src/store/database.js";
import { World } from "./world.js";

const SCHEDULES = Number(process.env.SHONIN_SCHEDULES ?? 500);
const FIRST_SEED = Number(process.env.SHONIN_FIRST_SEED ?? 1);
const STEPS = 80;

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** Resolves with how many asks ended in each state. A failure names its seed, which repeats it. */
async function simulate(schedules) {
  const db = new Database(":memory:");
  const outcomes: Record<string, number> = {};
  for (let seed = FIRST_SEED; seed < FIRST_SEED + schedules; seed++) {
    vi.setSystemTime(1_800_000_000_000);
    let state = Math.imul(seed, 0x9e3779b1) || 1;
    const world = new World(db, () => {
      state ^= state << 13;
      state ^= state >>> 17;
      state ^= state << 5;
      return (state >>> 0) / 2 ** 32;
    });
    await world.run(STEPS).catch((cause) => {
      throw new Error(`Seed ${seed}: ${cause.message}\n${world.trace.join(", ")}`, { cause });
    });
    for (const { ask } of world.seen.values()) {
      for (const name of [ask.state, ...(ask.by ? [`${ask.source.agent} by ${ask.by.kind}`] : [])]) {
        outcomes[name] = (outcomes[name] ?? 0) + 1;
      }
    }
  }
  return outcomes;
}

test(`the promises hold after every step of ${SCHEDULES} schedules`, {
  timeout: 120_000 + SCHEDULES * 100,
}, async () => {
  const outcomes = await simulate(SCHEDULES);
  expect(Object.keys(outcomes).sort()).toEqual([
    "allowed",
    "cancelled",
    "denied",
    "expired",
    "hermes by device",
    "hermes by grant",
    "hermes by source",
    "script by device",
    "script by grant",
    "unknown",
    "waiting",
  ]);
  if (process.env.SHONIN_SCHEDULES) console.log(outcomes);
});

function plant(type, name, replacement) {
  const original = type.prototype[name];
  vi.spyOn(type.prototype, name).mockImplementation(function (this: any, ...args) {
    return replacement(this, original.bind(this), ...args);
  });
}

test.each([
  [
    "a decision goes to the oldest ask",
    () =>
      plant(Reports, "deliver", (self, deliver, _, verdict) => deliver(self.needs.queue.list()[0], verdict)),
  ],
  [
    "a decision counts once it is sent",
    () =>
      plant(Reports, "deliver", (self, deliver, record, verdict) => {
        deliver(record, verdict);
        self.needs.queue.settle("gw", record.key, verdict).catch(() => {});
      }),
  ],
  [
    "a decision is not committed before it is relayed",
    () =>
      plant(SqliteAskStore, "saveProgress", (_, save, record) =>
        save({ ...record, ask: { ...record.ask, state: "waiting" } }),
      ),
  ],
  [
    "the digest and the choice are not checked",
    () =>
      plant(AskQueue, "claim", (_, claim, id, decision, _check, send) => claim(id, decision, () => {}, send)),
  ],
  ["a revoked device is not refused", () => plant(AskQueue, "checkDecider", () => {})],
  [
    "a grant covers every call",
    () =>
      plant(HeldGrants, "covering", (self, _, { terms }) =>
        terms && self.list()[0] ? { does: "allow", by: { kind: "grant", id: "g", name: "g" } } : null,
      ),
  ],
  [
    "a verdict goes to a program's oldest request",
    () =>
      plant(Waiters, "deliver", (self, deliver, record, verdict) =>
        deliver({ ...record, key: self.needs.queue.list(record.ask.source.id)[0].key }, verdict),
      ),
  ],
  ["overdue asks are never swept", () => plant(Sweeper, "sweep", async () => {})],
])("it catches a planted bug: %s", async (_, plantIt) => {
  plantIt();
  await expect(simulate(500)).rejects.toMatchObject({ cause: { code: "ERR_ASSERTION" } });
});
