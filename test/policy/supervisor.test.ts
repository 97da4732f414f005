// The rules hold in the bridge, whatever the holder of a supervisor's token sends.
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { HttpClient, ShoninSource } from "../../src/client/index.js";
import { updateSettings } from "../../src/home/settings.js";
import { LOCAL_PUSH, PushService } from "../outlets/web-push/push-service.js";
import { TestBridge } from "../support/bridge.js";
import { until } from "../support/scratch.js";

const bridge = new TestBridge();
let pushService: PushService;
let phone;
let source: ShoninSource;
let serial = 0;
const attending = [];

beforeAll(async () => {
  pushService = await PushService.start();
  updateSettings(bridge.home, LOCAL_PUSH);
  await bridge.serve([], { env: pushService.env });
  phone = await bridge.device("phone");
  source = new ShoninSource({ url: () => bridge.url, token: bridge.token("source"), agent: "worker" });
});
afterEach(async () => {
  for (const client of attending.splice(0)) client.close();
  await expect.poll(() => phone.call("credentials.list", {})).toEqual([]);
});
afterAll(async () => {
  await source?.close();
  await bridge.close();
  pushService?.close();
});

test("the push waits until the ask is the owner's", async () => {
  const mailbox = pushService.mailbox();
  await phone.call("push.subscribe", { ...mailbox.subscription, showText: true, showAllow: true });
  const supervisor = await attend();
  const { ask } = await raise();
  // This one is never the supervisor's. Its push shows that the first has had its chance.
  const { ask: later } = await raise({ call: { ...command("make all"), smartDenied: true } });
  expect(await mailbox.next()).toMatchObject({ ask: later.id, waiting: 1 });
  await supervisor.answer(ask, "owner");
  expect(await mailbox.next()).toMatchObject({ ask: ask.id });
});

test("it allows once, with no grant, and the source hears who did", async () => {
  const supervisor = await attend();
  const { ask, outcome } = await raise();
  expect(await supervisor.review(ask)).toMatchObject({ text: ask.shown, cut: false });
  await expect.poll(() => holderOf(ask)).toBe("supervisor");
  expect(await supervisor.answer(ask, "allow", "Safe.\x1b[2J")).toMatchObject({ outcome: "allowed" });
  expect(await outcome).toMatchObject({ state: "allowed", text: null, by: { kind: "supervisor" } });
  expect(await read(ask)).toMatchObject({ choice: "once", grant: null, text: "Safe.\\u{1b}[2J" });
  expect((await phone.call("grants.list", {})).grants).toEqual([]);
});

test("a pause passes what it holds to the owner, and it is given nothing more until the pause ends", async () => {
  const supervisor = await attend();
  const { ask: held } = await raise();
  await supervisor.review(held);
  await phone.changeRules({ op: "pause" });
  await expect(supervisor.answer(held, "allow")).rejects.toThrow();
  const { ask: later } = await raise();
  expect([await read(held), await read(later)]).toMatchObject(
    Array(2).fill({ state: "waiting", holder: "owner" }),
  );
  await phone.changeRules({ op: "resume" });
  await supervisor.review((await raise()).ask);
  expect(supervisor.reviews.map(({ id }) => id)).not.toContain(later.id);
});

test("its credential can do nothing else, and answers only what it holds", async () => {
  const [supervisor, other] = [await attend(), await attend({ sources: ["codex"] })];
  const { ask } = await raise();
  for (const method of [
    "asks.list",
    "asks.get",
    "asks.decide",
    "log.list",
    "credentials.issue",
    "source.raise",
  ]) {
    await expect(supervisor.client.call(method, { id: ask.id })).rejects.toMatchObject({ code: "forbidden" });
  }
  await expect(supervisor.answer(ask, "always")).rejects.toMatchObject({ code: "bad_request" });
  await expect(other.answer(ask, "allow")).rejects.toMatchObject({ code: "not_found" });
  const wider = { sources: ["worker"], waitSeconds: 60 };
  await expect(other.client.call("supervisor.attend", wider)).rejects.toMatchObject({ code: "forbidden" });
  expect(other.reviews).toEqual([]);
  expect(await read(ask)).toMatchObject({ state: "waiting" });
});

test.each([
  ["a question", { question: { text: "Which?", options: ["a", "b"], freeText: false } }],
  ["a plan", { call: { tool: "ExitPlanMode", arguments: { plan: "Do it" } } }],
  ["a smart-denied call", { call: { ...command(), smartDenied: true } }],
  ["a call that touches shonin", { call: { ...command(), touchesShonin: true } }],
  ["a call that can only be denied", { call: { ...command(), incomplete: "redacted" } }],
  ["an ask with little time left", { call: command(), waitMs: 9000 }],
])("%s is the owner's alone", async (_, request) => {
  const supervisor = await attend();
  const { ask } = await raise(request);
  const ordinary = await raise();
  await supervisor.review(ordinary.ask);
  expect(supervisor.reviews.map(({ id }) => id)).toEqual([ordinary.ask.id]);
  expect(await holderOf(ask)).toBe("owner");
  await expect(supervisor.answer(ask, "deny")).rejects.toMatchObject({ code: "not_found" });
});

test("a long call comes as head and tail: it can be denied, and an allow passes it on", async () => {
  const supervisor = await attend();
  const call = command(`echo HEAD ${"a ".repeat(3000)} MIDDLE ${"b ".repeat(3000)} TAIL`);
  const [first, second] = [await raise({ call }), await raise({ call })];
  const { text, cut } = await supervisor.review(first.ask);
  expect(cut).toBe(true);
  expect(text).toMatch(/HEAD.*\[not shown: \d+ characters\].*TAIL/s);
  expect(text).not.toContain("MIDDLE");
  expect(await supervisor.answer(first.ask, "allow")).toMatchObject({ outcome: "owner" });
  expect(await read(first.ask)).toMatchObject({ state: "waiting", holder: "owner" });
  await supervisor.answer(second.ask, "deny", "Too long.");
  expect(await second.outcome).toMatchObject({ state: "denied", text: "Too long." });
});

test.each(["allow", "owner"])(
  "%s, for a call that never reached the model, passes it on for good",
  async (decision) => {
    const supervisor = await attend();
    const { ask } = await raise();
    const answer = { id: ask.id, decision, reason: "Why not." };
    expect(await supervisor.client.call("supervisor.answer", answer)).toMatchObject({ outcome: "owner" });
    await expect(supervisor.answer(ask, "allow")).rejects.toMatchObject({ code: "not_found" });
    expect(await read(ask)).toMatchObject({ state: "waiting", holder: "owner" });
  },
);

test("the person can answer first", async () => {
  const supervisor = await attend();
  const { ask, outcome } = await raise();
  await supervisor.review(ask);
  await phone.decide(ask, { choice: "deny" });
  await expect(supervisor.answer(ask, "allow")).rejects.toMatchObject({ code: "not_found" });
  expect(supervisor.ended).toEqual([ask.id]);
  expect(await outcome).toMatchObject({ state: "denied", by: { name: "phone" } });
});

test("silence passes the ask to the owner", async () => {
  const supervisor = await attend({ waitSeconds: 1 });
  const { ask } = await raise();
  await expect.poll(() => supervisor.ended).toEqual([ask.id]);
  await expect(supervisor.answer(ask, "allow")).rejects.toMatchObject({ code: "not_found" });
  expect(await read(ask)).toMatchObject({ state: "waiting", holder: "owner" });
});

test("the owner keeps at least half of an ask's time", async () => {
  const supervisor = await attend({ waitSeconds: 3600 });
  const { ask } = await raise({ call: command(), waitMs: 600_000 });
  const keptMs = Date.parse(ask.expiresAt) - Date.parse((await supervisor.review(ask)).passesAt);
  expect(keptMs / 600_000).toBeCloseTo(0.5, 1);
});

test("a conversation has at most two asks with it at a time", async () => {
  const supervisor = await attend();
  const busy = async () => (await raise({ call: command(), session: "busy" })).ask;
  const [first, second, third] = [await busy(), await busy(), await busy()];
  const elsewhere = (await raise()).ask;
  await supervisor.answer(first, "deny");
  const fourth = await busy();
  await supervisor.review(fourth);
  expect(supervisor.reviews.map(({ id }) => id)).toEqual([first.id, second.id, elsewhere.id, fourth.id]);
  expect(await holderOf(third)).toBe("owner");
});

test("revoking the device that started a supervisor revokes the supervisor", async () => {
  const laptop = await bridge.device("laptop");
  const supervisor = await attend({}, laptop);
  const { ask } = await raise();
  await supervisor.review(ask);
  await phone.call("devices.revoke", { id: laptop.me.id });
  await expect.poll(() => supervisor.client.connection).toBe("refused");
  await expect.poll(() => holderOf(ask)).toBe("owner");
});

test("after a crash of the bridge, what it held is the owner's and its token is dead", async () => {
  const supervisor = await attend();
  const { ask } = await raise();
  await expect.poll(() => holderOf(ask)).toBe("supervisor");
  await bridge.kill();
  await bridge.serve();
  await expect.poll(() => read(ask)).toMatchObject({ state: "waiting", holder: "owner" });
  const late = new HttpClient(bridge.url, { token: supervisor.token });
  await expect(late.call("supervisor.shown", { id: ask.id })).rejects.toMatchObject({
    code: "unauthenticated",
  });
});

function command(text = "make clean") {
  return { tool: "Bash", arguments: { command: text } };
}

function read({ id }) {
  return phone.call("asks.get", { id });
}

async function holderOf(ask) {
  return (await read(ask)).holder;
}

async function raise(request: any = { call: command() }) {
  let id;
  const onRaised = ({ ask }) => {
    id = ask;
  };
  const outcome = source.ask({ session: `task${++serial}`, ...request, onRaised });
  return { outcome, ask: await read({ id: await until(() => id) }) };
}

async function attend(terms = {}, issuer = bridge.host()) {
  const { token } = await issuer.call("credentials.issue", { role: "supervisor", name: "reviewer" });
  const client: any = await bridge.connect({ token }, { reconnect: false });
  attending.push(client);
  const [reviews, ended] = [[], []];
  client.on("review", (review) => reviews.push(review));
  client.on("review_ended", ({ id }) => ended.push(id));
  await client.call("supervisor.attend", { sources: ["Worker"], waitSeconds: 120, ...terms });
  return {
    token,
    client,
    reviews,
    ended,
    review: (ask) => until(() => reviews.find(({ id }) => id === ask.id)),
    async answer({ id }, decision, reason = "Because.") {
      await client.call("supervisor.shown", { id }).catch(() => {});
      return client.call("supervisor.answer", { id, decision, reason });
    },
  };
}
