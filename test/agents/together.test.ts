import { afterAll, expect, test } from "vitest";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { Stack } from "../support/stack.js";
import { connectedAgent, target } from "./support.js";

const opened: { close(): Promise<void> }[] = [];
afterAll(async () => {
  for (const each of opened.reverse()) await each.close();
});

test("Hermes, Claude Code and Codex wait at once, and one device answers each", async () => {
  const stack = await Stack.start();
  opened.push(stack);
  const claude = await connectedAgent("claude", stack.bridge.home);
  opened.push(claude);
  const codex = await connectedAgent("codex", stack.bridge.home, "--wait", "5m");
  opened.push(codex);

  const targets = [stack.target(), target(claude), target(codex)] as any[];
  const turns = [
    stack.begin("chat", shell(targets[0].command)).then((conversation) => stack.finished(conversation)),
    claude.run(claude.model.script(targets[1].call)),
    codex.run(codex.model.script(targets[2].call)),
  ];
  const asks = await Promise.all(targets.map(({ path }) => stack.ask(path)));
  expect(asks.map(({ source }) => source.agent)).toEqual(["hermes", "claude", "codex"]);
  expect(stack.phone.asks).toHaveLength(3);
  const exist = () => targets.map(({ exists }) => exists());

  await stack.phone.decide(asks[2], { choice: "once" });
  await turns[2];
  expect(exist()).toEqual([true, true, false]);
  await stack.phone.decide(asks[1], { choice: "deny" });
  await stack.phone.decide(asks[0], { choice: "once" });
  await Promise.all(turns);
  expect(exist()).toEqual([false, true, false]);

  const log = await stack.phone.call("log.list", {});
  expect(log.asks.map(({ source, state, by }) => `${source.agent} ${state} by ${by?.name}`).sort()).toEqual([
    "claude denied by phone",
    "codex allowed by phone",
    "hermes allowed by phone",
  ]);
  expect((await stack.bridge.cli("verify")).code).toBe(0);
});
