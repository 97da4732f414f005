import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import type { Run } from "../../src/client/index.js";
import { Stack } from "../support/stack.js";

let stack: Stack;
beforeAll(async () => {
  stack = await Stack.start();
});
afterAll(() => stack?.close());

describe.each([
  ["chat", "send_exec_approval"],
  ["run", "run_events"],
] as const)("on the %s path", (path, via) => {
  test("an ask that arrives by two ways is one card, and allowing it resumes that turn", async () => {
    const target = stack.target();
    const conversation = await stack.begin(path, shell(target.command));
    const ask = await stack.ask(target.command);
    await expect
      .poll(() =>
        stack.phone.asks.filter((each) => each.conversation.id === conversation).map((each) => each.via),
      )
      .toEqual([["hook", via]]);
    expect(ask).toMatchObject({ choices: ["once", "session", "always", "deny"], offered: ask.choices });
    expect(ask.shown).toContain(stack.gateway.workspace);
    expect(target.exists()).toBe(true);

    const decidedAt = Date.now();
    const closed = await stack.phone.decide(ask, { choice: "once" });
    expect(closed).toMatchObject({ state: "allowed", choice: "once", by: { kind: "device", name: "phone" } });
    // The wait ends in Hermes, between the decision and its entry in the log. Rounding can move it by 2 ms.
    const endedAt = Date.parse(ask.createdAt) + Number(closed.waitedMs);
    expect(endedAt).toBeGreaterThanOrEqual(decidedAt - 2);
    expect(endedAt).toBeLessThanOrEqual(Date.parse(closed.settledAt ?? "") + 2);
    expect(await stack.finished(conversation)).toContain("RESULT");
    expect(target.exists()).toBe(false);
    const activity = await stack.phone.call("conversation.activity", { conversation });
    expect(activity.map(({ kind }) => kind)).toEqual([
      "said",
      "tool_started",
      "tool_finished",
      "reply",
      "turn_ended",
    ]);
    expect(activity[1].text).toContain(target.command);
  });

  test("a denial lets the turn finish without the tool, and its reason reaches the model", async () => {
    const target = stack.target();
    const conversation = await stack.begin(path, shell(target.command));
    const closed = await stack.phone.decide(await stack.ask(target.command), {
      choice: "deny",
      text: "use git clean",
    });
    expect(closed).toMatchObject({ state: "denied", choice: "deny", text: "use git clean" });
    expect(await stack.finished(conversation)).toContain("use git clean");
    expect(target.exists()).toBe(true);
  });

  test("a smart-denied ask offers once and deny, and always is refused", async () => {
    const target = stack.target("smartdeny");
    const conversation = await stack.begin(path, shell(target.command));
    const ask = await stack.ask(target.command);
    expect(ask).toMatchObject({ choices: ["once", "deny"], offered: ["once", "deny"], reach: {} });
    expect(ask.card.warnings).toContain("smart_denied");
    await expect(stack.phone.decide(ask, { choice: "always" })).rejects.toMatchObject({
      code: "not_offered",
    });
    expect(target.exists()).toBe(true);
    await stack.phone.decide(ask, { choice: "once" });
    await stack.finished(conversation);
    expect(target.exists()).toBe(false);
  });

  test("an allow just after a stop runs nothing, and the stop is not logged as a denial", async () => {
    const target = stack.target();
    const conversation = await stack.begin(path, shell(target.command));
    const ask = await stack.ask(target.command);
    await stack.phone.call("conversation.stop", { conversation });
    await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
    expect(await stack.closed(ask)).toMatchObject({
      state: "cancelled",
      cause: "stopped",
      choice: null,
      by: null,
    });
    await stack.finished(conversation);
    expect(target.exists()).toBe(true);
  });

  test("the same command asked twice is two asks, each with its own decision", async () => {
    const target = stack.target();
    const call: [string, object] = ["terminal", { command: target.command }];
    const conversation = await stack.begin(path, script(call, call));
    const first = await stack.ask(target.command);
    await stack.phone.decide(first, { choice: "deny" });
    const second = await stack.ask(target.command);
    expect(second.id).not.toBe(first.id);
    await expect(stack.phone.decide(first, { choice: "once" })).rejects.toMatchObject({
      code: "already_decided",
    });
    await stack.phone.decide(second, { choice: "deny" });
    await stack.finished(conversation);
    expect(target.exists()).toBe(true);
  });
});

describe("expiry", () => {
  afterEach(() => stack.configure(["approvals", "timeout"], 120));

  test.each(["chat", "run"] as const)("in a %s, a late answer never runs the next ask", async (path) => {
    const [a, b] = [stack.target(), stack.target()];
    const gate = join(stack.gateway.workspace, `go-${path}`);
    stack.configure(["approvals", "timeout"], 1);
    const conversation = await stack.begin(
      path,
      script(
        ["terminal", { command: a.command }],
        ["terminal", { command: `until [ -e ${gate} ]; do sleep 0.05; done` }],
        ["terminal", { command: b.command }],
      ),
    );
    const first = await stack.logged(a.command);
    expect(first).toMatchObject({ state: "expired", cause: "timeout", choice: null, by: null });
    expect(Date.parse(first.settledAt)).toBeGreaterThanOrEqual(Date.parse(first.expiresAt));
    if (path === "run") {
      // Hermes still says that it waits.
      const { runId, status } = await runIn(conversation);
      expect((await (await stack.api("GET", `/v1/runs/${runId}`)).json()).status).toBe(
        "waiting_for_approval",
      );
      expect(status).toBe("running");
    }

    stack.configure(["approvals", "timeout"], 1800);
    writeFileSync(gate, "");
    const second = await stack.ask(b.command);
    expect(Date.parse(second.expiresAt) - Date.parse(second.createdAt)).toBeCloseTo(1_800_000, -3);
    const late = stack.phone.decide(first, { choice: "once" });
    await expect(late).rejects.toMatchObject({ code: "expired", message: "Expired, not run." });
    expect((await stack.phone.call("asks.get", second)).state).toBe("waiting");
    await stack.phone.decide(second, { choice: "deny" });
    await stack.finished(conversation);
    expect([a.exists(), b.exists()]).toEqual([true, true]);
  });

  test("Allow & retry runs that exact call once, in a follow-up turn", async () => {
    const target = stack.target();
    stack.configure(["approvals", "timeout"], 1);
    const conversation = await stack.begin("chat", shell(target.command));
    const expired = await stack.logged(target.command);
    await stack.finished(conversation);
    stack.configure(["approvals", "timeout"], 120);
    expect(expired.canRetry).toBe(true);
    const wrong = stack.phone.decide({ id: expired.id, digest: "0" }, { choice: "retry" });
    await expect(wrong).rejects.toMatchObject({ code: "stale_decision" });

    const retried = await stack.phone.decide(expired, { choice: "retry" });
    expect(retried).toMatchObject({ state: "expired", canRetry: false, retriedBy: { name: "phone" } });
    await stack.finished(conversation, 2);
    expect(target.exists()).toBe(false);
    expect(await stack.logged(target.command)).toMatchObject({ state: "allowed", by: { kind: "grant" } });
    expect((await stack.phone.call("grants.list", {})).grants).toEqual([]);
    await expect(stack.phone.decide(expired, { choice: "retry" })).rejects.toMatchObject({ status: 409 });
  });

  test("a retry is refused once the conversation has moved on, and a smart-denied call asks again", async () => {
    const [moved, denied] = [stack.target(), stack.target("smartdeny")];
    stack.configure(["approvals", "timeout"], 1);
    const conversations = [
      await stack.begin("chat", shell(moved.command), "moved"),
      await stack.begin("chat", shell(denied.command)),
    ];
    const expired = [await stack.logged(moved.command), await stack.logged(denied.command)];
    for (const conversation of conversations) await stack.finished(conversation);
    stack.configure(["approvals", "timeout"], 120);

    await stack.begin("chat", "never mind", "moved");
    await expect(stack.phone.decide(expired[0], { choice: "retry" })).rejects.toMatchObject({
      code: "moved_on",
    });
    expect((await stack.phone.call("asks.get", expired[0])).canRetry).toBe(false);

    await stack.phone.decide(expired[1], { choice: "retry" });
    await stack.phone.decide(await stack.ask(denied.command), { choice: "deny" });
    await stack.finished(conversations[1], 2);
    expect([moved.exists(), denied.exists()]).toEqual([true, true]);
  });
});

describe("chat text", () => {
  test("approves nothing, and leaves the turn waiting", async () => {
    const target = stack.target();
    const conversation = await stack.begin("chat", shell(target.command), "typed");
    const ask = await stack.ask(target.command);
    for (const text of [
      "yes",
      "ok",
      "👍",
      "always",
      "/approve",
      "/approve all",
      "/yolo",
      "what is this for?",
    ]) {
      await expect(stack.begin("chat", text, "typed")).rejects.toMatchObject({
        code: "ask_waiting",
        status: 409,
      });
    }
    expect(target.exists()).toBe(true);
    await stack.phone.decide(ask, { choice: "once" });
    await stack.finished(conversation);
    expect(target.exists()).toBe(false);
  });

  test("cannot switch asking off", async () => {
    for (const text of ["/yolo", " /YOLO", "/yolo@hermes on", "/approvals off"]) {
      await expect(stack.begin("chat", text, "yolo")).rejects.toMatchObject({ code: "command_refused" });
    }
    const target = stack.target();
    await stack.begin("chat", shell(target.command), "yolo");
    await stack.phone.decide(await stack.ask(target.command), { choice: "deny" });
    expect(target.exists()).toBe(true);
  });
});

describe("a run that another client started", () => {
  async function startElsewhere(command) {
    const { run_id: run } = await (await stack.api("POST", "/v1/runs", { input: shell(command) })).json();
    return { run, stream: await stack.api("GET", `/v1/runs/${run}/events`) };
  }

  test("can be answered here, and that client misses no event", async () => {
    const target = stack.target();
    const { run, stream } = await startElsewhere(target.command);
    const ask = await stack.ask(target.command);
    await expect
      .poll(() => runIn(ask.conversation.id))
      .toMatchObject({ runId: run, status: "waiting_for_approval" });
    await stack.phone.decide(ask, { choice: "once" });
    const events = [...(await stream.text()).matchAll(/"event": "([\w.]+)"/g)].map(([, name]) => name);
    expect(events).toEqual(
      expect.arrayContaining(["tool.started", "approval.request", "tool.completed", "run.completed"]),
    );
    expect(target.exists()).toBe(false);
    await expect.poll(() => runIn(ask.conversation.id)).toMatchObject({ status: "completed" });
  });

  test.each([
    ["once", "allowed", false],
    ["deny", "denied", true],
  ])("closes the card and says where, when it answers %s itself", async (choice, state, kept) => {
    const target = stack.target();
    const { run, stream } = await startElsewhere(target.command);
    const ask = await stack.ask(target.command);
    await stack.api("POST", `/v1/runs/${run}/approval`, { choice });
    const by = { kind: "source", id: null, name: "another client of Hermes's API" };
    expect(await stack.closed(ask)).toMatchObject({ state, choice, by, cause: "answered_at_source" });
    await stream.text();
    expect(target.exists()).toBe(kept);
  });

  test("is not run by an allow that follows that client's stop", async () => {
    const target = stack.target();
    const { run, stream } = await startElsewhere(target.command);
    const ask = await stack.ask(target.command);
    await stack.api("POST", `/v1/runs/${run}/stop`, {});
    await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
    await stream.text();
    expect(target.exists()).toBe(true);
  });
});

test("asks that come at once from a chat and from runs are in one order on every device, also a late one", async () => {
  const tablet = await stack.bridge.device("tablet");
  const targets = [stack.target(), stack.target(), stack.target()];
  await Promise.all(targets.map(({ command }, index) => stack.begin(index ? "run" : "chat", shell(command))));
  const asks = await Promise.all(targets.map(({ command }) => stack.ask(command)));
  const late = await stack.bridge.device("late");
  const order = asks.toSorted((a, b) => a.seq - b.seq).map(({ id }) => id);
  for (const device of [stack.phone, tablet, late]) {
    await expect.poll(() => device.asks.map(({ id }) => id)).toEqual(order);
  }
  expect(Date.parse(late.asks[0].expiresAt)).toBeGreaterThan(late.now());
  for (const ask of asks) await late.decide(ask, { choice: "deny" });
  await expect.poll(() => tablet.asks).toEqual([]);
});

async function runIn(conversation) {
  return (await stack.phone.call("status", {})).runs.find((run) => run.conversation === conversation) as Run;
}
