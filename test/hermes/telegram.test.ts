// Asks from Hermes's real Telegram adapter, on a loopback stand-in for Telegram's servers.
import { afterAll, beforeAll, expect, test } from "vitest";
import { script } from "../../src/cli/demo/scripted-model.js";
import { resultOf } from "../support/hermes.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { TelegramServer } from "../support/telegram.js";

let stack: Stack;
let telegram: TelegramServer;

beforeAll(async () => {
  telegram = await TelegramServer.start();
  stack = await Stack.start(telegram.profile());
});
afterAll(async () => {
  await stack?.close();
  telegram?.close();
});

/** Starts a turn that asks about each of these commands in turn. */
function ask(chat, ...targets) {
  telegram.say(chat, script(...targets.map(({ command }): any => ["terminal", { command }])));
}

async function prompted(target) {
  return { ...(await telegram.prompt(target.path)), card: await stack.ask(target.command) };
}

test("a device answers with no setting; the buttons go, and one that is left over does not approve the next ask", async () => {
  const [a, b] = [stack.target(), stack.target()];
  ask(1, a, b);
  const first = await prompted(a);
  expect(first.card).toMatchObject({
    offered: first.card.choices,
    conversation: { name: expect.stringMatching(/^telegram Person 1: /) },
  });
  await stack.phone.decide(first.card, { choice: "deny" });
  const second = await prompted(b);
  await expect
    .poll(() => first.message)
    .toMatchObject({ buttons: [], text: expect.stringContaining("Denied in Shōnin") });

  await telegram.press(first.message, first.allow);
  expect(first.message.text).toContain("Denied in Shōnin");
  expect((await stack.phone.decide(second.card, { choice: "deny" })).by).toMatchObject({ name: "phone" });
  await resultOf(stack.gateway, b.command);
  expect([a.exists(), b.exists()]).toEqual([true, true]);
});

test("its own button stays answerable after a device has answered the ask before", async () => {
  const [a, b] = [stack.target(), stack.target()];
  ask(2, a, b);
  await stack.phone.decide((await prompted(a)).card, { choice: "once" });
  const { message, allow, card } = await prompted(b);
  await telegram.press(message, allow);
  expect(await stack.closed(card)).toMatchObject({
    state: "allowed",
    by: { kind: "source", name: "telegram Person 2" },
  });
  await expect(stack.phone.decide(card, { choice: "deny" })).rejects.toMatchObject({
    code: "already_decided",
  });
  await expect.poll(() => [a.exists(), b.exists()]).toEqual([false, false]);
});

test("a press that is still on its way when a device answers meets only its own ask", async () => {
  const [a, b] = [stack.target(), stack.target()];
  ask(3, a, b);
  const first = await prompted(a);
  // An older Hermes acknowledges a press before it acts on it, and so waits here.
  const release = telegram.hold("answerCallbackQuery");
  await telegram.press(first.message, first.allow);
  await stack.phone.decide(first.card, { choice: "deny" }).catch(() => {});
  const second = await prompted(b);
  release();
  await until(() => /Approved|resolved/.test(first.message.text), "the press to be handled");
  await stack.phone.decide(second.card, { choice: "deny" });
  await resultOf(stack.gateway, b.command);
  expect([a.exists(), b.exists()]).toEqual([(await stack.closed(first.card)).state === "denied", true]);
});

test("a button from before a restart does not approve an ask after it", async () => {
  const [a, b] = [stack.target(), stack.target()];
  const restart = async () => {
    await stack.gateway.stop();
    await stack.gateway.start();
  };
  await restart();
  ask(4, a);
  const first = await prompted(a);
  await stack.phone.decide(first.card, { choice: "deny" });
  await resultOf(stack.gateway, a.command);
  await restart();
  ask(4, b);
  const second = await prompted(b);
  await telegram.press(first.message, first.allow);
  expect((await stack.phone.decide(second.card, { choice: "deny" })).by).toMatchObject({ name: "phone" });
  await resultOf(stack.gateway, b.command);
  expect(b.exists()).toBe(true);
});
