import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { deviceKeyOf, generateKeyPair, HttpClient, pair } from "../../src/client/index.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { InProcessBridge } from "../support/in-process.js";

let bridge: InProcessBridge;
const newKey = async () => deviceKeyOf(await generateKeyPair());
const offer = (by = bridge.host()) => by.call("pairing.offer", {});
const redeem = async (code, key?) => pair(bridge.url, code, "phone", key ?? (await newKey()));
const pass = (ms) => vi.setSystemTime(Date.now() + ms);
const INVALID = { code: "invalid_code", status: 401 };

beforeEach(async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  bridge = await new InProcessBridge().start();
});
afterEach(async () => {
  vi.useRealTimers();
  await bridge.close();
});

test("a code works once, though the same key may repeat it after a lost reply", async () => {
  const [{ code, url }, key] = [await offer(), await newKey()];
  expect(url).toBe(`${bridge.url}/#pair=${code}`);
  const first = await redeem(code, key);
  expect((await redeem(code, key)).device).toBe(first.device);
  await expect(redeem(code)).rejects.toMatchObject(INVALID);
  expect(await bridge.host().call("devices.list", {})).toHaveLength(1);
});

test("a newer code replaces an older one, an expired one is dropped, and a live one outlasts a restart", async () => {
  const [older, newer] = [await offer(), await offer()];
  await expect(redeem(older.code)).rejects.toMatchObject(INVALID);
  vi.setSystemTime(newer.expiresAt);
  await expect(redeem(newer.code)).rejects.toMatchObject(INVALID);
  const { code } = await offer();
  await bridge.kill();
  await bridge.start();
  expect(await redeem(code)).toHaveProperty("device");
});

test.each([
  ["in lower case", (code) => code.toLowerCase()],
  ["with spaces", (code) => ` ${[...code.replace("-", "")].join(" ")}\n`],
  [
    "in full width",
    (code) =>
      code.replace(/\w/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0)).replace("-", "ー"),
  ],
  ["with O for 0 and l for 1", (code) => code.replaceAll("0", "O").replaceAll("1", "l").replace("-", "–")],
])("a code is accepted %s", async (_, typed) => {
  expect(await redeem(typed((await offer()).code))).toHaveProperty("device");
});

test("guessing is limited, and the refusal says for how long", async () => {
  const { code } = await offer();
  for (let guess = 0; guess < 10; guess++)
    await expect(redeem(`WRONG${guess}`)).rejects.toMatchObject(INVALID);
  const refusal = {
    status: 429,
    message: "Too many wrong codes. Try again in 4 s.",
    details: { retryAfterSeconds: 4 },
  };
  await expect(redeem(code)).rejects.toMatchObject(refusal);
  pass(4000);
  expect(await redeem(code)).toHaveProperty("device");
});

test("a phone that retries an old code every 5 s does not spoil the new one", async () => {
  const [old, { code }, key] = [await offer(), await offer(), await newKey()];
  for (let retry = 0; retry < 60; retry++) {
    pass(5000);
    await expect(redeem(old.code, key)).rejects.toMatchObject(INVALID);
  }
  expect(await redeem(code)).toHaveProperty("device");
});

test("a key that the caller does not hold cannot be paired", async () => {
  const borrowed = { ...(await newKey()), publicKey: (await newKey()).publicKey };
  await expect(redeem((await offer()).code, borrowed)).rejects.toMatchObject({ code: "bad_signature" });
});

test("a device can make a code, the others are told, and revoking the device voids its code", async () => {
  const phone = await bridge.device();
  const told: unknown[] = [];
  phone.on("device", (change) => told.push(change));
  const tablet = await redeem((await phone.call("pairing.offer", {})).code);
  await expect
    .poll(() => told)
    .toMatchObject([{ change: "paired", device: { id: tablet.device, pairedBy: phone.me?.id } }]);
  const { code } = await offer(new HttpClient(bridge.url, tablet));
  await phone.call("devices.revoke", { id: tablet.device });
  await expect(redeem(code)).rejects.toMatchObject(INVALID);
});

test("an unpaired client with a valid ask id is refused, even when no device is paired yet", async () => {
  const plugin = await FakePlugin.link(bridge, { replay: [reportFrame()] });
  const [{ ask }] = bridge.running.parts.queue.list();
  const stranger = new HttpClient(bridge.url, {
    bridge: bridge.running.parts.db.bridgeId,
    device: "device-0",
    key: await newKey(),
  });
  await expect(stranger.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "unauthenticated" });
  const body = JSON.stringify(await stranger.sign(ask, { choice: "once" }));
  expect((await fetch(`${bridge.url}/v1/asks.decide`, { method: "POST", body })).status).toBe(401);
  await plugin.flush();
  expect(plugin.received).toEqual([]);
});

test("a connected phone that is revoked loses its stream and its decisions at once, and for good", async () => {
  const plugin = await FakePlugin.link(bridge, { replay: [reportFrame()] });
  const identity = await bridge.newIdentity();
  const phone = await bridge.connect(identity);
  const signed = await phone.sign(phone.asks[0], { choice: "once" });
  await bridge.host().call("devices.revoke", { id: identity.device });
  await expect(phone.call("asks.decide", signed)).rejects.toThrow();
  await expect.poll(() => [phone.connection, phone.asks]).toEqual(["refused", []]);
  await plugin.flush();
  expect(plugin.received).toEqual([]);
  await bridge.kill();
  await bridge.start();
  await expect(bridge.connect(identity)).rejects.toMatchObject({ code: "unauthenticated" });
});

test("a device's name stays text", async () => {
  await bridge.newIdentity("a\u202eb\u001b[2J");
  expect((await bridge.host().call("devices.list", {}))[0].name.toLowerCase()).toBe("a\\u{202e}b\\u{1b}[2j");
});
