// The bridge's end of the link, over a real socket.
import { once } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { ShoninClient } from "../../src/client/index.js";
import { Sweeper } from "../../src/relay/sweep.js";
import { FakePlugin, helloFrame, reportFrame } from "../support/fake-plugin.js";
import { InProcessBridge } from "../support/in-process.js";
import { recorded } from "../support/recordings.js";
import { until } from "../support/scratch.js";

let bridge: InProcessBridge;
let phone: ShoninClient;
const read = (ask) => phone.call("asks.get", ask);

beforeEach(async () => {
  bridge = await new InProcessBridge().start();
  phone = await bridge.device();
});
afterEach(() => bridge.close());

async function waiting(report = reportFrame(), hello = {}) {
  const plugin = await FakePlugin.link(bridge, { replay: [report], ...hello });
  return { plugin, report, ask: (await phone.call("asks.list", {})).at(-1) as any };
}

/** The frames that the plugin makes of a recorded chat turn's callbacks. */
function framesOf(name) {
  const callbacks = recorded(name).plugin;
  const find = (kind) => callbacks.findLast((callback) => callback.kind === kind);
  const [call, pre, button] = [find("pre_tool_call").kw, find("pre"), find("send_exec_approval")?.kw];
  const report = reportFrame("", {
    call: {
      tool: call.tool_name,
      arguments: call.args,
      reason: pre.kw.description,
      smartDenied: button?.smart_denied,
    },
    origin: { platform: button ? "shonin" : pre.platform, session: pre.kw.session_key },
    subject: {
      classes: pre.kw.pattern_keys,
      queue: pre.kw.session_key,
      allowPermanent: button?.allow_permanent ?? true,
    },
  });
  return {
    report,
    arrived: { type: "arrived", key: report.key, via: "send_exec_approval" },
    choice: find("post").kw.choice,
  };
}

test.each([
  ["chat-once", ["once", "session", "always", "deny"]],
  ["chat-no-permanent", ["once", "session", "deny"]],
  ["chat-smart-denied", ["once", "deny"]],
])(
  "the callbacks of %s make one card in either order, which closes only when Hermes confirms",
  async (name, choices) => {
    const plugin = await FakePlugin.link(bridge);
    for (const reversed of [false, true]) {
      const { report, arrived, choice } = framesOf(name);
      plugin.send(...(reversed ? [arrived, report] : [report, arrived]), report);
      await plugin.flush();
      const [ask, ...others] = await phone.call("asks.list", {});
      expect([ask, others]).toMatchObject([{ choices, via: ["hook", "send_exec_approval"] }, []]);
      expect(ask.shown).toContain(report.subject.call.arguments.command);

      const deciding = phone.decide(ask, { choice });
      await expect.poll(() => read(ask)).toMatchObject({ state: "relaying", choice: null });
      await plugin.confirm(report.key);
      expect(await deciding).toMatchObject({ choice, by: { name: "phone" } });
      await plugin.next("ack", report.key);
    }
  },
);

test.each([
  [
    { how: "stopped", choice: "deny" },
    { state: "cancelled", cause: "stopped" },
  ],
  [{ how: "superseded" }, { state: "unknown", cause: null }],
  [
    { how: "answered", choice: "forever" },
    { state: "unknown", cause: null },
  ],
])("the ending %j closes the card as %j, credits nobody and is acknowledged", async (ending, logged) => {
  const { plugin, report, ask } = await waiting();
  plugin.send({ type: "ended", key: report.key, ending });
  await plugin.next("ack", report.key);
  expect(await read(ask)).toMatchObject({ ...logged, choice: null, by: null });
  expect(await phone.call("asks.list", {})).toEqual([]);
});

test("values that a later plugin has added cost only what they stand for", async () => {
  const { plugin, report, ask } = await waiting(
    reportFrame("rm -rf a", { call: { incomplete: "sealed", kind: "spell" } }),
  );
  expect(ask.offered).toEqual(["deny"]);
  const denying = phone.decide(ask, { choice: "deny" });
  const { decision } = await plugin.next("decide", report.key);
  plugin.send({ type: "refused", key: report.key, decision, why: "busy" });
  await expect(denying).rejects.toMatchObject({
    code: "gateway_error",
    details: { ask: { state: "waiting" } },
  });
});

test("chat-other-platform is shown with nothing on offer", async () => {
  const { ask } = await waiting(framesOf("chat-other-platform").report);
  expect(ask).toMatchObject({ offered: [], reach: {} });
  await expect(phone.decide(ask, { choice: "deny" })).rejects.toThrow("--answer-everywhere");
});

test("a decision whose link is lost is unknown, until the gateway says what became of it", async () => {
  const { plugin, report, ask } = await waiting();
  const first = phone.decide(ask, { choice: "once" });
  const { decision } = await plugin.next("decide", report.key);
  plugin.socket.terminate();
  await expect(first).rejects.toMatchObject({ code: "outcome_unknown" });
  await expect(phone.decide(ask, { choice: "deny" })).rejects.toMatchObject({ code: "outcome_unknown" });

  await FakePlugin.link(bridge, { replay: [{ ...report, deciding: true }] });
  expect((await read(ask)).state).toBe("unknown");
  await FakePlugin.link(bridge, {
    replay: [{ ...report, ending: { how: "answered", choice: "once", decision } }],
  });
  expect(await phone.decide(ask, { choice: "once" })).toMatchObject({
    state: "allowed",
    by: { name: "phone" },
  });
});

test("a decision that never arrived is not sent again: the ask waits for a new one", async () => {
  const { plugin, report, ask } = await waiting();
  const lost = phone.decide(ask, { choice: "once" }).catch(({ code }) => code);
  await plugin.next("decide", report.key);
  const again = await FakePlugin.link(bridge, { replay: [report] });
  expect([await lost, (await read(ask)).state, again.received]).toEqual(["outcome_unknown", "waiting", []]);
});

test("a new boot cancels what waited, and leaves unknown what was being relayed", async () => {
  const { plugin, report, ask: relayed } = await waiting();
  plugin.send(reportFrame("rm -rf b"));
  const idle = await until(() => phone.asks[1]);
  const deciding = phone.decide(relayed, { choice: "once" }).catch(() => {});
  await plugin.next("decide", report.key);
  await FakePlugin.link(bridge, { boot: "2" });
  await deciding;
  expect((await phone.call("log.list", {})).asks).toMatchObject([
    { id: relayed.id, state: "unknown", cause: "source_restarted", choice: null },
    { id: idle.id, state: "cancelled", cause: "source_restarted", choice: null },
  ]);
});

test("with its gateway away, an ask takes no decision, is given up long after its deadline, and can be amended", async () => {
  const { plugin, report, ask } = await waiting();
  plugin.socket.terminate();
  await expect.poll(() => phone.gateways).toMatchObject([{ linked: false }]);
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "source_offline" });
  const sweeper = new Sweeper(bridge.running.parts, { wallMs: Date.now(), steadyMs: Date.now() });
  const sweep = (ms) => sweeper.sweep({ wallMs: ms, steadyMs: ms });
  await sweep(Date.parse(ask.expiresAt));
  expect((await read(ask)).state).toBe("waiting");
  await sweep(Date.parse(ask.expiresAt) + 31_000);
  expect(await read(ask)).toMatchObject({ state: "cancelled", cause: "source_lost" });

  await FakePlugin.link(bridge, { replay: [{ ...report, ending: { how: "timeout" } }] });
  expect((await phone.call("log.list", {})).asks).toMatchObject([{ id: ask.id, state: "expired" }]);
});

test("an ask that ended while the bridge was away goes to the log without ever waiting", async () => {
  const live: unknown[] = [];
  phone.on("ask", (ask) => live.push(ask));
  await FakePlugin.link(bridge, { replay: [reportFrame("rm -rf a", { ending: { how: "timeout" } })] });
  expect([(await phone.call("log.list", {})).asks, live]).toMatchObject([[{ state: "expired" }], []]);
});

test("a process beside the gateway is the same source, with a way back of its own", async () => {
  const { plugin: gateway, report, ask } = await waiting();
  const hello = { instance: "home#2", processOf: "home", boot: "2" };
  const ofCli = reportFrame("rm -rf b", {
    origin: { kind: "cli", platform: "" },
    subject: { answerable: true },
  });
  const cli = await FakePlugin.link(bridge, { ...hello, replay: [ofCli] });
  const [, second] = await phone.call("asks.list", {});
  expect([second.source, phone.gateways.length]).toEqual([ask.source, 1]);

  // Neither's list of what waits speaks for the other's asks.
  gateway.socket.terminate();
  const rebooted = await FakePlugin.link(bridge, { boot: "3", replay: [report] });
  await Promise.all([phone.decide(second, { choice: "once" }), cli.confirm(ofCli.key)]);
  expect([(await read(ask)).state, rebooted.received]).toEqual(["waiting", []]);
});

test("a plugin that asks for it is told how many devices are paired, at first and at each change", async () => {
  const [counting, released] = [
    await FakePlugin.link(bridge, { countsDevices: true }),
    await FakePlugin.link(bridge, { instance: "other" }),
  ];
  await bridge.device();
  await Promise.all([counting.flush(), released.flush()]);
  expect([counting.received, released.received]).toEqual([
    [1, 2].map((paired) => ({ type: "devices", paired })),
    [],
  ]);
});

test("a gateway whose clock is an hour off still gets true deadlines", async () => {
  const now = Date.now() / 1000 - 3600;
  const { ask } = await waiting(reportFrame("rm -rf a", { at: now, deadline: now + 600 }), { now });
  expect(Date.parse(ask.expiresAt) - Date.now()).toBeGreaterThan(500_000);
});

test("another credential cannot speak for a gateway, and a revoked one loses its link", async () => {
  const { report, ask } = await waiting();
  const { token, credential } = await phone.call("credentials.issue", { role: "source", name: "other" });
  const other = await FakePlugin.link(bridge, { token });
  other.send({ type: "ended", key: report.key, ending: { how: "answered", choice: "once" } });
  await other.flush();
  expect((await read(ask)).state).toBe("waiting");
  await Promise.all([once(other.socket, "close"), phone.call("devices.revoke", credential)]);
  await expect(FakePlugin.open(bridge.url, token)).rejects.toThrow("401");
});

test("a gateway cannot have a device credited with a choice that it did not make", async () => {
  const { plugin, report, ask } = await waiting();
  const denying = phone.decide(ask, { choice: "deny" });
  const { decision } = await plugin.next("decide", report.key);
  plugin.send({ type: "ended", key: report.key, ending: { how: "answered", choice: "always", decision } });
  await expect(denying).rejects.toMatchObject({
    code: "already_decided",
    details: { ask: { by: { kind: "source" } } },
  });
});

test("Hermes's key is not sent to this host's loopback on behalf of another host", async () => {
  await FakePlugin.link(bridge, { host: "elsewhere", api: { url: bridge.url, key: "k", local: true } });
  expect(phone.gateways.at(-1)?.runsApi ?? false).toBe(false);
  await expect(phone.call("runs.start", { text: "go" })).rejects.toMatchObject({ code: "no_gateway" });
});

test("a plugin of another protocol is told what to do", async () => {
  const plugin = await FakePlugin.open(bridge.url, bridge.token("source"));
  plugin.send(helloFrame({ protocol: 2 }));
  expect(String((await once(plugin.socket, "close"))[1])).toContain("shonin setup");
});

test.each([
  ["the same call", {}, true],
  ["another folder", { call: { folder: "/elsewhere" } }, false],
  ["a smart-denied ask", { call: { smartDenied: true } }, false],
  ["a deny-only ask", { call: { incomplete: "unreadable" } }, false],
  ["a call that touches shonin", { call: { touchesShonin: true } }, false],
  ["the conversation after a reset", { origin: { sessionId: "2" } }, false],
  ["a subagent of that conversation", { origin: { subagent: true }, subject: { queue: "default" } }, false],
])("a narrow grant meets %s", async (_, change, answers) => {
  const { plugin, report, ask } = await waiting();
  const granting = phone.decide(ask, { choice: "once", grant: { scope: "conversation" } });
  await Promise.all([granting, plugin.confirm(report.key)]);
  const again = reportFrame("rm -rf a", change);
  plugin.send(again, again);
  await plugin.flush();
  expect(plugin.received.filter(({ type }) => type === "decide")).toMatchObject(
    answers ? [{ key: again.key, choice: "once" }] : [],
  );
  expect((await phone.call("grants.list", {})).grants).toMatchObject([{ uses: answers ? 1 : 0 }]);
});

test("a decision that comes just before its gateway is back is delivered", async () => {
  const { plugin, report, ask } = await waiting();
  plugin.socket.terminate();
  await expect.poll(() => phone.gateways).toMatchObject([{ linked: false }]);
  const [signed, claim] = [
    await phone.sign(ask, { choice: "once" }),
    vi.spyOn(bridge.running.parts.queue, "claim"),
  ];
  const deciding = phone.call("asks.decide", signed);
  await expect.poll(() => claim).toHaveBeenCalled();
  await (await FakePlugin.link(bridge, { replay: [report] })).confirm(report.key);
  expect((await deciding).state).toBe("allowed");
});

test("an answer to all waits for the gateway too, and sends again only what was never sent", async () => {
  const [first, second] = [reportFrame("rm -rf a"), reportFrame("rm -rf b")];
  const plugin = await FakePlugin.link(bridge, { replay: [first, second] });
  const claim = vi.spyOn(bridge.running.parts.queue, "claim");
  const asks = await phone.call("asks.list", {});
  const deciding = phone.decideAll(asks, { choice: "once" });
  await plugin.next("decide", first.key);
  plugin.socket.terminate();
  await expect.poll(() => claim.mock.calls.map(([id]) => id)).toContain(asks[1].id);
  await (await FakePlugin.link(bridge, { replay: [first, second] })).confirm(second.key);
  expect(await deciding).toMatchObject([
    { error: { code: "outcome_unknown" } },
    { ask: { state: "allowed" } },
  ]);
  expect((await read(asks[0])).state).toBe("waiting");
});
