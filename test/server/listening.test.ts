// Every connection here goes to 127.0.0.1, whatever else the bridge listens on.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import http, { type Server } from "node:http";
import https from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { deviceKeyOf, generateKeyPair } from "../../src/client/index.js";
import { checkSettings } from "../../src/home/settings.js";
import { pairingText } from "../../src/protocol/signed-text.js";
import { checkRequest, visitorOf } from "../../src/server/guard.js";
import { lanAddress } from "../../src/server/hosts.js";
import { listen } from "../../src/server/listen.js";
import { selfSigned } from "../../src/server/self-signed.js";
import { TestBridge } from "../support/bridge.js";
import { testCertificate } from "../support/certificate.js";

let bridge: TestBridge;
let servers: Server[];
beforeEach(() => {
  [bridge, servers] = [new TestBridge(), []];
});
afterEach(async () => {
  for (const server of servers) server.close();
  await bridge.close();
});

describe("addresses", () => {
  test.each([
    [{}, false],
    [{ publicUrl: "https://box.tailnet.test/" }, true],
    [{ publicUrl: "http://box.tailnet.test" }, false],
    [{ publicUrl: "https://localhost:8443" }, false],
    [{ publicUrl: "https://[::1]" }, false],
    [{ lan: true, host: "127.0.0.1" }, false],
    [{ lan: true }, lanAddress() !== undefined],
  ])("with %j, that a phone can reach it is %s", async (settings, reachable) => {
    expect(await open(settings)).toMatchObject({ reachable, publicUrl: expect.not.stringMatching(/\/$/) });
  });

  test.each(["localhost", "127.0.0.2", "0.0.0.0"])("loopback still serves with --host %s", async (host) => {
    expect((await fetch((await open({ host })).localUrl)).status).toBe(200);
  });

  test("no connection can be accepted between the first listener and the last", async () => {
    let turned = false;
    await listen({ port: 0, host: "localhost", lan: true }, bridge.home, (server) => {
      servers.push(server);
      setImmediate(() => {
        turned = true;
      });
    });
    expect([servers.length > 1, turned]).toEqual([true, false]);
  });

  test("a port that is taken names the flag that changes it", async () => {
    const taken = Number(new URL((await open({})).localUrl).port);
    await expect(open({ port: taken })).rejects.toThrow("in use. Choose another with --port");
    await expect(open({ lan: true, host: "127.0.0.1", httpsPort: taken })).rejects.toThrow(
      "with --https-port",
    );
  });

  test("the local network's address is no container's or VPN's", () => {
    const at = (address, internal = false): any => [{ family: "IPv4", address, internal }];
    const virtual = { lo: at("127.0.0.1", true), docker0: at("172.17.0.1"), tailscale0: at("100.64.0.1") };
    expect(lanAddress({ ...virtual, eth0: at("203.0.113.4"), wlan0: at("192.168.1.5") })).toBe("192.168.1.5");
    expect(lanAddress({ ...virtual, eth0: at("169.254.3.4") })).toBeUndefined();
  });

  test.each([
    [{ publicUrl: "https://box.test/shonin" }, "under a path"],
    [{ publicUrl: "box.test" }, "begins with https://"],
    [{ pushHosts: ["https://push.test"] }, "host name"],
    [{ pushContact: "me@box.test" }, "mailto:"],
  ])("%j is refused", (settings, cause) => {
    expect(() => checkSettings(settings, "settings.json")).toThrow(cause);
  });
});

describe("certificates", () => {
  test("that of --lan is private, lasts, and is replaced when the address changes or it is damaged", async () => {
    const made = async (address) => readFileSync((await selfSigned(bridge.home, address)).certFile, "utf8");
    const first = await made("192.168.1.5");
    expect(statSync(join(bridge.home, "lan.pem")).mode & 0o777).toBe(0o600);
    expect(new X509Certificate(first)).toMatchObject({ ca: false, subjectAltName: "IP Address:192.168.1.5" });
    expect(await made("192.168.1.5")).toBe(first);
    expect(new X509Certificate(await made("192.168.1.6")).checkIP("192.168.1.6")).toBe("192.168.1.6");
    writeFileSync(join(bridge.home, "lan.pem"), "damaged");
    expect(await made("192.168.1.6")).toContain("BEGIN CERTIFICATE");
  });

  test("one's own gives the public URL its name, and is taken up again when renewed", async () => {
    const { file, pem } = await testCertificate(bridge.home, ["localhost", "box.test"]);
    const { publicUrl, reachable } = await open({ tls: { certFile: file, keyFile: file } });
    expect([new URL(publicUrl).hostname, reachable]).toEqual(["box.test", true]);
    const get = (ca) => send(publicUrl, { ca, servername: "box.test" });
    expect(await get(pem)).toMatchObject({ status: 200 });

    writeFileSync(file, "half written");
    expect(await get(pem)).toMatchObject({ status: 200 });
    const renewed = await testCertificate(bridge.home, ["box.test"]);
    copyFileSync(renewed.file, file);
    expect(await get(renewed.pem)).toMatchObject({ status: 200 });
  });

  test("a missing file, a key of another certificate and a bare wildcard each say what is wrong", async () => {
    const { file } = await testCertificate(bridge.home, ["*.box.test"]);
    const other = await testCertificate(bridge.home, ["other.test"]);
    await expect(open({ tls: { certFile: `${file}.no`, keyFile: file } })).rejects.toThrow(/\.no .*ENOENT/);
    await expect(open({ tls: { certFile: file, keyFile: other.file } })).rejects.toThrow("mismatch");
    await expect(open({ tls: { certFile: file, keyFile: file } })).rejects.toThrow("--public-url");
  });
});

describe("a running bridge", () => {
  test("answers only to its own names and pages, on HTTP and on the socket", async () => {
    writeFileSync(join(bridge.home, "settings.json"), JSON.stringify({ allowedHosts: ["shonin"] }));
    await bridge.serve(["--public-url", "https://box.test"]);
    const local = new URL(bridge.url).host;
    const cases: [host: string, origin: string | undefined, passes: boolean][] = [
      [local, `http://${local}`, true],
      ["localhost:9000", "http://localhost:9000", true],
      ["[::1]:9000", undefined, true],
      ["192.168.1.5:7437", undefined, true],
      ["shonin:7437", undefined, true],
      ["BOX.test", "https://box.test", true],
      [local, "https://box.test", true],
      ["rebound.test", undefined, false],
      ["rebound.test:7437", "http://rebound.test:7437", false],
      ["box.test.rebound.test", undefined, false],
      ["127.0.0.1.rebound.test", undefined, false],
      ["notlocalhost", undefined, false],
      [local, "https://other.test", false],
      [local, "http://127.0.0.1:1", false],
      [local, "null", false],
      ["box.test", "http://box.test", false],
      ["box.test", "https://box.test:8443", false],
    ];
    const upgrade = {
      connection: "upgrade",
      upgrade: "websocket",
      "sec-websocket-version": "13",
      "sec-websocket-key": Buffer.alloc(16).toString("base64"),
    };
    for (const [host, origin, passes] of cases) {
      const headers = { host, ...(origin && { origin }) };
      const plain = await send(`${bridge.url}/healthz`, { headers });
      const socket = await send(`${bridge.url}/v1/socket`, { headers: { ...headers, ...upgrade } });
      expect([host, origin, plain.status, socket.status]).toEqual([
        host,
        origin,
        ...(passes ? [200, 101] : [403, 403]),
      ]);
      expect(plain.headers["content-security-policy"]).toMatch(
        /^default-src 'none';.*frame-ancestors 'none'/,
      );
      if (!passes) expect(plain.body).toContain("shonin reach url");
    }
  });

  test.each([
    [
      "behind a proxy, one client's wrong codes do not lock out another",
      ["--public-url", "https://box.test"],
      401,
    ],
    ["with no proxy, a client cannot escape the limit by naming another address", [], 429],
  ])("%s", async (_, flags, status) => {
    await bridge.serve(flags);
    const key = await deviceKeyOf(await generateKeyPair());
    const signature = await key.sign(pairingText("WRONG"));
    const body = JSON.stringify({ code: "WRONG", name: "phone", publicKey: key.publicKey, signature });
    const guess = async (forwarded) => {
      const headers = { "x-forwarded-for": forwarded };
      return (await fetch(`${bridge.url}/v1/pairing.redeem`, { method: "POST", headers, body })).status;
    };
    let claimed = 0;
    await expect.poll(() => guess(`198.51.100.${++claimed % 250}, 203.0.113.1`), { interval: 1 }).toBe(429);
    const statuses = [await guess("203.0.113.2"), await guess("203.0.113.3")];
    expect(statuses).toContain(status);
    if (status === 401) expect(statuses).not.toContain(429);
  });

  test("`pair` says when its link cannot work from a phone", async () => {
    await bridge.serve();
    expect((await bridge.cli("pair")).stdout).toContain("cannot work from a phone");
    await bridge.kill("SIGTERM");
    await bridge.serve(["--public-url", "https://box.test"]);
    const { stdout } = await bridge.cli("pair");
    expect(stdout).toContain("https://box.test/#pair=");
    expect(stdout).not.toContain("cannot work");
  });
});

test("a peer that is not on this host is never taken for the proxy", async () => {
  const addresses = await open({ publicUrl: "https://box.test" });
  const headers = { host: "box.test", "x-forwarded-for": "203.0.113.1" };
  const request: any = { headers, socket: { remoteAddress: "::ffff:192.168.1.9" } };
  checkRequest(request, addresses);
  expect(visitorOf(request).address).toBe("::ffff:192.168.1.9");
});

async function open(settings) {
  const addresses = await listen({ port: 0, ...settings }, bridge.home, (server) => {
    servers.push(server.on("request", (_, response) => response.end()));
  });
  return addresses(settings.publicUrl);
}

/** Unlike fetch, it sends any Host, and connects to loopback whatever the URL names. */
async function send(url, options) {
  const { protocol, port, pathname: path } = new URL(url);
  const request = (protocol === "https:" ? https : http).get({
    host: "127.0.0.1",
    port,
    path,
    agent: false,
    ...options,
  });
  const [response, socket] = await Promise.race([once(request, "response"), once(request, "upgrade")]);
  socket?.destroy();
  return { status: response.statusCode, headers: response.headers, body: socket ? "" : await text(response) };
}
