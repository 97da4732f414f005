// `reach url` and `reach tailscale`, against a bridge that keeps running.

import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { freePort } from "../../src/cli/demo/gateway.js";
import { writeAtomically } from "../../src/home/files.js";
import { readSettings, updateSettings } from "../../src/home/settings.js";
import { startNginx } from "../server/nginx.js";
import { TestBridge } from "../support/bridge.js";
import { testCertificate } from "../support/certificate.js";
import { runCli } from "../support/cli.js";
import { Terminal } from "../support/pty.js";
import { RawSocket } from "../support/raw-socket.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

const folder = scratchFolder();
const bridge = new TestBridge();
const stateFile = join(folder, "tailscale.json");
const NAME = "box.tail1234.ts.net";
const env = { PATH: folder, TAILSCALE_STATE: stateFile };
const reach = (...args) => runCli(bridge.home, ["reach", ...args, "--json"], { env });
const pairingLink = async () => (await bridge.host().call("pairing.offer", {})).url;
const served = () => JSON.parse(readFileSync(stateFile, "utf8")).config;
const tailscaleIs = (state) =>
  writeAtomically(
    stateFile,
    JSON.stringify({ backend: "Running", name: NAME, enabled: ["serve", "funnel"], config: {}, ...state }),
  );
const site = (port, paths) => ({
  TCP: { [port]: { HTTPS: true } },
  Web: {
    [`${NAME}:${port}`]: {
      Handlers: Object.fromEntries(Object.entries(paths).map(([path, to]) => [path, { Proxy: to }])),
    },
  },
});

beforeAll(async () => {
  const stub = join(import.meta.dirname, "../support/tailscale.mjs");
  writeFileSync(join(folder, "tailscale"), `#!/bin/sh\nexec "${process.execPath}" "${stub}" "$@"\n`, {
    mode: 0o755,
  });
  await bridge.serve();
});
beforeEach(async () => {
  tailscaleIs({});
  updateSettings(bridge.home, { publicUrl: undefined, tailscale: undefined });
  await bridge.host().call("address.set", { url: null });
});
afterAll(async () => {
  await bridge.close();
  removeFolder(folder);
});

describe("reach url", () => {
  test("opens the way through a real proxy at once, outlasts a restart, and closes it at once", async () => {
    const { file, pem } = await testCertificate(folder, ["bridge.test"]);
    const port = await freePort();
    const url = `https://bridge.test:${port}`;
    const stop = await startNginx(folder, { port, bridgePort: new URL(bridge.url).port, certificate: file });
    const tls = { ca: pem, servername: "bridge.test", headers: { host: `bridge.test:${port}`, origin: url } };
    const page = () =>
      new Promise((resolve, reject) =>
        request(`https://127.0.0.1:${port}/`, tls, (reply) => resolve(reply.resume().statusCode))
          .on("error", reject)
          .end(),
      );
    try {
      expect(await page()).toBe(403);
      expect((await reach("url", `${url}/`)).json).toEqual({ url });
      expect(await page()).toBe(200);
      const browser = await RawSocket.open(`wss://127.0.0.1:${port}`, tls);
      await browser.hello(await browser.proofOf(await bridge.newIdentity()));
      expect((await browser.call("passkeys.begin", {})).result.options.rp.id).toBe("bridge.test");
      browser.socket.terminate();
      expect(await bridge.host().call("pairing.offer", {})).toMatchObject({
        url: expect.stringContaining(`${url}/#pair=`),
        reachable: true,
      });
      await bridge.kill();
      await bridge.serve();
      expect((await reach()).json).toMatchObject([{ name: "url", url }]);
      await reach("off", "url");
      expect(await page()).toBe(403);
      expect(await pairingLink()).toContain(bridge.url);
      expect(readSettings(bridge.home).publicUrl).toBeUndefined();
    } finally {
      await stop();
    }
  });

  test.each([
    ["bridge.test", "begins with https://"],
    ["https://bridge.test/shonin", "under a path"],
    ["https://me:secret@bridge.test", "only a scheme, a host and a port"],
  ])("refuses %s", async (url, why) => {
    expect(await reach("url", url)).toMatchObject({
      code: 2,
      json: { error: { message: expect.stringContaining(why) } },
    });
    expect(await pairingLink()).toContain(bridge.url);
  });
});

describe("reach tailscale", () => {
  test("serves the bridge, moves to Funnel and back at the same address, and leaves nothing behind", async () => {
    const url = `https://${NAME}`;
    const ours = site(443, { "/": bridge.url });
    expect((await reach("tailscale")).json).toEqual({ url });
    expect(served()).toEqual(ours);
    expect(await pairingLink()).toContain(`${url}/#pair=`);
    expect((await reach("tailscale", "--funnel")).stderr).toContain("anybody on the internet");
    expect(served()).toEqual({ ...ours, AllowFunnel: { [`${NAME}:443`]: true } });
    expect((await reach()).json).toEqual([
      { name: "tailscale", url, summary: expect.stringContaining("Funnel") },
    ]);
    await reach("tailscale");
    expect(served()).toEqual(ours);
    await reach("off", "tailscale");
    expect(served()).toEqual({});
    expect(await pairingLink()).toContain(bridge.url);
  });

  test.each([
    ["another site", site(443, { "/": "http://127.0.0.1:3000" })],
    ["another path", site(443, { "/wiki": "http://127.0.0.1:3000" })],
    ["a command in a terminal", { Foreground: { s1: site(443, { "/": "http://127.0.0.1:3000" }) } }],
  ])("takes the next port where %s has 443, and never makes that public", async (_, config) => {
    tailscaleIs({ config });
    expect((await reach("tailscale", "--funnel")).json).toEqual({ url: `https://${NAME}:8443` });
    expect(served().AllowFunnel).toEqual({ [`${NAME}:8443`]: true });
    await reach("off", "tailscale");
    expect(served()).toEqual(config);
  });

  test("puts back the person's own way to the bridge, and does not end their Funnel", async () => {
    const theirs = site(443, { "/": bridge.url.replace("127.0.0.1", "localhost") });
    tailscaleIs({ config: theirs });
    await reach("tailscale", "--funnel");
    await reach("off", "tailscale");
    expect(served()).toEqual(site(443, { "/": bridge.url }));
    const funnelled = { ...theirs, AllowFunnel: { [`${NAME}:443`]: true } };
    tailscaleIs({ config: funnelled });
    expect((await reach("tailscale")).stderr).toContain("You have turned Funnel on");
    await reach("off", "tailscale");
    expect(served()).toEqual(funnelled);
  });

  test("leaves what the person has served there since", async () => {
    await reach("tailscale");
    const since = site(443, { "/": "http://127.0.0.1:3000" });
    tailscaleIs({ config: since });
    expect((await reach()).json[0].summary).toContain("no longer serves");
    await reach("off", "tailscale");
    expect(served()).toEqual(since);
  });

  test("is ended by another address", async () => {
    await reach("tailscale", "--funnel");
    expect((await reach("url", "https://bridge.test")).stderr).toContain("must pair again");
    expect(served()).toEqual({});
    expect(readSettings(bridge.home)).toEqual({ publicUrl: "https://bridge.test" });
  });

  const busy = {
    TCP: Object.fromEntries([443, 8443, 10_000].map((port) => [port, { TCPForward: "127.0.0.1:22" }])),
  };
  test.each([
    ["no daemon", { daemon: false }, "sudo systemctl start tailscaled"],
    ["no login", { backend: "NeedsLogin" }, "not logged in. Run `tailscale up`"],
    ["no operator's rights", { operator: false }, "Run `sudo tailscale set --operator=$USER`"],
    ["no HTTPS, while it waits", { enabled: [] }, "https://login.tailscale.com/f/funnel"],
    ["no Funnel, and exit code 0", { enabled: ["serve"], consent: "exits" }, "Funnel is not enabled"],
    ["no HTTPS, and no word of that", { enabled: [], consent: "skips" }, "no HTTPS certificates"],
    ["no free port", { config: busy }, "already serves other things"],
  ])("with %s, it says what to do and changes nothing", async (_, state, advice) => {
    tailscaleIs(state);
    const before = served();
    const { code, json } = await reach("tailscale", "--funnel");
    expect([code, json.error.message]).toEqual([1, expect.stringContaining(advice)]);
    expect([served(), readSettings(bridge.home)]).toEqual([before, {}]);
  });

  test("in a terminal, it passes on Tailscale's link, and goes on once HTTPS is enabled there", async () => {
    tailscaleIs({ enabled: [] });
    const terminal = Terminal.cli(bridge.home, ["reach", "tailscale"], { env });
    await terminal.shows("https://login.tailscale.com/f/serve");
    tailscaleIs({});
    expect(await terminal.exited).toBe(0);
    expect(await pairingLink()).toContain(NAME);
  });

  test("says where to get Tailscale", async () => {
    const { stderr } = await runCli(bridge.home, ["reach", "tailscale"], { env: { PATH: bridge.home } });
    expect(stderr).toContain("not installed");
  });
});
