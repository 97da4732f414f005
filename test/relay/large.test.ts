// Calls that are large enough for their cards to be made on another thread.
import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ShoninSource } from "../../src/client/index.js";
import { cardThreadPath } from "../../src/home/paths.js";
import { limits } from "../../src/protocol/constants.js";
import { parseJson } from "../../src/protocol/parse.js";
import { AskQueue } from "../../src/queue/queue.js";
import { doJob } from "../../src/relay/card-jobs.js";
import { CardThreads } from "../../src/relay/card-threads.js";
import { Intake } from "../../src/relay/intake.js";
import { Relay } from "../../src/relay/relay.js";
import { Secrets } from "../../src/relay/secrets.js";
import { sourceFeature } from "../../src/relay/sources/feature.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Database } from "../../src/store/database.js";
import { GITHUB, KEY } from "../consent/cards.js";
import { TestBridge } from "../support/bridge.js";
import { until } from "../support/scratch.js";

const FILLER = "a\tb\n".repeat(20_000);
const shell = (command) => ({ tool: "Bash", arguments: { command } });
const large = (command) => shell(`${command} <<'END'\n${FILLER}END`);
const who = { source: { id: "s", agent: "a", name: "A" }, name: "A" };
const requestOf = (call, key = "k") => ({
  key,
  subject: { call },
  conversation: { id: "c", name: "c" },
  choices: ["once", "session", "deny"],
  offered: ["once", "session", "deny"],
  grantable: { session: "c" },
  via: ["sdk"],
  expiresAt: new Date(Date.now() + 60_000).toISOString(),
});
const jobOf = (call): any => ({ request: requestOf(call), who, key: KEY });

describe("a thread", () => {
  function newThreads(program = cardThreadPath()) {
    const reported: unknown[] = [];
    const threads = new CardThreads(program, (error) => reported.push(error));
    onTestFinished(() => threads.stop());
    return { threads, reported };
  }

  test("makes the same card, grant terms and facts as the main one", async () => {
    const { threads, reported } = newThreads();
    const exact = parseJson('{"id": 1234567890123456789, "zero": -0, "__proto__": {"far": 1e999}}');
    const calls = [
      shell(`TOKEN=${GITHUB} git push --force && cat ~/.ssh/id_rsa | p\u0430y \ud800`),
      { tool: "mcp__chat__delete", arguments: exact },
    ];
    const jobs = calls.map(jobOf);
    const made: any[] = await Promise.all([...jobs, ...jobs].map((job) => threads.run(job)));
    const expected: any[] = [...jobs, ...jobs].map(doJob);
    expect(made).toEqual(expected);
    expect(made[1].draft.shown).toContain("id (number): 1234567890123456789");
    expect(made[0].reading.facts.steps[0].form).toBeDefined();
    expect(made[0].reading.facts.steps[0].form).toBe(expected[0].reading.facts.steps[0].form);
    expect(reported).toEqual([]);
  });

  test("whose program an upgrade has removed leaves the card to the main one", async () => {
    const { threads, reported } = newThreads(`${cardThreadPath()}.gone.js`);
    const job = jobOf(shell("rm a"));
    expect(await threads.run(job)).toEqual(doJob(job));
    expect(reported).toHaveLength(1);
  });

  test("that is stopped fails its job, and those that waited for it", async () => {
    const { threads, reported } = newThreads();
    const results = Promise.allSettled([1, 2, 3].map(() => threads.run(jobOf(shell("rm a")))));
    await threads.stop();
    expect((await results).map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected"]);
    expect(reported).toEqual([]);
  });
});

describe("while a card is being made", () => {
  /** The parts of a bridge, with threads that finish only when they are told to. */
  function rig() {
    const db = new Database(":memory:");
    onTestFinished(() => db.close());
    const policies: any[] = [];
    const store = new SqliteAskStore(db);
    const queue = new AskQueue({ store, policies, isInForce: () => true, report: console.error });
    const [relay, secrets] = [new Relay(queue), new Secrets(KEY)];
    onTestFinished(() => relay.stop());
    const { promise: released, resolve: release } = withResolvers();
    const intake = new Intake(queue, relay, secrets, { run: (job) => released.then((): any => doJob(job)) });
    const told: [peer: unknown, event: string][] = [];
    const session = { id: "session", branch: null, stopping: false };
    const { handlers, isBusy }: any = sourceFeature({
      ...{ queue, secrets, intake, agents: [] },
      credentials: { devices: () => [] },
      hub: { tell: (peer, event) => told.push([peer, event]) },
      sessions: { addHosts() {}, get: () => session, labelOf: () => session },
    } as any);
    const newCaller = () => ({ credential: { id: "c", name: "c" }, peer: { closed: new Promise(() => {}) } });
    const call = (method, params, caller = newCaller()) =>
      handlers[`source.${method}`]({ agent: "a", ...params }, caller);
    const raise = (request, given, more = {}, caller?) =>
      call("raise", { request, subject: { call: given }, waitMs: 60_000, ...more }, caller);
    const keys = () => queue.list().map(({ key }) => key);
    return { queue, intake, policies, release, told, session, newCaller, call, raise, keys, isBusy };
  }

  function withResolvers() {
    let resolve = () => {};
    return { promise: new Promise<void>((given) => (resolve = given)), resolve };
  }

  test("another source goes ahead, and the same source keeps its order", async () => {
    const { raise, release, keys, isBusy } = rig();
    const own = [raise("large", large("cat")), raise("later", shell("rm a"))];
    await raise("other", shell("rm b"), { agent: "b" });
    expect([keys(), isBusy()]).toEqual([["other"], true]);
    release();
    await Promise.all(own);
    expect(keys()).toEqual(["other", "large", "later"]);
    await until(() => !isBusy());
  });

  test("its withdrawal and its caution wait for it, and those of an earlier ask do not", async () => {
    const { raise, call, release, queue, keys } = rig();
    await raise("earlier", shell("rm a"));
    const raised = raise("large", large("cat"));
    const words = [
      call("caution", { request: "large", caution: "repo_moved" }),
      call("withdraw", { request: "large" }),
    ];
    await call("withdraw", { request: "earlier" });
    expect(keys()).toEqual([]);
    release();
    await Promise.all(words);
    expect(queue.require((await raised).ask).ask).toMatchObject({
      state: "cancelled",
      cautions: ["repo_moved"],
    });
  });

  test("a repeat makes no second ask, and another call under its id gets no verdict", async () => {
    const { raise, release, keys, policies, told, newCaller } = rig();
    const both = [raise("repeated", large("cat")), raise("repeated", large("cat"))];
    policies.push({
      consider: ({ key }) =>
        key === "id" ? { does: "deny", by: { kind: "rule", id: "r", name: "r" } } : null,
    });
    const [first, second] = [newCaller(), newCaller()];
    const own = raise("id", large("cat"), {}, first);
    const refused = expect(raise("id", shell("rm a"), {}, second)).rejects.toThrow("used for another ask");
    release();
    const [one, two] = await Promise.all([...both, own, refused]);
    expect([one.ask, keys()]).toEqual([two.ask, ["repeated", "id"]]);
    expect(told.map(([peer, event]) => [peer === first.peer, event])).toEqual([[true, "source.verdict"]]);
  });

  test("a stop of its session cancels it", async () => {
    const { raise, release, session } = rig();
    const raised = raise("large", large("cat"), { partOf: { session: "s" } });
    session.stopping = true;
    release();
    expect((await raised).ending).toMatchObject({ state: "cancelled", cause: "stopped" });
  });

  test("a source's ending of it, or a report that lacks it, closes it", async () => {
    const { intake, release, keys } = rig();
    const channel = intake.open(who, { deliver() {} });
    const raise = (key) => channel.raise(requestOf(large("cat"), key) as any);
    const steps = [
      ...["ended", "gone", "waits"].map(raise),
      channel.settle("ended", { state: "expired", cause: "timeout" }),
      channel.reconcile(new Set(["ended", "waits"])),
    ];
    release();
    await Promise.all(steps);
    expect(keys()).toEqual(["waits"]);
  });

  test("a call that must be answered at once is refused, and so is one past the backlog's limit", async () => {
    const { raise } = rig();
    const huge = shell("x".repeat(limits.openTextPerSource / 4));
    for (const id of "abcd") void raise(id, huge);
    await expect(raise("e", shell("ls"), { onlyAtOnce: true })).rejects.toMatchObject({
      code: "not_possible",
    });
    await expect(raise("f", huge, { agent: "b" })).rejects.toMatchObject({ code: "limit_reached" });
  });
});

describe("in the built bridge", () => {
  const bridge = new TestBridge();
  const threadCount = () =>
    Number(/Threads:\s+(\d+)/.exec(readFileSync(`/proc/${bridge.pid}/status`, "utf8"))?.[1]);
  let phone;
  let source: ShoninSource;

  beforeAll(async () => {
    await bridge.serve();
    phone = await bridge.device();
    source = new ShoninSource({ url: () => bridge.url, token: bridge.token("source") });
  });
  afterEach(() => expect(bridge.served?.output.stderr).not.toContain("background work failed"));
  afterAll(async () => {
    await source.close();
    await bridge.close();
  });

  test("a bridge that is killed as it makes a card gets the call again, and its thread ends when idle", async () => {
    await phone.decide(...(await raised(shell("rm a"))));
    const usual = threadCount();
    const outcome = source.ask({ call: large("tee table.tsv") });
    await until(() => threadCount() > usual, "a thread");
    await bridge.kill();
    await bridge.serve();
    const ask = await until(() => phone.connection === "online" && phone.asks[0]);
    expect(ask.shown.split("a\\u{9}b")).toHaveLength(20_001);
    await phone.decide(ask, { choice: "once" });
    expect((await outcome).state).toBe("allowed");
    expect((await phone.call("log.list", {})).asks).toHaveLength(2);
    await until(() => threadCount() <= usual, "the thread to end");
  });

  async function raised(call) {
    void source.ask({ call });
    return [await until(() => phone.asks[0]), { choice: "deny" }];
  }
});
