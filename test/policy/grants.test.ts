// Grants and retries, against a gateway that says whatever a test wants it to.
import { afterEach, beforeEach, expect, test } from "vitest";
import { TestBridge } from "../support/bridge.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { until } from "../support/scratch.js";
import { raise, sourceOf } from "../support/sources.js";

let bridge: TestBridge;
let phone;

beforeEach(async () => {
  bridge = await new TestBridge().serve();
  phone = await bridge.device();
});
afterEach(() => bridge.close());

async function expiredAsk() {
  const plugin = await FakePlugin.link(bridge, {
    replay: [reportFrame("rm -rf a", { ending: { how: "timeout" } })],
  });
  return { plugin, ask: (await phone.call("log.list", {})).asks[0] };
}

async function replyToTurn(plugin, reply) {
  const { id } = await plugin.next("request", undefined);
  plugin.send({ type: "reply", id, ...reply });
}

test("after a restart, the list of grants says that a gateway which is away may hold some", async () => {
  await bridge.login();
  (await FakePlugin.link(bridge)).socket.terminate();
  await bridge.kill();
  await bridge.serve();
  const { stdout, stderr } = await bridge.cli("grants");
  expect(stderr).toContain("default@host is not linked");
  expect(stdout).not.toContain("No grant is in force");
  expect((await bridge.cli("grants", "revoke", "--all")).code).toBe(1);
  await FakePlugin.link(bridge);
  expect(await bridge.cli("grants")).toMatchObject({ stdout: "No grant is in force.\n", stderr: "" });
});

test("a retry that the gateway refuses is not logged as made, and can be made again", async () => {
  const { plugin, ask } = await expiredAsk();
  const refused = phone.decide(ask, { choice: "retry" }).catch(({ code }) => code);
  await replyToTurn(plugin, { error: { code: "ask_waiting", message: "" } });
  expect(await refused).toBe("ask_waiting");
  expect(await phone.call("asks.get", ask)).toMatchObject({ canRetry: true, retriedBy: null });
  expect((await phone.call("grants.list", {})).grants).toEqual([]);

  const [retried] = await Promise.all([phone.decide(ask, { choice: "retry" }), replyToTurn(plugin, {})]);
  expect(retried.retriedBy.name).toBe("phone");
  expect((await bridge.cli("verify")).code).toBe(0);
});

test("a retry whose reply is lost stays made, since its turn may have started", async () => {
  const { plugin, ask } = await expiredAsk();
  const lost = phone.decide(ask, { choice: "retry" }).catch(({ code }) => code);
  await plugin.next("request", undefined);
  plugin.socket.terminate();
  expect(await lost).toBe("outcome_unknown");
  expect(await phone.call("asks.get", ask)).toMatchObject({ canRetry: false, retriedBy: { name: "phone" } });
});

test("a conversation that has moved on stays so, however much is said in others", async () => {
  const { plugin, ask } = await expiredAsk();
  await until(() => new Date().toISOString() > ask.settledAt);
  const activity = (chat, kind) => ({
    type: "activity",
    origin: { platform: "shonin", session: "s", chat },
    kind,
  });
  plugin.send(activity("c", "tool_started"), ...Array(5001).fill(activity("other", "reply")));
  await plugin.flush();
  expect(await phone.call("conversation.activity", { conversation: ask.conversation.id })).toEqual([]);
  expect((await phone.call("asks.get", ask)).canRetry).toBe(false);
});

test.each([
  ["as its diff showed it", { before: "old\n" }, "allowed"],
  ["as the write would leave it", { before: "new\n" }, "allowed"],
  ["changed since", { before: "edited\n" }, "waiting"],
  ["deleted since", { before: null }, "waiting"],
  ["changed only in bytes that are not UTF-8", { before: "old\n", binaryHash: "1" }, "waiting"],
  ["now reached through a link", { before: "old\n", path: "/elsewhere" }, "waiting"],
])("a grant for a write meets a file that is %s", async (_, now, state) => {
  const source = sourceOf(bridge);
  const write = (file) => {
    const files = [{ path: "/f", after: "new\n", ...file }];
    return raise(
      source,
      phone,
      { tool: "Write", arguments: { file_path: "/f", content: "new\n" }, files },
      { session: "s" },
    );
  };
  await phone.decide((await write({ before: "old\n" })).ask, { choice: "session" });
  const { ask, outcome } = await write(now);
  expect((ask.state === "waiting" ? ask : await outcome).state).toBe(state);
});
