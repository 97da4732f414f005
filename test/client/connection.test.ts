// The SDK, and the run-events client, on connections that fail quietly.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { HermesApi } from "../../src/adapter/runs/api.js";
import { HttpClient } from "../../src/client/index.js";
import { KEEPALIVE_MS } from "../../src/protocol/constants.js";
import { TestBridge } from "../support/bridge.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { startProxy } from "../support/proxy.js";

const bridge = new TestBridge();
let plugin: FakePlugin;

beforeAll(async () => {
  plugin = await FakePlugin.link(await bridge.serve());
});
afterEach(() => void vi.useRealTimers());
afterAll(() => bridge.close());

async function serving(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

test("a half-open socket is noticed by the keepalive, and the next one brings a fresh snapshot", async () => {
  const [proxy, identity] = [await startProxy(() => bridge.url), await bridge.newIdentity()];
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  const phone = await bridge.connect(identity, { url: proxy.url });
  proxy.freeze();
  plugin.send(reportFrame("echo missed"));
  const lost = phone.call("status", {}).catch(({ code }) => code);
  vi.advanceTimersByTime(KEEPALIVE_MS);
  expect(phone.connection).toBe("online");
  vi.advanceTimersByTime(10_200);
  vi.useRealTimers();
  expect([await lost, phone.connection]).toEqual(["outcome_unknown", "reconnecting"]);
  await expect.poll(() => phone.asks.map(({ shown }) => shown).join()).toContain("echo missed");
  proxy.close();
});

test("a proxy's 502 is an unknown outcome, a re-read tells the truth, and sending it again is safe", async () => {
  const report = reportFrame("echo through a proxy");
  plugin.send(report);
  await plugin.flush();
  let failing = true;
  const proxy = await serving(async (request, response) => {
    const headers = { authorization: request.headers.authorization ?? "" };
    const reply = await fetch(bridge.url + request.url, {
      method: "POST",
      headers,
      body: await text(request),
    });
    if (failing && request.url.endsWith("decide")) response.writeHead(502).end("<h1>Bad Gateway</h1>");
    else response.writeHead(reply.status).end(await reply.text());
  });
  const phone = new HttpClient(proxy.url, await bridge.newIdentity());
  const ask = (await phone.call("asks.list", {})).at(-1) as any;
  const deciding = expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({
    code: "outcome_unknown",
  });
  await Promise.all([deciding, plugin.confirm(report.key)]);
  const reread = await phone.call("asks.get", ask);
  failing = false;
  expect([reread.state, await phone.decide(ask, { choice: "once" })]).toEqual(["allowed", reread]);
  await plugin.flush();
  expect(plugin.received.filter(({ type }) => type === "decide")).toEqual([]);
  proxy.close();
});

test("a run's stream that goes silent is given up", async () => {
  const hermes = await serving((_, response) => response.writeHead(200).write(": keepalive\n\n"));
  await expect(
    new HermesApi(hermes.url, "key").events("r", new AbortController().signal, 100).next(),
  ).rejects.toThrow();
  hermes.close();
});
