// Push and chats go through HTTPS_PROXY, unless NO_PROXY names their host.
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { updateSettings } from "../../src/home/settings.js";
import { TestBridge } from "../support/bridge.js";
import { PushService } from "./web-push/push-service.js";

test("a push and a chat's request are tunnelled, apart from those to an exempt host", async () => {
  const [bridge, behind, exempt] = [
    new TestBridge(),
    await PushService.start("localhost"),
    await PushService.start(),
  ];
  const [behindHost, exemptHost] = [behind, exempt].map(({ origin }) => new URL(origin).host);
  const tunnels: string[] = [];
  const proxy = createServer().on("connect", ({ url = "" }, socket) => {
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const onward = connect(Number(new URL(behind.origin).port), "127.0.0.1");
    for (const end of [socket, onward]) end.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    await bridge.close();
    for (const server of [behind, exempt, proxy]) server.close();
  });
  updateSettings(bridge.home, { pushHosts: ["localhost"] });
  const HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const env = { ...behind.env, HTTPS_PROXY, NO_PROXY: exemptHost, https_proxy: "", no_proxy: "" };
  const phone = await (await bridge.serve([], { env })).device();

  const mailbox = behind.mailbox();
  await phone.call("push.subscribe", { ...mailbox.subscription, showText: true, showAllow: false });
  await phone.call("push.test", {});
  expect([mailbox.notices, tunnels]).toEqual([[{ type: "test" }], [behindHost]]);
  const chat = await bridge.host().call("reach.ntfy", { server: behind.origin });
  expect([chat.lastError, tunnels]).toEqual([`${behindHost} answered 404.`, [behindHost, behindHost]]);
  // It gets as far as that host's certificate, which the bridge does not trust.
  const direct = await bridge.host().call("reach.ntfy", { server: exempt.origin });
  expect([direct.lastError, tunnels.length]).toEqual([expect.stringContaining("certificate"), 2]);
});
