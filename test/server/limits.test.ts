// Bad input and the limits, against a bridge whose heap is capped.
import { once } from "node:events";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import type { ShoninClient } from "../../src/client/index.js";
import { methods } from "../../src/protocol/catalogue.js";
import { limits } from "../../src/protocol/constants.js";
import { TestBridge } from "../support/bridge.js";
import { FakePlugin, helloFrame, reportFrame } from "../support/fake-plugin.js";
import { RawSocket } from "../support/raw-socket.js";

const bridge = new TestBridge();
let phone: ShoninClient;

beforeAll(async () => {
  await bridge.serve([], { nodeFlags: ["--max-old-space-size=192"] });
  phone = await bridge.device();
});
afterAll(() => bridge.close());
afterEach(async () => {
  expect(await phone.call("status", {})).toHaveProperty("waiting");
  expect(bridge.served?.output.stderr.match(/.*"level":[56]0.*/)?.[0]).toBeUndefined();
});

async function admitted(identity) {
  const raw = await RawSocket.open(bridge.url);
  await raw.hello(await raw.proofOf(identity));
  return raw;
}

const post = (method, body, token = bridge.token("host")) =>
  fetch(`${bridge.url}/v1/${method}`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${token}` },
  });

test("a frame past its limit is refused, at once for a stranger", async () => {
  const stranger = await RawSocket.open(bridge.url);
  stranger.socket.send("x".repeat(100_000), { fin: false });
  await stranger.closed;

  const device = await admitted(await bridge.newIdentity());
  expect((await device.call("asks.get", { id: "x".repeat(limits.deviceFrameBytes) })).error.code).toBe(
    "too_large",
  );
  const source = await admitted({ token: bridge.token("source") });
  source.socket.send("x".repeat(limits.sourceFrameBytes + 1));
  expect(await source.closed).toBe(1009);
  expect((await post("pairing.redeem", "x".repeat(20_000))).status).toBe(413);
  expect((await post("status", "x".repeat(limits.deviceFrameBytes + 1))).status).toBe(413);
});

test("deep nesting is refused before it is parsed", async () => {
  const source = await admitted({ token: bridge.token("source") });
  source.socket.send("[".repeat(limits.sourceFrameBytes));
  expect((await source.reply()).error).toEqual({
    code: "bad_request",
    message: "The message nests more than 200 levels deep.",
  });
});

test("a frame of countless small values is refused before it is parsed", async () => {
  const source = await admitted({ token: bridge.token("source") });
  source.socket.send(`[${"{},".repeat(5_000_000)}0]`);
  expect((await source.reply()).error.code).toBe("too_large");
});

test("strangers who hold sockets open cannot keep a device out, and connections have a limit", async () => {
  const strangers: RawSocket[] = [];
  while (strangers.length <= limits.unprovenConnections) strangers.push(await RawSocket.open(bridge.url));
  expect((await strangers[0].reply()).error.code).toBe("limit_reached");
  expect((await bridge.device()).connection).toBe("online");
  for (const { socket } of strangers) socket.close();

  const held: RawSocket[] = [];
  const fill = async () => {
    while (held.length <= limits.connections) held.push(await admitted({ token: bridge.token("source") }));
  };
  await expect(fill()).rejects.toThrow("429");
  expect(held.length).toBeGreaterThan(limits.connections - limits.unprovenConnections - 10);
  for (const { socket } of held) socket.close();
  await Promise.all(held.map(({ closed }) => closed));
});

test("a device that stops reading delays nobody, and is dropped once its backlog is full", async () => {
  const identity = await bridge.newIdentity("stalled");
  const stalled = await admitted(identity);
  stalled.socket.pause();
  const plugin = await FakePlugin.link(bridge, { instance: "large" });
  const isOnline = async () =>
    (await phone.call("devices.list", {})).find(({ id }) => id === identity.device)?.online;
  let sentBytes = 0;
  while (await isOnline()) {
    const report = reportFrame("", { call: { tool: "note", arguments: { text: "x".repeat(1_500_000) } } });
    plugin.send(report, { type: "ended", key: report.key, ending: { how: "timeout" } });
    await new Promise((resolve) => phone.on("closed", resolve));
    sentBytes += 3_000_000;
    expect(sentBytes).toBeLessThan(2 * limits.deviceBacklogBytes);
  }
  expect(sentBytes).toBeGreaterThanOrEqual(limits.deviceBacklogBytes);
  stalled.socket.terminate();
});

/** The value, with one part somewhere inside it replaced by anything at all. */
function damaged(value): fc.Arbitrary<unknown> {
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 2, stringUnit: "binary" }),
    fc.constantFrom("\ud800", "", 1e300, -1, "__proto__"),
  );
  if (value === null || typeof value !== "object" || Object.keys(value).length === 0) return anything;
  const inside = Object.keys(value).map((key) =>
    damaged(value[key]).map((part) =>
      Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: part }),
    ),
  );
  return fc.oneof(anything, ...inside, ...inside);
}

test("no message on the link upsets the bridge", async () => {
  const report = reportFrame("rm -rf a", { call: { files: [{ path: "a", before: "a", after: "b" }] } });
  const question = { ...reportFrame(), subject: { question: { text: "?", options: ["a"], freeText: true } } };
  const frames = [
    report,
    question,
    { ...reportFrame(), ending: { how: "answered", choice: "always", decision: "d" } },
    { type: "arrived", key: report.key, via: "send_exec_approval" },
    { type: "refused", key: report.key, decision: "d", why: "stale" },
    {
      type: "activity",
      origin: report.origin,
      kind: "tool_started",
      tool: "t",
      arguments: { a: "b" },
      text: "t",
    },
    { type: "reply", id: 1, error: { code: "c", message: "m" } },
  ];
  const plugin = await FakePlugin.link(bridge, { instance: "fuzz" });
  const fresh = (frame, index) =>
    frame?.type === "ask" && frame.key?.length === 36 ? { ...frame, key: `${index}` } : frame;
  plugin.send(...fc.sample(fc.oneof(...frames.map(damaged)), { seed: 7, numRuns: 1500 }).map(fresh));
  for (const bytes of fc.sample(fc.uint8Array(), { seed: 7, numRuns: 50 })) plugin.socket.send(bytes);
  await plugin.flush();
  expect(phone.asks.length).toBeGreaterThan(20);

  for (const hello of fc.sample(damaged(helloFrame({ instance: "hello" })), { seed: 7, numRuns: 60 })) {
    const other = await FakePlugin.open(bridge.url, bridge.token("source"));
    other.send(hello, report);
    other.socket.close();
    await once(other.socket, "close");
  }
  await FakePlugin.link(bridge, { instance: "fuzz", boot: "2" });
});

test("no message of a device gives an internal error, or decides anything", async () => {
  const report = reportFrame();
  const plugin = await FakePlugin.link(bridge, { instance: "device fuzz", replay: [report] });
  const ask = (await phone.call("asks.list", {})).at(-1) as any;
  const identity = await bridge.newIdentity();
  const raw = await admitted(identity);
  const decision = { ...JSON.parse((await phone.sign(ask, { choice: "once" })).message), digest: "wrong" };
  for (const fields of fc.sample(damaged(decision), { seed: 11, numRuns: 200 })) {
    const message = JSON.stringify(fields);
    expect(
      (await raw.call("asks.decide", { message, signature: await identity.key.sign(message) })).error.code,
    ).not.toBe("internal");
  }
  const params = {
    id: "x",
    text: "t",
    conversation: "a/run/b",
    since: "2026-01-01T00:00:00Z",
    after: 0,
    limit: 1,
    name: "n",
  };
  // These wait for a gateway to link or to reply.
  const waits = /^(chat|runs|grants)\./;
  const call = fc.tuple(
    fc.constantFrom(...Object.keys(methods).filter((name) => !waits.test(name)), "constructor"),
    damaged(params),
  );
  for (const [method, given] of fc.sample(call, { seed: 11, numRuns: 600 })) {
    expect([method, (await raw.call(method, given)).error?.code]).not.toEqual([method, "internal"]);
  }
  for (const frame of fc.sample(damaged({ type: "hello", protocol: 1, proof: { token: "t" }, watch: true }), {
    seed: 11,
    numRuns: 40,
  })) {
    const stranger = await RawSocket.open(bridge.url);
    stranger.send(frame);
    expect((await stranger.reply()).error.code).toMatch(/bad_request|unauthenticated|unsupported_protocol/);
  }
  expect(plugin.received).toEqual([]);
});
