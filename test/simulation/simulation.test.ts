import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { Reports } from "../../src/adapter/reports.js";
import { Credentials } from "../../src/devices/credentials.js";
import { Board } from "../../src/outlets/chats/board.js";
import { Posts } from "../../src/outlets/chats/posts.js";
import { Dispatcher } from "../../src/outlets/dispatcher.js";
import { HeldGrants } from "../../src/policy/grants/held.js";
import { Book } from "../../src/policy/rules/book.js";
import { AskQueue } from "../../src/queue/queue.js";
import { Waiters } from "../../src/relay/sources/waiters.js";
import { Sweeper } from "../../src/relay/sweep.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Ground } from "./ground.js";
import { World } from "./world.js";

const SCHEDULES = Number(process.env.SHONIN_SCHEDULES ?? 300);
const FIRST_SEED = Number(process.env.SHONIN_FIRST_SEED ?? 1);
const STEPS = 80;

// The fake clock does not reach this module's `setTimeout`.
vi.mock("node:timers/promises", async (original) => ({
  ...(await original()),
  setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

// These pure functions get the same few inputs in every schedule, so each input is worked out once.
vi.mock("../../src/consent/index.js", (original) => remembering(original, "prepareCall"));
vi.mock("../../src/policy/rules/compile.js", (original) => remembering(original, "compile"));
vi.mock("../../src/protocol/signatures.js", (original) =>
  remembering(original, "importPublicKey", "isSignedBy"),
);

async function remembering(original, ...names: string[]) {
  const module = { ...(await original()) };
  for (const name of names) {
    const [work, known] = [module[name], new Map()];
    module[name] = (...inputs) => {
      // A key is left out: there is one secret, and a signature is only ever checked with its own device's key.
      const input = JSON.stringify(inputs.filter((each) => !Buffer.isBuffer(each)));
      if (!known.has(input)) known.set(input, work(...inputs));
      return known.get(input);
    };
  }
  return module;
}

// Wording a card's deadline would take a twelfth of the run.
Date.prototype.toLocaleString = Date.prototype.toISOString;

const home = mkdtempSync(join(tmpdir(), "shonin-simulation-"));
const ground = new Ground(home);
afterAll(() => rmSync(home, { recursive: true }));

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date", "performance"] }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** Resolves with how many asks ended in each way. A failure names its seed, which repeats it. */
async function simulate(schedules) {
  const outcomes: Record<string, number> = {};
  const count = (name, more = 1) => (outcomes[name] = (outcomes[name] ?? 0) + more);
  for (let seed = FIRST_SEED; seed < FIRST_SEED + schedules; seed++) {
    vi.setSystemTime(1_800_000_000_000);
    let state = Math.imul(seed, 0x9e3779b1) || 1;
    await ground.lend(async () => {
      const world = new World(ground, () => {
        state ^= state << 13;
        state ^= state >>> 17;
        state ^= state << 5;
        return (state >>> 0) / 2 ** 32;
      });
      await world.run(STEPS).catch((cause) => {
        throw new Error(`Seed ${seed}: ${cause.message}\n${world.trace.join(", ")}`, { cause });
      });
      if (world.push.delivered > 0) count("alerts", world.push.delivered);
      for (const { ask } of world.seen.values()) {
        count(ask.state);
        if (ask.by) count(`${ask.source.agent} ${ask.state} by ${ask.by.kind}`);
      }
    });
    if (process.env.SHONIN_SCHEDULES && seed % 1000 === 0)
      console.log(`Seeds ${FIRST_SEED} to ${seed} held: ${JSON.stringify(outcomes)}`);
  }
  return outcomes;
}

test(`the promises hold after every step of ${SCHEDULES} schedules`, {
  timeout: 120_000 + SCHEDULES * 1000,
}, async () => {
  const outcomes = await simulate(SCHEDULES);
  // One schedule, repeated by its seed, cannot reach them all.
  if (SCHEDULES === 1) return;
  const ways = ["allowed by grant", "allowed by rule", "denied by rule"].concat(
    ["device", "chat"].flatMap((kind) => [`allowed by ${kind}`, `denied by ${kind}`]),
  );
  expect(Object.keys(outcomes)).toEqual(
    expect.arrayContaining([
      ...["alerts", "cancelled", "expired", "unknown", "waiting", "hermes allowed by source"],
      ...ways.flatMap((way) => [`hermes ${way}`, `script ${way}`]),
    ]),
  );
});

function plant(type, name, replacement) {
  const original = type.prototype[name];
  vi.spyOn(type.prototype, name).mockImplementation(function (this: any, ...args) {
    return replacement(this, original.bind(this), ...args);
  });
}

/** Each bug, what must be said of it, and how it is planted. */
const BUGS: [string, RegExp, () => void][] = [
  [
    "a decision goes to the oldest ask",
    /met another ask/,
    () =>
      plant(Reports, "deliver", (self, deliver, _, verdict) => deliver(self.needs.queue.list()[0], verdict)),
  ],
  [
    "a decision counts once it is sent",
    /before its source said so/,
    () =>
      plant(Reports, "deliver", (self, deliver, record, verdict) => {
        deliver(record, verdict);
        self.needs.queue.settle("gw", record.key, verdict).catch(() => {});
      }),
  ],
  [
    "a decision is not committed before it is relayed",
    /not what is stored/,
    () =>
      plant(SqliteAskStore, "saveProgress", (_, save, record) =>
        save({ ...record, ask: { ...record.ask, state: "waiting" } }),
      ),
  ],
  [
    "the digest and the choice are not checked",
    /wrong digest|not offered|told that nothing ran/,
    () =>
      plant(AskQueue, "claim", (_, claim, id, decision, _check, send) => claim(id, decision, () => {}, send)),
  ],
  [
    "a grant covers every call",
    /nobody in force gave/,
    () =>
      plant(HeldGrants, "covering", (self, _, { terms }) =>
        terms && self.list()[0] ? { does: "allow", by: { kind: "grant", id: "g", name: "g" } } : null,
      ),
  ],
  [
    "a verdict goes to a program's oldest request",
    /program's verdict|second verdict/,
    () =>
      plant(Waiters, "deliver", (self, deliver, record, verdict) =>
        deliver({ ...record, key: self.needs.queue.list(record.ask.source.id)[0].key }, verdict),
      ),
  ],
  ["overdue asks are never swept", /an ask is lost/, () => plant(Sweeper, "sweep", async () => {})],
  [
    "deny rules are passed over",
    /did not deny/,
    () => plant(Book, "inForce", (_, inForce) => ({ ...inForce(), deny: [] })),
  ],
  [
    "a rule's time never runs out",
    /rules did not do as they say|does not apply/,
    () => plant(Book, "inForce", (self, inForce) => self.current?.rules ?? inForce()),
  ],
  ["a rule's use is not counted", /their uses/, () => plant(Book, "countUse", () => {})],
  [
    "a pause ends at the next call",
    /during a pause|the pause/,
    () =>
      plant(Book, "inForce", (self, inForce) => {
        self.paused = null;
        return inForce();
      }),
  ],
  [
    "a restart ends a pause",
    /the pause|during a pause/,
    () =>
      plant(Book, "load", (self, load) => {
        load();
        self.paused = null;
      }),
  ],
  [
    "a button is not spent",
    /worked twice/,
    () => plant(Board, "whileDeciding", (_, _spend, _subject, decide) => decide()),
  ],
  [
    "a card is not redrawn when its ask closes",
    /keeps its buttons/,
    () => plant(Board, "nextStale", () => undefined),
  ],
  [
    "a button answers the chat's oldest card",
    /no button under a true card/,
    () =>
      plant(Posts, "all", (_, all) =>
        all().map((post, _index, [{ subject, digest }]) => ({ ...post, subject, digest })),
      ),
  ],
  [
    "an alert is tried again as it first was",
    /does not wait/,
    () => plant(Dispatcher, "refreshed", (_, _refresh, alert) => alert),
  ],
  [
    "an alert is tried only once",
    /not tried again/,
    () => plant(Dispatcher, "deliver", async (_, _deliver, _key, _isHeld, attempt) => attempt()),
  ],
  [
    "a revoked device is not refused",
    /revoked device decided/,
    () => plant(AskQueue, "checkDecider", () => {}),
  ],
  [
    "a restart undoes a revocation",
    /revoked|nobody in force|rules/,
    () => plant(Credentials, "revoke", (self, _, id) => self.issued.delete(id)),
  ],
  [
    "an allow rule outlives its device",
    /rules|does not apply/,
    () =>
      plant(Book, "live", (self, live) => {
        self.needs = { ...self.needs, isInForce: () => true };
        return live();
      }),
  ],
];

test.each(BUGS)("it catches a planted bug: %s", async (_, complaint, plantIt) => {
  plantIt();
  await expect(simulate(2000)).rejects.toMatchObject({
    cause: { code: "ERR_ASSERTION", message: expect.stringMatching(complaint) },
  });
});
