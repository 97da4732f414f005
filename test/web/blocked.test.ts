import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser } from "../support/browser.js";
import { connected, faults, inspect, newPage, sees } from "./receiver.js";

test("behind a proxy that drops WebSockets, the page says so, and connects once they pass", async () => {
  const bridge = await new TestBridge().serve();
  const port = Number(new URL(bridge.url).port);
  let passesSockets = false;
  const proxy = createServer((from, to) => {
    const { method, headers, url: path } = from;
    const onward = request({ host: "127.0.0.1", port, method, headers, path }, (reply) =>
      reply.pipe(to.writeHead(reply.statusCode, reply.headers)),
    );
    from.pipe(onward.on("error", () => to.destroy()));
  }).on("upgrade", ({ url, headers }, near) => {
    if (!passesSockets) return near.destroy();
    const far = connect(port, "127.0.0.1").on("error", () => {});
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    far.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    near
      .on("error", () => {})
      .pipe(far)
      .pipe(near);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const browser = await launchBrowser();
  onTestFinished(async () => {
    await browser.close();
    proxy.close();
    await bridge.close();
  });

  const page = await newPage(browser);
  const { code } = await bridge.host().call("pairing.offer", {});
  await page.goto(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}/#pair=${code}`);
  await sees(page, ".banner", "shonin reach tailscale");
  await inspect(page, "blocked");
  passesSockets = true;
  await connected(page);
  await page.locator(".banner.trouble").waitFor({ state: "detached" });
  expect(faults).toEqual([]);
});
