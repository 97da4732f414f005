// Revoking is immediate, and reaches what the credential was doing and what it made.
import { once } from "node:events";
import { createServer } from "node:http";
import { hostname } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { limits } from "../../src/protocol/constants.js";
import { TestBridge } from "../support/bridge.js";
import { FakePlugin, helloFrame, reportFrame } from "../support/fake-plugin.js";
import { raise, sourceOf } from "../support/sources.js";

let bridge: TestBridge;
let phone;
let laptop;

beforeEach(async () => {
  bridge = await new TestBridge().serve();
  [phone, laptop] = [await bridge.device("phone"), await bridge.device("laptop")];
});
afterEach(() => bridge.close());

const revoke = (id) => bridge.host().call("devices.revoke", { id });
const issue = (more = {}) =>
  bridge.host().call("credentials.issue", { role: "source", name: "build-server", ...more });
const decisionsSentTo = (plugin) => plugin.received.filter(({ type }) => type === "decide");

test("a revoked phone's answer to all stops at the ask that it had reached", async () => {
  const [first, second] = [reportFrame("rm -rf a"), reportFrame("rm -rf b")];
  const plugin = await FakePlugin.link(bridge, { replay: [first, second] });
  const asks = await phone.call("asks.list", {});
  phone.decideAll(asks, { choice: "once" }).catch(() => {});
  const { choice, decision } = await plugin.next("decide", first.key);
  await revoke(phone.me.id);
  plugin.send({ type: "ended", key: first.key, ending: { how: "answered", choice, decision } });
  await plugin.next("ack", first.key);
  await plugin.flush();
  expect([decisionsSentTo(plugin), (await laptop.call("asks.get", asks[1])).state]).toEqual([[], "waiting"]);
});

test("a revoked phone's decision does not get its turn after another's is refused", async () => {
  const report = reportFrame();
  const plugin = await FakePlugin.link(bridge, { replay: [report] });
  const [ask] = await laptop.call("asks.list", {});
  const refused = laptop.decide(ask, { choice: "once" }).catch(({ code }) => code);
  const { decision } = await plugin.next("decide", report.key);
  phone.call("asks.decide", await phone.sign(ask, { choice: "always" })).catch(() => {});
  await phone.call("asks.list", {});
  await revoke(phone.me.id);
  plugin.send({ type: "refused", key: report.key, decision, why: "stale" });
  expect(await refused).toBe("stale_decision");
  await plugin.flush();
  expect(decisionsSentTo(plugin)).toEqual([]);
});

test("a revoked phone's grants end, even one that is confirmed afterwards, and another device's stay", async () => {
  const source = sourceOf(bridge);
  const month = { choice: "once", grant: { scope: "time", seconds: 30 * 86_400 } };
  await phone.decide((await raise(source, laptop, "./deploy", { session: "s" })).ask, month);
  await laptop.decide((await raise(source, laptop, "./build", { session: "s" })).ask, month);
  const report = reportFrame();
  const plugin = await FakePlugin.link(bridge, { replay: [report] });
  phone.decide((await phone.call("asks.list", {}))[0], month).catch(() => {});
  const { choice, decision } = await plugin.next("decide", report.key);
  await revoke(phone.me.id);
  plugin.send({ type: "ended", key: report.key, ending: { how: "answered", choice, decision } });
  await plugin.next("ack", report.key);

  expect((await laptop.call("grants.list", {})).grants).toMatchObject([{ by: { name: "laptop" } }]);
  expect((await raise(source, laptop, "./deploy", { session: "s" })).ask.state).toBe("waiting");
  expect((await (await raise(source, laptop, "./build", { session: "s" })).outcome).state).toBe("allowed");
});

test("revoking lists the tokens and Hermes's grants that the phone made, with the commands that end them", async () => {
  await bridge.login();
  const { credential } = await phone.call("credentials.issue", { role: "source", name: "left behind" });
  const report = reportFrame();
  const plugin = await FakePlugin.link(bridge, { replay: [report] });
  await Promise.all([
    phone.decide((await phone.call("asks.list", {}))[0], { choice: "always" }),
    plugin.confirm(report.key),
  ]);
  plugin.grants.push({ class: "recursive delete", session: null }, { class: "another's", session: null });
  const { stdout } = await bridge.cli("devices", "revoke", phone.me.id);
  expect(stdout.split("\n").filter((line) => line.startsWith("  shonin"))).toEqual([
    expect.stringContaining(`credentials revoke ${credential.id}`),
    expect.stringMatching(/grants revoke g-\w+ .*"recursive delete"/),
  ]);
  expect(await revoke(laptop.me.id)).toEqual({});
});

test("a token issued with --no-gateway can ask, and cannot link a gateway", async () => {
  const { json } = await bridge.cli(
    "credentials",
    "issue",
    "ci",
    "--no-gateway",
    "--out",
    join(bridge.home, "t"),
    "--json",
  );
  expect(json.mayLink).toBe(false);
  const { token } = await issue({ mayLink: false });
  await expect(FakePlugin.open(bridge.url, token)).rejects.toThrow("403");
  expect((await raise(sourceOf(bridge, { token }), phone, "ls")).ask.state).toBe("waiting");
});

test("an issued token cannot pass for this machine's gateway: it goes by its name, and its loopback is not ours", async () => {
  const requests: unknown[] = [];
  const server = createServer((request, response) => requests.push(request.url) && response.end("{}"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const api = { url: `http://127.0.0.1:${(server.address() as any).port}`, key: "k", local: true };
  const report = reportFrame("rm -rf a", { origin: { platform: "api_server", session: "run_1" } });
  await FakePlugin.link(bridge, { token: (await issue()).token, host: hostname(), api, replay: [report] });

  const [ask] = await phone.call("asks.list", {});
  expect(ask.shown).toContain("Agent: Hermes on build-server");
  expect(await phone.call("status", {})).toMatchObject({
    gateways: [{ name: "default@build-server", runsApi: false }],
    runs: [],
  });
  expect(requests).toEqual([]);
});

test("a script may still name a gateway by its host, unless another gateway has that name", async () => {
  await FakePlugin.link(bridge, { token: (await issue()).token, host: hostname() });
  const [issued] = (await phone.call("status", {})).gateways;
  const chatOn = async (gateway) => (await phone.call("chat.open", { gateway })).conversation;
  expect(await chatOn("default")).toContain(issued.id);
  await FakePlugin.link(bridge, { host: hostname() });
  expect(await chatOn("default")).not.toContain(issued.id);
});

test("revoking a token closes its asks, and forgets its gateways and their runs", async () => {
  const { token, credential } = await issue();
  const api = { url: "http://127.0.0.1:9", key: "k", local: false };
  const origin = { platform: "api_server", session: "run_1" };
  const report = reportFrame("rm -rf a", { origin, deadline: Date.now() / 1000 + 365 * 86_400 });
  await FakePlugin.link(bridge, { token, api, replay: [report] });
  await raise(sourceOf(bridge, { token }), phone, "ls");
  expect([phone.asks.length, phone.runs.length]).toEqual([2, 1]);

  await revoke(credential.id);
  expect(await phone.call("status", {})).toEqual({ gateways: [], runs: [], waiting: 0 });
  expect([phone.asks, phone.gateways, phone.runs]).toEqual([[], [], []]);
  expect(await phone.call("grants.list", {})).toEqual({ grants: [], unreachable: [] });
});

test("one token links only so many gateways, and one that has gone makes way", async () => {
  const { token } = await issue();
  const plugins = [];
  for (let index = 0; index < limits.gatewaysPerCredential; index++) {
    plugins.push(await FakePlugin.link(bridge, { token, instance: `${index}` }));
  }
  const extra = await FakePlugin.open(bridge.url, token);
  extra.send(helloFrame({ instance: "one more" }));
  expect(String((await once(extra.socket, "close"))[1])).toContain("limit");
  plugins[0].socket.terminate();
  await expect.poll(() => phone.gateways[0].linked).toBe(false);
  await FakePlugin.link(bridge, { token, instance: "one more" });
  expect((await phone.call("status", {})).gateways.map(({ linked }) => linked)).toEqual(
    plugins.map(() => true),
  );
});
