// `serve --hermes-url`, against a real gateway that has no plugin.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ScratchGateway } from "../../src/cli/demo/gateway.js";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { TestBridge } from "../support/bridge.js";
import { mentions, resultOf, venv } from "../support/hermes.js";
import { startProxy } from "../support/proxy.js";
import { scratchFolder, until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

const stack = new Stack();
let proxy: Awaited<ReturnType<typeof startProxy>>;
let flags: string[];

beforeAll(async () => {
  stack.gateway = await ScratchGateway.create({
    home: scratchFolder(),
    venv,
    config: { approvals: { timeout: 120 } },
  });
  await stack.gateway.start();
  proxy = await startProxy(() => stack.gateway.url);
  const keyFile = join(stack.gateway.home, "key");
  writeFileSync(keyFile, `${stack.gateway.key}\r\n`);
  flags = ["--hermes-url", proxy.url, "--hermes-key-file", keyFile, "--hermes-timeout", "120"];
  await stack.bridge.serve(flags);
  stack.phone = await stack.bridge.device();
  await stack.bridge.login();
});
afterAll(async () => {
  await stack.close();
  proxy?.close();
});

const statusOf = async (conversation) =>
  (await stack.phone.call("status", {})).runs.find((run) => run.conversation === conversation)?.status;

test.each([
  [["allow"], false],
  [["deny"], true],
  [["deny", "--all", "--yes"], true],
])("%j is relayed through /v1/runs/{id}/approval", async (command, kept) => {
  const target = stack.target();
  const { runId } = (await stack.bridge.cli("run", shell(target.command), "--json")).json;
  const ask = await stack.ask(target.command);
  expect(ask).toMatchObject({ via: ["run_events"], choices: ["once", "session", "always", "deny"] });
  expect((await stack.bridge.cli("status", "--json")).json).toMatchObject({
    gateways: [{ linked: true, plugin: null }],
    runs: expect.arrayContaining([expect.objectContaining({ runId, status: "waiting_for_approval" })]),
    waiting: 1,
  });
  expect((await stack.bridge.cli(...command, ask.id)).code).toBe(0);
  expect(await stack.finished(ask.conversation.id)).toContain("RESULT");
  expect(target.exists()).toBe(kept);
});

test("a run is a session, which can be stopped and says why it takes no reply", async () => {
  const target = stack.target();
  const id = await stack.begin("run", `Tidy up. ${shell(target.command)}`);
  expect((await stack.ask(id)).session).toMatchObject({ id, task: expect.stringMatching(/^Tidy up/) });
  await stack.phone.call("sessions.stop", { id });
  expect([(await stack.session(id, "finished")).lastTurn, target.exists()]).toEqual(["stopped", true]);
  await expect(stack.phone.call("sessions.reply", { id, text: "go on" })).rejects.toThrow("Only the plugin");
});

test("an answer whose ask has gone meanwhile does not run the next one, where Hermes heeds ids", async () => {
  const heedsIds = mentions("gateway/platforms/api_server.py", "api_server_runs");
  const [a, b] = [stack.target(), stack.target()];
  const conversation = await stack.begin(
    "run",
    script(...[a, b].map(({ command }): any => ["terminal", { command }])),
  );
  const first = await stack.ask(a.command);
  const run = conversation.split("/").at(-1);
  // With the stream frozen, the bridge does not learn that another client has answered.
  if (heedsIds) proxy.freeze("/events");
  await stack.api("POST", `/v1/runs/${run}/approval`, { choice: "deny" });
  if (heedsIds) {
    await until(
      async () => (await (await stack.api("GET", `/v1/runs/${run}`)).json()).approval?.command === b.command,
    );
  } else await stack.ask(b.command);
  await expect(stack.phone.decide(first, { choice: "once" })).rejects.toMatchObject({ status: 409 });
  proxy.cut("/events");
  await stack.api("POST", `/v1/runs/${run}/approval`, { choice: "deny" });
  await resultOf(stack.gateway, b.command);
  await stack.finished(conversation);
  expect([a.exists(), b.exists()]).toEqual([true, true]);
});

test("a command in which Hermes hid something can only be denied", async () => {
  const target = stack.target();
  const conversation = await stack.begin("run", shell(`API_TOKEN=$(touch\${IFS}x); ${target.command}`));
  const ask = await stack.ask(conversation);
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "undecidable" });
  await stack.phone.decide(ask, { choice: "deny" });
  await stack.finished(conversation);
  expect(target.exists()).toBe(true);
});

test("an allow just after a stop runs nothing", async () => {
  const target = stack.target();
  const conversation = await stack.begin("run", shell(target.command));
  const ask = await stack.ask(conversation);
  await stack.phone.call("conversation.stop", { conversation });
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({
    details: { ask: { cause: "stopped" } },
  });
  await stack.finished(conversation);
  expect(target.exists()).toBe(true);
});

test("when the stream is cut and the run then asks, the ask appears, and can only be denied", async () => {
  const [target, gate] = [stack.target(), join(stack.gateway.workspace, "go")];
  const steps = [`until [ -e ${gate} ]; do sleep 0.05; done`, target.command];
  const conversation = await stack.begin(
    "run",
    script(...steps.map((command): any => ["terminal", { command }])),
  );
  await expect.poll(() => proxy.count("/events")).toBe(1);
  proxy.cut("/events");
  mkdirSync(gate);
  const ask = await stack.ask(conversation);
  expect([ask.offered, await statusOf(conversation)]).toEqual([["deny"], "waiting_for_approval"]);
  await stack.phone.decide(ask, { choice: "deny" });
  await stack.finished(conversation);
  expect([target.exists(), await statusOf(conversation)]).toEqual([true, "completed"]);
});

test("after kill -9 the ask keeps its id, and with its stream gone can only be denied", async () => {
  const target = stack.target();
  const conversation = await stack.begin("run", shell(target.command));
  const { id } = await stack.ask(conversation);
  await stack.bridge.kill();
  await stack.bridge.serve(flags);
  await stack.phone.refresh();
  const ask = await stack.ask(conversation);
  expect(ask.id).toBe(id);
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ status: 409 });
  await stack.phone.decide(ask, { choice: "deny" });
  await stack.finished(conversation);
  expect(target.exists()).toBe(true);
});

test("an expiry, which Hermes does not report, is logged as one, and a late answer runs nothing", async () => {
  await stack.bridge.kill("SIGTERM");
  await stack.bridge.serve([...flags, "--hermes-timeout", "2"]);
  await stack.phone.refresh();
  stack.configure(["approvals", "timeout"], 2);
  const [a, b] = [stack.target(), stack.target()];
  const conversation = await stack.begin(
    "run",
    script(["terminal", { command: a.command }], ["terminal", { command: b.command }]),
  );
  const first = await stack.logged(a.command);
  expect(first).toMatchObject({ state: "expired", by: null });
  await expect(stack.phone.decide(first, { choice: "once" })).rejects.toMatchObject({ code: "expired" });
  await stack.finished(conversation);
  expect([a.exists(), b.exists()]).toEqual([true, true]);
});

test("a wrong key stops the bridge from starting, and chat says what it needs", async () => {
  await expect(stack.begin("chat", "hello")).rejects.toThrow("needs the plugin");
  const other = new TestBridge();
  writeFileSync(join(other.home, "key"), "wrong");
  await expect(other.serve([...flags, "--hermes-key-file", join(other.home, "key")])).rejects.toThrow(
    /Invalid.* API key/,
  );
  await other.close();
});
