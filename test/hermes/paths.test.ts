import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/demo/scripted-model.js";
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
    await expect.poll(() => stack.phone.asks.map((each) => each.via)).toEqual([["hook", via]]);
    expect(ask).toMatchObject({ choices: ["once", "session", "always", "deny"], offered: ask.choices });
    expect(ask.shown).toContain(stack.gateway.workspace);
    expect(target.exists()).toBe(true);

    const closed = await stack.phone.decide(ask, { choice: "once" });
    expect(closed).toMatchObject({ state: "allowed", choice: "once", by: { kind: "device", name: "phone" } });
    expect(closed.waitedMs).toBe(Date.parse(closed.settledAt ?? "") - Date.parse(ask.createdAt));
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
