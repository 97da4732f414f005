// Every method, over both transports, with every kind of credential.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HttpClient } from "../../src/client/index.js";
import { methods } from "../../src/protocol/catalogue.js";
import { decisionText, requestText } from "../../src/protocol/signed-text.js";
import { TestBridge } from "../support/bridge.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { RawSocket } from "../support/raw-socket.js";

const words = (text) => text.trim().split(/\s+/);
const OPEN = words("auth.challenge pairing.redeem invites.redeem");
const SHARED =
  words(`status log.chain log.prune pairing.offer devices.list devices.revoke credentials.issue credentials.list
  invites.offer push.status passkeys.list rules.list rules.preview pairing.status
  reach.list reach.alerts reach.off reach.replies`);
// Written out, so that a method which is opened to a new role fails here.
const MAY_CALL = {
  none: [],
  revoked: [],
  source:
    words(`source.raise source.confirm source.refuse source.withdraw source.ran source.caution source.result
    source.denied source.turn source.attend source.carriedOut invites.leave`),
  supervisor: Object.keys(methods).filter((name) => name.startsWith("supervisor.")),
  host: [...SHARED, "passkeys.reset", "reach.telegram", "reach.ntfy", "address.get", "address.set"],
  device: [
    ...SHARED,
    ...words(`asks.list asks.get asks.decide asks.decideAll log.list devices.rename grants.list grants.revoke
      chat.send chat.open runs.start conversation.stop conversation.activity push.key push.subscribe
      push.unsubscribe push.test passkeys.challenge passkeys.begin passkeys.add passkeys.remove
      rules.change rules.check sessions.list sessions.reply sessions.stop`),
  ],
};

const bridge = new TestBridge();
const identities: any = { none: { token: "shn_unknown" } };
let plugin: FakePlugin;

beforeAll(async () => {
  await bridge.serve();
  plugin = await FakePlugin.link(bridge);
  for (const role of ["source", "supervisor"] as const) {
    identities[role] = { token: (await bridge.host().call("credentials.issue", { role, name: role })).token };
  }
  identities.host = { token: bridge.token("host") };
  identities.device = await bridge.newIdentity();
  identities.revoked = await bridge.newIdentity();
  await bridge.host().call("devices.revoke", { id: identities.revoked.device });
});
afterAll(() => bridge.close());

// Parameters that no method takes: a caller who gets as far as `bad_request` was let in, and changed nothing.
const NONSENSE: any = 0;

describe.each(Object.keys(MAY_CALL))("with the credential of: %s", (role) => {
  const known = role !== "none" && role !== "revoked";
  const expected = (name, open) =>
    MAY_CALL[role].includes(name) || (open && OPEN.includes(name))
      ? "bad_request"
      : known
        ? "forbidden"
        : "unauthenticated";

  test("each HTTP route admits or refuses it", async () => {
    const client = new HttpClient(bridge.url, identities[role]);
    for (const name of Object.keys(methods)) {
      const code = await client.call(name as never, NONSENSE as never).catch((error) => error.code);
      expect([name, code]).toEqual([name, expected(name, true)]);
    }
  });

  test("each call on the socket admits or refuses it, and only a device hears of asks", async () => {
    const raw = await RawSocket.open(bridge.url);
    const ready = await raw.hello(await raw.proofOf(identities[role]));
    expect(ready.type).toBe(known ? "ready" : "error");
    const report = reportFrame(`echo heard-by-${role}`);
    plugin.send(report);
    await plugin.flush();
    for (const name of Object.keys(methods)) {
      expect([name, (await raw.call(name, NONSENSE)).error.code]).toEqual([name, expected(name, known)]);
    }
    expect(JSON.stringify(raw.frames).includes("heard-by")).toBe(role === "device");
    raw.socket.close();
  });

  test("the plugin's link admits or refuses it", async () => {
    const opened = FakePlugin.open(bridge.url, identities[role].token ?? identities[role].device);
    const result = await opened.then(
      ({ socket }) => socket.close() ?? "linked",
      ({ message }) => message.slice(-3),
    );
    expect(result).toBe(
      role === "source" ? "linked" : role === "host" || role === "supervisor" ? "403" : "401",
    );
  });
});

describe("signatures", () => {
  async function waiting() {
    const report = reportFrame();
    plugin.send(report);
    await plugin.flush();
    const phone = new HttpClient(bridge.url, identities.device);
    return { report, phone, ask: (await phone.call("asks.list", {})).at(-1) as any };
  }

  test("a decision that is altered, or replayed by another device or from another bridge, is refused", async () => {
    const [{ phone, ask }, other] = [await waiting(), await waiting()];
    const { message, signature } = await phone.sign(ask, { choice: "deny", text: "no" });
    const fields = JSON.parse(message);
    const changes = [
      { choice: "once" },
      { ask: other.ask.id },
      { text: "yes" },
      { digest: null },
      { grant: { scope: "conversation" } },
    ];
    const elsewhere = decisionText({ ...fields, bridge: "b_other" });
    const forgeries = [
      ...changes.map((change) => ({ message: JSON.stringify({ ...fields, ...change }), signature })),
      ...[
        `${signature}=`,
        signature.slice(1),
        "",
        signature.replace(/^./, (first) => (first === "A" ? "B" : "A")),
      ].map((bad) => ({ message, signature: bad })),
      { message: elsewhere, signature: await identities.device.key.sign(elsewhere) },
    ];
    for (const forgery of forgeries)
      await expect(phone.call("asks.decide", forgery)).rejects.toMatchObject({ code: "bad_signature" });
    const thief = new HttpClient(bridge.url, await bridge.newIdentity());
    await expect(thief.call("asks.decide", { message, signature })).rejects.toMatchObject({
      code: "bad_signature",
    });
    expect(plugin.received.filter(({ type }) => type === "decide")).toEqual([]);
  });

  test("the proof for one connection does not open another", async () => {
    const [first, second] = [await RawSocket.open(bridge.url), await RawSocket.open(bridge.url)];
    const proof = await first.proofOf(identities.device);
    expect((await first.hello(proof)).type).toBe("ready");
    expect((await second.hello(proof)).error.code).toBe("unauthenticated");
    first.socket.close();
  });

  test("a signed request works once, and only for its own method and body", async () => {
    const { device, key, bridge: id } = identities.device;
    const { nonce } = await bridge.host().call("auth.challenge", {});
    const post = async (method, body, given = nonce) => {
      const authorization = `Shonin ${device} ${given} ${await key.sign(requestText(id, given, "asks.list", "{}"))}`;
      return (await fetch(`${bridge.url}/v1/${method}`, { method: "POST", body, headers: { authorization } }))
        .status;
    };
    const attempts = [
      ["log.list", "{}"],
      ["asks.list", "{ }"],
      ["asks.list", "{}", "1.made.up"],
      ["asks.list", "{}"],
      ["asks.list", "{}"],
    ];
    const statuses: number[] = [];
    for (const [method, body, given] of attempts) statuses.push(await post(method, body, given));
    expect(statuses).toEqual([401, 401, 401, 200, 401]);
  });

  test("a newer protocol is refused by name", async () => {
    const raw = await RawSocket.open(bridge.url);
    expect((await raw.hello(identities.host, 2)).error.code).toBe("unsupported_protocol");
  });
});
