// What the bridge accepts as proof, with an authenticator in software. proxy.test.ts has Chromium's.
import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { isoCBOR } from "@simplewebauthn/server/helpers";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { ShoninError, ShoninSource } from "../../src/client/index.js";
import { requestText } from "../../src/protocol/signed-text.js";
import { TestBridge } from "../support/bridge.js";

const ORIGIN = "https://bridge.test";
const refused = { code: "passkey_required" };
const bridge = new TestBridge();
let source: ShoninSource;
let phone;
let other;
let mine: Authenticator;

beforeAll(async () => {
  await bridge.serve(["--public-url", ORIGIN]);
  source = new ShoninSource({ url: () => bridge.url, token: bridge.token("source") });
});
beforeEach(async () => {
  await bridge.host().call("passkeys.reset", {});
  [phone, other] = [await browser(), await browser()];
  mine = new Authenticator();
  await enrol(phone, mine);
});
afterAll(async () => {
  await source?.close();
  await bridge.close();
});

test("an assertion serves only the ask, the choice and the device that it was made for", async () => {
  const [first, second] = [await raise(), await raise()];
  const signed = await phone.client.sign(first, { choice: "once", passkey: prover(phone, mine) });
  const passkey = async () => signed.passkey;
  await expect(phone.client.decide(second, { choice: "once", passkey })).rejects.toMatchObject(refused);
  await expect(phone.client.decide(first, { choice: "retry", passkey })).rejects.toMatchObject(refused);
  await expect(other.client.decide(first, { choice: "once", passkey })).rejects.toMatchObject(refused);
  const allowed = await phone.call("asks.decide", signed);
  expect(allowed.state).toBe("allowed");
  expect(await phone.call("asks.decide", signed)).toEqual(allowed);
});

test.each([
  ["without the user verified", (options) => mine.get(options, { flags: 0x01 })],
  ["made at another site", (options) => mine.get(options, { origin: "https://other.test" })],
  ["by another key under the same id", (options) => new Authenticator(mine.id).get(options)],
  ["by a passkey that was never added", (options) => new Authenticator().get(options)],
  ["that is malformed", () => ({ id: mine.id, response: 7 })],
])("an assertion %s allows nothing", async (_, assert) => {
  const ask = await raise();
  const passkey = prover(phone, { get: assert });
  await expect(phone.client.decide(ask, { choice: "once", passkey })).rejects.toMatchObject(refused);
  expect((await phone.call("asks.get", { id: ask.id })).state).toBe("waiting");
});

test("answering all needs an assertion for each, and one that lacks it stops them all", async () => {
  const asks = [await raise(), await raise()];
  const proven = await phone.client.sign(asks[0], { choice: "once", passkey: prover(phone, mine) });
  const decisions = [proven, await phone.client.sign(asks[1], { choice: "once" })];
  await expect(phone.call("asks.decideAll", { decisions })).rejects.toMatchObject(refused);
  expect((await phone.call("asks.get", { id: asks[0].id })).state).toBe("waiting");
  const results = await phone.client.decideAll(asks, { choice: "once", passkey: prover(phone, mine) });
  expect(results).toMatchObject([{ ask: { state: "allowed" } }, { ask: { state: "allowed" } }]);
});

test("every change that lets more run unasked needs an assertion of its own, and no other change does", async () => {
  const proving =
    (made = (message) => message) =>
    async (message) =>
      mine.get((await phone.call("passkeys.challenge", { for: "rules", message: made(message) })).options);
  const adding = (terms, replaces?) => ({ op: "add", rules: [terms], replaces });
  const change = (what, prove?) => phone.client.changeRules(what, prove);
  const [denial] = (await change(adding({ action: "deny", command: "make deploy" }))).added;
  await change({ op: "pause" });
  const widening = [
    adding({ action: "allow", command: "make" }),
    adding({ action: "allow", starter: true }),
    { op: "remove", id: denial.id },
    { op: "resume" },
  ];
  for (const each of widening) {
    await expect(change(each)).rejects.toMatchObject(refused);
    await expect(
      change(
        each,
        proving((message) => message.replace(/"nonce":"/, "$&x")),
      ),
    ).rejects.toMatchObject(refused);
  }
  await expect(change(adding({ action: "ask", tool: "x" }, denial.id))).rejects.toMatchObject(refused);
  expect(await phone.call("rules.list", {})).toMatchObject({ rules: [{ id: denial.id }], paused: {} });

  for (const each of widening) await change(each, proving());
  const { rules, paused } = await phone.call("rules.list", {});
  expect([rules.map(({ action }) => action), paused]).toEqual([["allow", "allow"], null]);
  const [narrower] = (await change(adding({ action: "allow", command: "make", folder: "/srv" }, rules[0].id)))
    .added;
  for (const { id } of [narrower, rules[1]]) await change({ op: "remove", id });
  expect((await phone.call("rules.list", {})).rules).toEqual([]);
});

test("a second passkey needs proof of the first, and that proof works once and for nothing else", async () => {
  await expect(enrol(other, new Authenticator())).rejects.toMatchObject(refused);
  const proofOf = async (purpose) => mine.get((await other.call("passkeys.challenge", purpose)).options);
  const misused = await proofOf({ for: "adding" });
  await expect(other.call("passkeys.remove", { id: mine.id, proof: misused })).rejects.toMatchObject(refused);

  const [theirs, proof] = [new Authenticator(), await proofOf({ for: "adding" })];
  await enrol(other, theirs, proof);
  await expect(enrol(other, new Authenticator(), proof)).rejects.toMatchObject(refused);
  const decision = { choice: "once", passkey: prover(other, theirs) };
  expect(await other.client.decide(await raise(), decision)).toMatchObject({ state: "allowed" });
});

test("an enrolment that was begun while passkeys were off cannot be finished once they are on", async () => {
  await bridge.host().call("passkeys.reset", {});
  const { options } = await other.call("passkeys.begin", {});
  await enrol(phone, mine);
  await expect(other.call("passkeys.add", { response: new Authenticator().create(options) })).rejects.toThrow(
    "too late",
  );
  expect(await phone.call("passkeys.list", {})).toMatchObject([{ id: mine.id }]);
});

test("it can be added only at the public address", async () => {
  await bridge.host().call("passkeys.reset", {});
  await expect(enrol(await browser(bridge.url), mine)).rejects.toThrow("host name");
});

test("it outlasts the revoking of its device and a restart, until the host turns it off", async () => {
  await other.call("devices.revoke", { id: phone.client.me.id });
  await bridge.kill();
  await bridge.serve(["--public-url", ORIGIN]);
  await other.client.refresh();
  const ask = await raise(other);
  await expect(other.client.decide(ask, { choice: "once" })).rejects.toMatchObject(refused);
  expect((await bridge.cli("passkey")).stdout).toContain(ORIGIN);
  expect((await bridge.cli("passkey", "off")).code).toBe(2);
  expect((await bridge.cli("passkey", "off", "--yes", "--json")).json).toEqual({ removed: 1 });
  expect(await other.client.decide(ask, { choice: "once" })).toMatchObject({ state: "allowed" });
});

/** A paired device whose `call` sends an Origin, as a page does. */
async function browser(origin = ORIGIN) {
  const identity = await bridge.newIdentity();
  const client = await bridge.connect(identity);
  const call = async (method, params) => {
    const { nonce } = await client.call("auth.challenge", {});
    const body = JSON.stringify(params);
    const signature = await identity.key.sign(requestText(identity.bridge, nonce, method, body));
    const headers = { origin, authorization: `Shonin ${identity.device} ${nonce} ${signature}` };
    const reply = await (await fetch(`${bridge.url}/v1/${method}`, { method: "POST", headers, body })).json();
    if (reply.error) throw ShoninError.fromBody(reply.error);
    return reply;
  };
  return { client, call };
}

async function enrol(device, authenticator: Authenticator, proof?) {
  const { options } = await device.call("passkeys.begin", { proof });
  return device.call("passkeys.add", { response: authenticator.create(options) });
}

function prover(device, authenticator) {
  return async (message) =>
    authenticator.get((await device.call("passkeys.challenge", { for: "decision", message })).options);
}

async function raise(reader = phone) {
  const call = { tool: "Bash", arguments: { command: "rm -rf build" }, smartDenied: true };
  const id = await new Promise((resolve, reject) => {
    source.ask({ call, session: "task", onRaised: ({ ask }) => resolve(ask) }).catch(reject);
  });
  return reader.call("asks.get", { id });
}

const sha256 = (data) => createHash("sha256").update(data).digest();

class Authenticator {
  private readonly keys = generateKeyPairSync("ec", { namedCurve: "P-256" });

  constructor(readonly id = randomBytes(16).toString("base64url")) {}

  create({ challenge }) {
    const { x, y } = this.keys.publicKey.export({ format: "jwk" });
    const [xBytes, yBytes] = [x, y].map((half) => new Uint8Array(Buffer.from(half ?? "", "base64url")));
    const cose = new Map<number, any>().set(1, 2).set(3, -7).set(-1, 1).set(-2, xBytes).set(-3, yBytes);
    const credential = [
      Buffer.alloc(16),
      Buffer.of(0, 16),
      Buffer.from(this.id, "base64url"),
      isoCBOR.encode(cose),
    ];
    const authData = new Uint8Array(Buffer.concat([this.data(0x45), ...credential]));
    const attestation = new Map<string, any>()
      .set("fmt", "none")
      .set("attStmt", new Map())
      .set("authData", authData);
    const clientDataJSON = JSON.stringify({ type: "webauthn.create", challenge, origin: ORIGIN });
    return this.reply({ clientDataJSON, attestationObject: isoCBOR.encode(attestation) });
  }

  /** In `flags`, 0x01 is that the user was present, and 0x04 that they were verified. */
  get({ challenge }, { flags = 0x05, origin = ORIGIN } = {}) {
    const clientDataJSON = JSON.stringify({ type: "webauthn.get", challenge, origin });
    const authenticatorData = this.data(flags);
    const signature = sign(
      "sha256",
      Buffer.concat([authenticatorData, sha256(clientDataJSON)]),
      this.keys.privateKey,
    );
    return this.reply({ clientDataJSON, authenticatorData, signature });
  }

  private data(flags: number) {
    return Buffer.concat([sha256(new URL(ORIGIN).hostname), Buffer.of(flags, 0, 0, 0, 0)]);
  }

  private reply(fields: Record<string, any>) {
    const encoded = Object.entries(fields).map(([name, value]) => [
      name,
      Buffer.from(value).toString("base64url"),
    ]);
    return { id: this.id, rawId: this.id, type: "public-key", response: Object.fromEntries(encoded) };
  }
}
