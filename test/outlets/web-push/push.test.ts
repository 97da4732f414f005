// The bridge's side of push, against a push service on loopback. notifications.test.ts has the browser's.
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { ShoninSource } from "../../../src/client/index.js";
import { updateSettings } from "../../../src/home/settings.js";
import { TestBridge } from "../../support/bridge.js";
import { until } from "../../support/scratch.js";
import { LOCAL_PUSH, PushService } from "./push-service.js";

const bridge = new TestBridge();
let service: PushService;
let source: ShoninSource;
let desk;
let serial = 0;

beforeAll(async () => {
  service = await PushService.start();
  updateSettings(bridge.home, { ...LOCAL_PUSH, publicUrl: "https://bridge.test" });
  await bridge.serve([], { env: service.env });
  desk = await bridge.device("desk");
  source = new ShoninSource({ url: () => bridge.url, token: bridge.token("source") });
});
afterEach(async () => {
  for (const { device } of await desk.call("push.status", {}))
    await desk.call("devices.revoke", { id: device });
  await denyAll();
});
afterAll(async () => {
  await source?.close();
  await bridge.close();
  service?.close();
});

test("a push is encrypted, signed with the bridge's key, urgent, and kept no longer than its ask", async () => {
  const { phone, mailbox } = await subscribed();
  const ask = await raise("rm -rf build", 300_000);
  expect(await mailbox.next()).toMatchObject({ type: "ask", ask: ask.id, digest: ask.digest, waiting: 1 });
  const [{ headers, vapid, body }] = mailbox.pushes;
  expect(body.includes("build")).toBe(false);
  expect(vapid).toMatchObject({
    ...(await phone.call("push.key", {})),
    aud: service.origin,
    sub: "https://example.com/shonin",
  });
  expect(headers).toMatchObject({ urgency: "high", "content-encoding": "aes128gcm", topic: "waiting" });
  expect(Number(headers.ttl)).toBeGreaterThan(200);
  expect(Number(headers.ttl)).toBeLessThanOrEqual(300);
});

test("a finished turn is pushed with its task and last message, to the devices that want that", async () => {
  const [told, bare, off] = [
    await subscribed(),
    await subscribed({ showText: false, showAllow: false }),
    await subscribed({ onFinished: false }),
  ];
  await finishTurn("one", "failed", "It broke.\n\nAPI_TOKEN=Zk39sLq0Pw7xT4");
  expect(await told.mailbox.next()).toMatchObject({
    type: "finished",
    failed: true,
    text: {
      session: "shop: Mend one",
      message: expect.stringMatching(/^It broke. API_TOKEN=\[secret:\w+\]$/),
    },
  });
  // A topic of its own, so that it cannot replace the push about what waits.
  expect(told.mailbox.pushes[0].headers.topic).toMatch(/^[0-9a-f]{32}$/);
  expect(await bare.mailbox.next()).toMatchObject({ type: "finished", text: null });
  await finishTurn("two", "stopped", "");
  await raise("ls");
  expect([await off.mailbox.next(), await told.mailbox.next()]).toMatchObject([
    { type: "ask" },
    { type: "ask" },
  ]);
});

test("quiet hours hold a device's alerts, and what still stands is sent when they end", async () => {
  const inTokyo = (hours) => new Date(Date.now() + (9 + hours) * 3_600_000).toISOString().slice(11, 16);
  const hours = (from, to) => ({ from: inTokyo(from), to: inTokyo(to), timeZone: "Asia/Tokyo" });
  const [asleep, awake] = [
    await subscribed({ quietHours: hours(-1, 22) }),
    await subscribed({ quietHours: hours(1, -1) }),
  ];
  const choose = (quietHours) =>
    asleep.phone.call("push.subscribe", {
      ...asleep.mailbox.subscription,
      showText: true,
      showAllow: true,
      quietHours,
    });
  await finishTurn("three", "done", "Done.");
  await awake.mailbox.next();
  const ask = await raise("ls");
  await awake.mailbox.next();
  expect(asleep.mailbox.pushes).toEqual([]);
  await expect(choose({ ...hours(-1, 1), timeZone: "Mars" })).rejects.toThrow("time zone");
  await choose(hours(-2, -1));
  const held = [await asleep.mailbox.next(), await asleep.mailbox.next()];
  expect(held.map((notice) => notice.ask ?? notice.text.message).sort()).toEqual(["Done.", ask.id]);
});

async function finishTurn(session, how, text) {
  const program = await bridge.connect({ token: bridge.token("source") });
  for (const event of [
    { type: "prompt", text: `Mend ${session}` },
    { type: "finished", how, text },
  ] as const) {
    await program.call("source.turn", { agent: "script", session, conversation: "shop", event });
  }
}

test("connected or not, each device is pushed what it chose, and a stalled one delays nobody", async () => {
  const stalled = await subscribed();
  stalled.mailbox.stalls = true;
  const connected = await subscribed({ showAllow: false });
  const away = await subscribed({ showText: false, showAllow: false });
  away.phone.close();
  await raise("API_TOKEN=Zk39sLq0Pw7xT4 ./deploy");
  const notice = await connected.mailbox.next();
  expect(JSON.stringify(notice)).toContain("deploy");
  expect(JSON.stringify(notice)).not.toContain("Zk39sLq0Pw7xT4");
  expect(await away.mailbox.next()).toMatchObject({ text: null, digest: null });
  expect(await statusOf(stalled.phone)).toMatchObject({ lastAt: null });
});

test("an agent that retries one command fifty times makes one sound, and each ask needs its own decision", async () => {
  const { mailbox } = await subscribed();
  const first = await raise("rm -rf retried");
  await mailbox.next();
  await desk.decide(first, { choice: "deny" });
  const repeats = await Promise.all(Array.from({ length: 49 }, () => raise("rm -rf retried")));
  await desk.decide(repeats[0], { choice: "once" });
  expect(desk.asks).toHaveLength(48);
  const other = await raise("rm -rf other");
  await until(() => mailbox.notices.some(({ ask }) => ask === other.id));
  const loud = mailbox.notices.filter(({ quiet, ask }) => !quiet && ask !== other.id);
  expect(loud.map(({ ask }) => ask)).toEqual([first.id]);
});

test("four asks settled elsewhere bring no silent push, and the fifth alerts", async () => {
  const { mailbox } = await subscribed();
  const ids: string[] = [];
  for (let count = 0; count < 5; count++) {
    const ask = await raise();
    ids.push(ask.id);
    await mailbox.next();
    await desk.decide(ask, { choice: "once" });
  }
  expect(mailbox.notices).toMatchObject(ids.map((ask) => ({ type: "ask", ask, quiet: false })));
});

test("a revoked phone's stream, pushes and decisions stop at once", async () => {
  const [revoked, kept] = [await subscribed(), await subscribed()];
  await desk.call("devices.revoke", { id: revoked.phone.me.id });
  await expect.poll(() => revoked.phone.connection).toBe("refused");
  const ask = await raise();
  await kept.mailbox.next();
  await expect(revoked.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({
    code: "unauthenticated",
  });
  await kept.phone.call("push.test", {});
  expect([revoked.phone.asks, revoked.mailbox.pushes]).toEqual([[], []]);
  expect(await bridge.host().call("push.status", {})).toMatchObject([{ device: kept.phone.me.id }]);
});

test("a 403 shows in the device's status and keeps the subscription; the next success clears it", async () => {
  const { phone, mailbox } = await subscribed();
  mailbox.answers.push([403, '{"reason":"BadJwtToken"}\x1b[2J']);
  await raise();
  await until(async () => (await statusOf(phone)).lastAt);
  const status = await statusOf(phone);
  expect(status).toMatchObject({ name: "phone", service: "127.0.0.1" });
  expect(status.lastError).toMatch(/403.*BadJwtToken.*\\u\{1b\}.*pushContact/);
  expect(JSON.stringify(status)).not.toContain("/send/");
  expect(await phone.call("push.test", {})).toMatchObject({ lastError: null });
});

test.each([
  [404, null],
  [410, null],
  [400, "127.0.0.1"],
  [413, "127.0.0.1"],
  [429, "127.0.0.1"],
  [500, "127.0.0.1"],
])("after a %i the subscription's service is %s", async (status, service) => {
  const { phone, mailbox } = await subscribed();
  mailbox.answers.push([status]);
  expect(await phone.call("push.test", {})).toMatchObject({
    service,
    lastError: expect.stringContaining(`${status}`),
  });
  await phone.call("push.test", {});
  expect(mailbox.pushes).toHaveLength(service ? 2 : 1);
});

test("a push that meets a passing failure is tried again", async () => {
  const { phone, mailbox } = await subscribed();
  mailbox.answers.push([503]);
  const { id } = await raise();
  expect([await mailbox.next(), await mailbox.next()]).toMatchObject([{ ask: id }, { ask: id }]);
  await expect.poll(() => statusOf(phone)).toMatchObject({ lastError: null });
});

test("a bad subscription is refused with its cause, and the one before it stays", async () => {
  const { phone, mailbox } = await subscribed();
  const good = { ...mailbox.subscription, showText: true, showAllow: false };
  for (const [change, cause] of [
    [{ endpoint: "https://localhost/127.0.0.1" }, "pushHosts"],
    [{ keys: { ...good.keys, auth: "short" } }, "16 bytes"],
    [{ keys: { ...good.keys, p256dh: Buffer.alloc(65, 4).toString("base64url") } }, "P-256"],
    [{ showText: false, showAllow: true }, "showText"],
  ] as const) {
    await expect(phone.call("push.subscribe", { ...good, ...change })).rejects.toThrow(cause);
  }
  expect(await phone.call("push.test", {})).toMatchObject({ showAllow: true, lastError: null });
  await phone.call("push.unsubscribe", {});
  await expect(phone.call("push.test", {})).rejects.toThrow("not turned on");
});

test("a browser that is paired anew is pushed once, as the new device", async () => {
  const { mailbox } = await subscribed();
  const again = await bridge.device("again");
  await again.call("push.subscribe", { ...mailbox.subscription, showText: false, showAllow: false });
  expect(await desk.call("push.status", {})).toMatchObject([{ name: "again" }]);
});

test("a restart keeps the key and the subscription, and does not alert again for what it had pushed", async () => {
  const { mailbox } = await subscribed();
  const before = await raise();
  await mailbox.next();
  await bridge.kill();
  await bridge.serve([], { env: service.env });
  await desk.refresh();
  const after = await raise();
  await mailbox.next();
  expect(mailbox.notices).toMatchObject([{ ask: before.id }, { ask: after.id, waiting: 2 }]);
  expect(mailbox.pushes[1].vapid.publicKey).toBe(mailbox.pushes[0].vapid.publicKey);
});

test("one reminder comes before the ask expires", async () => {
  const { mailbox } = await subscribed();
  const { id } = await raise("rm -rf forgotten", 7000);
  await until(() => desk.asks.length === 0, "the ask to expire");
  expect(mailbox.notices).toMatchObject([
    { type: "ask", ask: id },
    { type: "reminder", ask: id },
  ]);
});

async function subscribed(choices = {}) {
  const phone: any = await bridge.device("phone");
  const mailbox = service.mailbox();
  await phone.call("push.subscribe", {
    ...mailbox.subscription,
    showText: true,
    showAllow: true,
    ...choices,
  });
  return { phone, mailbox };
}

async function raise(command = `rm -rf folder${++serial}`, waitMs = 600_000) {
  const id = await new Promise((resolve, reject) => {
    const call = { tool: "Bash", arguments: { command } };
    source.ask({ call, waitMs, session: "task", onRaised: ({ ask }) => resolve(ask) }).catch(reject);
  });
  return desk.call("asks.get", { id });
}

async function statusOf(phone) {
  return (await desk.call("push.status", {})).find(({ device }) => device === phone.me.id);
}

async function denyAll() {
  for (const ask of await desk.call("asks.list", {})) await desk.decide(ask, { choice: "deny" });
}
