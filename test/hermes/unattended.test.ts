// Webhooks, cron jobs, `hermes chat -q` and kanban workers, where Hermes has nobody to ask.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { mentions, resultOf } from "../support/hermes.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { AUTOMATIC, automaticConfig, createJob, post, spawnHermes } from "./sources.js";

let stack: Stack;
const reviews: unknown[] = [];
const inWorkspace = (name) => join(stack.gateway.workspace, name);

beforeAll(async () => {
  stack = await Stack.start({ setup: { gate: ["write_file"] }, config: await automaticConfig(), serve: [] });
  const { token } = await stack.phone.call("credentials.issue", { role: "supervisor", name: "reviewer" });
  const supervisor: any = await stack.bridge.connect({ token });
  supervisor.on("review", (review) => reviews.push(review));
  await supervisor.call("supervisor.attend", { sources: ["hermes"], waitSeconds: 60 });
});
afterAll(() => stack?.close());

test.each([
  ["webhook", /^webhook deploy: CALL/],
  ["cron", /^cron job \w+: CALL/],
  ["query", /^hermes chat -q: CALL/],
  ["kanban", /^kanban task t_\w+: /],
])("%s: a card says where it came from, and each answer settles its own call", async (source, name) => {
  const [denied, allowed] = [stack.target(), stack.target()];
  const steps = [denied, allowed].map(({ command }): any => ["terminal", { command }]);
  await AUTOMATIC[source](stack.gateway, script(...steps));
  const first = await stack.ask(denied.command);
  expect(first).toMatchObject({
    offered: ["once", "deny"],
    conversation: { name: expect.stringMatching(name) },
  });
  expect([first.reach, first.source.id]).toEqual([{}, stack.phone.gateways[0].id]);
  expect((await stack.session(first.session?.id, "waiting")).reply.note?.en).toContain("takes no reply");
  await stack.phone.decide(first, { choice: "deny", text: "not that one" });
  expect(await resultOf(stack.gateway, denied.command)).toContain("not that one");
  const closed = await stack.phone.decide(await stack.ask(allowed.command), { choice: "once" });
  expect(closed).toMatchObject({ state: "allowed", by: { name: "phone" } });
  await resultOf(stack.gateway, allowed.command);
  expect([denied.exists(), allowed.exists(), reviews]).toEqual([true, false, []]);
  expect(stack.phone.gateways).toMatchObject([{ linked: true }]);
  const over = async () =>
    (await stack.phone.call("sessions.list", {})).find(({ id }) => id === first.session?.id);
  await expect.poll(over).toMatchObject({ lastTurn: "done", reply: { can: false } });
  expect((await stack.closed(closed)).result).toMatchObject({ failed: false, exitCode: 0 });
});

test("a query that a chat's own command starts is still a query", async () => {
  const target = stack.target();
  const query = `${stack.gateway.hermes} chat -Q -q ${shell(target.command)}`;
  const conversation = await stack.begin("chat", shell(query));
  const ask = await stack.ask(target.command);
  expect(ask).toMatchObject({
    offered: ["once", "deny"],
    conversation: { name: expect.stringMatching(/^hermes chat -q: /) },
  });
  await stack.phone.decide(ask, { choice: "once" });
  await stack.finished(conversation);
  expect([target.exists(), reviews]).toEqual([false, []]);
});

test("the supervisor that was passed over above is given a chat's ask", async () => {
  const ask = await stack.ask(await stack.begin("chat", shell(stack.target().command)));
  await expect.poll(() => reviews.splice(0)).toMatchObject([{ id: ask.id }]);
  await stack.phone.decide(ask, { choice: "deny" });
});

test("a grant for the exact call does not answer it where nobody attends", async () => {
  const target = stack.target();
  const path = `${target.path}.made`;
  const write = script(["write_file", { path, content: "x" }]);
  const conversation = await stack.begin("chat", shell(target.command));
  await stack.phone.decide(await stack.ask(conversation), {
    choice: "once",
    grant: { scope: "time", seconds: 600 },
  });
  await stack.finished(conversation);
  await stack.phone.decide(await stack.ask(await stack.begin("chat", write)), { choice: "always" });
  await expect.poll(() => existsSync(path)).toBe(true);
  onTestFinished(async () => {
    for (const { id } of (await stack.phone.call("grants.list", {})).grants)
      await stack.phone.call("grants.revoke", { id });
  });

  const again = `${path}.again`;
  await AUTOMATIC.webhook(
    stack.gateway,
    script(["terminal", { command: target.command }], ["write_file", { path: again, content: "x" }]),
  );
  await stack.phone.decide(await stack.ask(target.command), { choice: "deny" });
  await stack.phone.decide(await stack.ask(again), { choice: "deny" });
  await resultOf(stack.gateway, again);
  expect(existsSync(again)).toBe(false);
});

test("an unanswered call expires and does not run, and a late allow is refused", async () => {
  stack.configure(["approvals", "timeout"], 1);
  onTestFinished(() => stack.configure(["approvals", "timeout"], 120));
  const target = stack.target();
  await AUTOMATIC.query(stack.gateway, shell(target.command));
  const row = await stack.logged(target.command);
  expect(row).toMatchObject({ state: "expired", by: null });
  await expect(stack.phone.decide(row, { choice: "once" })).rejects.toMatchObject({ code: "expired" });
  expect([await resultOf(stack.gateway, target.command), target.exists()]).toEqual([
    expect.stringContaining("BLOCKED"),
    true,
  ]);
});

test("a worker's ask outlasts kill -9 of the bridge, and closes soon after the worker is killed", async () => {
  const [kept, lost] = [stack.target(), stack.target()];
  const steps = [kept, lost].map(({ command }): any => ["terminal", { command }]);
  const worker = spawnHermes(stack.gateway, "chat", "-Q", "-q", script(...steps));
  const { id } = await stack.ask(kept.command);
  await stack.bridge.kill();
  await stack.phone.refresh();
  await stack.linked();
  const again = await stack.ask(kept.command);
  expect(again.id).toBe(id);
  await stack.phone.decide(again, { choice: "once" });
  const ask = await stack.ask(lost.command);
  worker.kill("SIGKILL");
  expect(await stack.closed(ask)).toMatchObject({ state: "cancelled", cause: "source_lost" });
  expect([kept.exists(), lost.exists()]).toEqual([false, true]);
});

if (mentions("tools/file_tools.py", "protected_instruction")) {
  test("a write to AGENTS.md, which Hermes asks about itself, shows its diff", async () => {
    // Hermes does not protect what lies in its own home, as the workspace does.
    const project = scratchFolder();
    stack.configure(["platforms", "shonin", "extra", "gate"], []);
    onTestFinished(() => {
      stack.configure(["platforms", "shonin", "extra", "gate"], ["write_file"]);
      removeFolder(project);
    });
    const path = join(project, "AGENTS.md");
    await AUTOMATIC.query(stack.gateway, script(["write_file", { path, content: "Be brief.\n" }]));
    const ask = await stack.ask("+Be brief.");
    expect([ask.offered, existsSync(path)]).toEqual([["once", "deny"], false]);
    await stack.phone.decide(ask, { choice: "once" });
    await expect.poll(() => existsSync(path)).toBe(true);
  });
}

test("a job of the gateway's own scheduler asks, and chats and runs still ask afterwards", async () => {
  const [target, byChat, byScript] = [stack.target(), inWorkspace("by-chat"), inWorkspace("by-script")];
  const job = await createJob(stack.gateway, shell(target.command));
  await post(stack.gateway, `/api/jobs/${job}/run`, {});
  // The scheduler looks once a minute, and at each start.
  await stack.gateway.stop();
  await stack.gateway.start();
  const ask = await stack.ask(target.command);
  expect(ask.conversation.name).toContain(`cron job ${job}: `);
  await stack.phone.decide(ask, { choice: "once" });
  await expect.poll(target.exists).toBe(false);

  for (const [path, call] of [
    ["chat", ["write_file", { path: byChat, content: "x" }]],
    ["run", ["execute_code", { code: `open(${JSON.stringify(byScript)}, "w")` }]],
  ] as any) {
    const conversation = await stack.begin(path, script(call));
    await stack.phone.decide(await stack.ask(conversation), { choice: "deny" });
    await stack.finished(conversation);
  }
  expect([byChat, byScript].filter(existsSync)).toEqual([]);
});
