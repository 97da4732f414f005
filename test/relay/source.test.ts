import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { HttpClient, ShoninSource } from "../../src/client/index.js";
import { limits } from "../../src/protocol/constants.js";
import { TestBridge } from "../support/bridge.js";
import { until } from "../support/scratch.js";

const bridge = new TestBridge();
const sources: ShoninSource[] = [];
let phone;
let source;
let serial = 0;

function newSource(options = {}) {
  const made = new ShoninSource({ url: () => bridge.url, token: bridge.token("source"), ...options });
  sources.push(made);
  return made;
}

/** Raises a call, and gives its card and the promise of its outcome. */
async function raise(options = {}, from = source, command = `touch f${++serial}x`) {
  let id;
  const onRaised = ({ ask }) => {
    id = ask;
  };
  const outcome = from.ask({ call: { tool: "Bash", arguments: { command } }, onRaised, ...options });
  outcome.catch(() => {});
  return { outcome, command, ask: await until(() => phone.asks.find((ask) => ask.id === id)) };
}

const closed = ({ id }) =>
  until(async () => {
    const ask = await phone.call("asks.get", { id });
    return ask.settledAt && ask;
  });

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
  source = newSource();
});

afterAll(async () => {
  await Promise.all(sources.map((made) => made.close()));
  await bridge.close();
});

describe("a verdict", () => {
  test("reaches its own ask among many on one connection", async () => {
    const raised = await Promise.all(Array.from({ length: 40 }, () => raise({}, source, "same")));
    await Promise.all(
      raised.map(({ ask }, index) =>
        phone.decide(ask, index % 2 ? { choice: "once" } : { choice: "deny", text: `no ${index}` }),
      ),
    );
    for (const [index, { outcome, ask }] of raised.entries()) {
      const expected = index % 2 ? { state: "allowed" } : { state: "denied", text: `no ${index}` };
      expect(await outcome).toMatchObject({ ...expected, ask: ask.id, by: { name: "phone" } });
    }
    expect(await closed(raised[1].ask)).toMatchObject({ confirmation: "delivered", via: ["sdk"] });
  });

  test("names the option of a question", async () => {
    const outcome = source.ask({ question: { text: "Where?", options: ["Kyoto", "Nara"], freeText: false } });
    const ask = await until(() => phone.asks.find(({ kind }) => kind === "question"));
    await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "not_offered" });
    await phone.decide(ask, { choice: "answer", text: "2" });
    expect(await outcome).toMatchObject({ state: "answered", option: 1 });
  });

  test("is refused while the call is stale, and the ask can still be denied", async () => {
    const { ask, outcome } = await raise({ isStale: () => true });
    await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "stale_decision" });
    await phone.decide(ask, { choice: "deny" });
    expect((await outcome).state).toBe("denied");
  });
});

describe("with no verdict", () => {
  test.each([
    [false, "expired"],
    [true, "handed_back"],
  ])("silence (canHandBack %s) ends as %s, credited to nobody", async (canHandBack, state) => {
    const outcome = await source.ask({ call: { tool: "x", arguments: {} }, waitMs: 50, canHandBack });
    expect(outcome).toMatchObject({ state, cause: "timeout" });
    expect(await closed({ id: outcome.ask })).toMatchObject({ state, by: null, choice: null });
  });

  test("a withdrawn ask closes, and a late allow is refused", async () => {
    const stop = new AbortController();
    const { ask, outcome } = await raise({ signal: stop.signal });
    stop.abort();
    expect((await outcome).state).toBe("cancelled");
    expect(await closed(ask)).toMatchObject({ state: "cancelled", cause: "stopped" });
    await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
  });

  test("a call past the limits fails alone", async () => {
    const { ask, outcome } = await raise();
    const failure = (value) =>
      source.ask({ call: { tool: "x", arguments: { value } }, waitMs: 1 }).catch((e) => e.code);
    // The frame, its parameters, the subject, the call and its arguments are five levels.
    const nested = (depth) => JSON.parse("[".repeat(depth - 5) + "]".repeat(depth - 5));
    expect(await failure(nested(limits.nesting))).toMatchObject({ state: "expired" });
    expect(await failure(nested(limits.nesting + 1))).toBe("bad_request");
    expect(await failure("あ".repeat(6_000_000))).toBe("too_large");
    await phone.decide(ask, { choice: "once" });
    expect((await outcome).state).toBe("allowed");
  });
});

describe("a source's credential", () => {
  test("cannot pose as Hermes", async () => {
    const posing = newSource({ agent: "hermes" }).ask({ call: { tool: "x", arguments: {} } });
    await expect(posing).rejects.toMatchObject({ code: "bad_request" });
  });

  test("cannot decide, invent a verdict or touch another's ask, and stops when revoked", async () => {
    const { credential, token } = await bridge
      .host()
      .call("credentials.issue", { role: "source", name: "ci" });
    const theirs = await raise({ id: "theirs" }, newSource({ token }));
    expect(theirs.ask.source).toMatchObject({ agent: "script", name: "script on ci" });
    const named = { agent: "script", request: "theirs" };
    const code = (using, method, params) =>
      new HttpClient(bridge.url, { token: using }).call(method, params).catch((error) => error.code);
    expect(await code(bridge.token("source"), "source.withdraw", named)).toBe("not_found");
    expect(await code(bridge.token("source"), "source.ran", named)).toBe("not_found");
    expect(await code(token, "source.confirm", { ...named, decision: "made up" })).toBe("not_found");
    expect(await code(token, "asks.decide", await phone.sign(theirs.ask, { choice: "once" }))).toBe(
      "forbidden",
    );

    await bridge.host().call("devices.revoke", { id: credential.id });
    await expect(theirs.outcome).rejects.toMatchObject({ code: "unauthenticated" });
    expect((await closed(theirs.ask)).state).toBe("cancelled");
  });

  test("cannot spend one allow twice, or on another call", async () => {
    const { ask, command } = await raise({ id: "used" });
    await phone.decide(ask, { choice: "once" });
    const again = (text) => source.ask({ id: "used", call: { tool: "Bash", arguments: { command: text } } });
    await expect(again(command)).rejects.toMatchObject({ code: "already_decided" });
    await expect(again("rm -rf /")).rejects.toMatchObject({ code: "bad_request" });
  });

  test("cannot take a waiting ask's verdict for another call", async () => {
    const { ask, outcome } = await raise({ id: "taken" });
    const other = newSource().ask({
      id: "taken",
      call: { tool: "Bash", arguments: { command: "rm -rf a" } },
    });
    await expect(other).rejects.toMatchObject({ code: "bad_request" });
    await phone.decide(ask, { choice: "once" });
    expect((await outcome).state).toBe("allowed");
  });

  test("has one conversation for each session, in whatever order they ask", async () => {
    const ids: string[] = [];
    for (const session of ["a", "a", "b", "a"]) {
      const { ask } = await raise({ session });
      ids.push((await phone.decide(ask, { choice: "deny" })).conversation.id);
    }
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 0]);
  });

  test("is offered nothing lasting without a session", async () => {
    const { ask } = await raise();
    expect(ask).toMatchObject({ offered: ["once", "deny"], reach: {} });
    await phone.decide(ask, { choice: "deny" });
  });
});

describe("a restart of the bridge", () => {
  test.each(["SIGKILL", "SIGTERM"] as const)(
    "by %s keeps an ask's id, place and deadline",
    async (signal) => {
      const { ask, outcome } = await raise();
      await bridge.kill(signal);
      await bridge.serve();
      const decided = await until(() => phone.decide(ask, { choice: "once" }));
      expect(decided).toMatchObject({ id: ask.id, seq: ask.seq, expiresAt: ask.expiresAt });
      expect((await outcome).state).toBe("allowed");
    },
  );

  test("keeps a grant in force, and an ask as it was raised", async () => {
    const granted = await raise({ session: "s" });
    await phone.decide(granted.ask, { choice: "session" });
    const call = { tool: "Bash", arguments: { command: "touch before" } };
    const { ask, outcome } = await raise({ call });
    call.arguments.command = "touch after";
    await bridge.kill();
    await bridge.serve();
    await until(() => phone.decide(ask, { choice: "once" }));
    expect((await outcome).state).toBe("allowed");
    const again = { call: { tool: "Bash", arguments: { command: granted.command } }, session: "s" };
    expect(await source.ask(again)).toMatchObject({ state: "allowed", by: { kind: "grant" } });
  });

  test("closes an ask whose source gave up meanwhile", async () => {
    const { ask, outcome } = await raise({}, newSource({ outageMs: 50 }));
    await bridge.kill();
    await expect(outcome).rejects.toMatchObject({ code: "bridge_unreachable" });
    await expect(newSource().ask({ call: { tool: "x", arguments: {} } })).rejects.toMatchObject({
      code: "bridge_unreachable",
    });
    await bridge.serve();
    expect(await closed(ask)).toMatchObject({ state: "cancelled", cause: "source_lost" });
  });
});

test.each([
  [{ waitMs: Number.POSITIVE_INFINITY }, "7 days"],
  [{ waitMs: Number.NaN }, "7 days"],
  [{ id: { toJSON: () => "one" } }, "must be a string"],
])("a request with %o is refused at once", async (options, why) => {
  await expect(
    source.ask({ call: { tool: "Bash", arguments: { command: "ls" } }, ...options }),
  ).rejects.toMatchObject({
    code: "bad_request",
    message: expect.stringContaining(why),
  });
});
