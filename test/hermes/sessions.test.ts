// A gateway's conversations as sessions: their turns, replies, stops and results.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { applySetup } from "../../src/setup/setup.js";
import { resultOf } from "../support/hermes.js";
import { removeFolder, scratchFolder, until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { TelegramServer } from "../support/telegram.js";
import { expectPlainReplies } from "./replies.js";
import { API, post } from "./sources.js";

let stack: Stack;
let telegram: TelegramServer;
let serial = 0;
const work = scratchFolder();
const repo = join(work, "shop");
const git = (...args) =>
  execFileSync("git", ["-C", repo, "-c", "user.name=t", "-c", "user.email=t@t", ...args]);

beforeAll(async () => {
  execFileSync("git", ["init", "-q", "-b", "checkout", repo]);
  git("commit", "--allow-empty", "-m", "first");
  telegram = await TelegramServer.start();
  const { env, config } = telegram.profile();
  stack = await Stack.start({ env, config: { ...config, terminal: { cwd: repo } } });
});
afterAll(async () => {
  await stack?.close();
  telegram?.close();
  removeFolder(work);
});

/** Words that make the model run these commands, and then say what `closing` gives. */
function task(commands: string[], closing = () => "All tidy.") {
  const words = `Please tidy shelf ${++serial} of the shop`;
  stack.gateway.model.prompts.set(words, {
    steps: commands.map((command): any => ["terminal", { command }]),
    closing,
  });
  return words;
}

const BEGIN = {
  "a Shōnin chat": (text) => stack.begin("chat", text),
  "a run": (text) => stack.begin("run", text),
  "another client's run": (input) => post(stack.gateway, "/v1/runs", { input, session_id: `own-${serial}` }),
  Telegram: (text) => telegram.say(serial, text),
  "an API request": (text) => void API.completions(stack.gateway, text).catch(() => {}),
};

const activityOf = async (conversation) =>
  (await stack.phone.call("conversation.activity", { conversation })).map(({ kind, text }) =>
    `${kind} ${text}`.trim(),
  );
const told = (ask) =>
  until(async () => (await stack.phone.call("asks.get", { id: ask.id })).result, "the result");
const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.1; done`;

test.each(Object.keys(BEGIN))("%s is a session, with a result, replies and a stop", async (kind) => {
  const [target, go] = [stack.target(), `go-${serial}`];
  const words = task([`${target.command}; ${waitFor(go)}; echo out of stock; exit 3`]);
  await BEGIN[kind](words);
  const ask = await stack.ask(target.command);
  const { id } = await stack.session(words, "waiting");
  expect(ask).toMatchObject({
    session: { id, repo: "shop", branch: "checkout", task: words },
    conversation: { id, name: expect.stringMatching(`^shop, .+: ${words}$`) },
  });
  expect(await stack.phone.decide(ask, { choice: "once" })).toMatchObject({ running: true });
  await stack.session(id, "working");
  writeFileSync(join(repo, go), "");
  expect(await told(ask)).toEqual({ failed: true, exitCode: 3, output: "out of stock" });

  expect(await stack.session(id, "finished")).toMatchObject({
    agent: "hermes",
    folder: repo,
    lastTurn: "done",
    lastMessage: "All tidy.",
    reply: { can: true },
  });
  await stack.finished(id);
  expect((await activityOf(id)).filter((line) => !/^reply (?!All tidy)/.test(line))).toEqual([
    `said ${words}`,
    expect.stringMatching(/^tool_started /),
    "tool_failed",
    "reply All tidy.",
    "turn_ended",
  ]);
  await expectPlainReplies(stack, id, words);
  expect((await activityOf(id)).filter((line) => line === "said /yolo")).toHaveLength(1);
  await stack.phone.call("sessions.reply", { id, text: task([], () => "Going on.") });
  await expect.poll(async () => (await stack.session(id, "finished")).lastMessage).toBe("Going on.");
});

test.each(["a Shōnin chat", "a run", "Telegram"])(
  "in %s, a turn that the model refuses has failed",
  async (kind) => {
    const words = task([], () => {
      throw new Error("The shelf is too long.");
    });
    await BEGIN[kind](words);
    const { id, lastTurn, lastMessage } = await stack.session(words, "finished");
    expect([lastTurn, lastMessage]).toEqual(["failed", expect.stringContaining("The shelf is too long.")]);
    await stack.finished(id);
    expect((await activityOf(id)).at(-1)).toMatch(/^turn_failed/);
  },
);

test("a stop ends a command that runs, and the session goes on afterwards", async () => {
  const words = task([`touch began; ${waitFor("never")}`, "touch went-on"]);
  BEGIN["an API request"](words);
  await until(() => existsSync(join(repo, "began")));
  const { id } = await stack.session(words, "working");
  await expect(stack.phone.call("sessions.reply", { id, text: "hello" })).rejects.toMatchObject({
    code: "not_possible",
  });
  await stack.phone.call("sessions.stop", { id });
  expect((await stack.session(id, "finished")).lastTurn).toBe("stopped");
  await stack.phone.call("sessions.reply", { id, text: shell("touch after-stop") });
  expect((await stack.session(id, "finished")).lastTurn).toBe("done");
  expect(["went-on", "after-stop"].map((name) => existsSync(join(repo, name)))).toEqual([false, true]);
});

test("a subagent's ask has its parent's session, and a card warns once the repo has moved", async () => {
  const [first, second] = [stack.target(), stack.target()];
  const goal = task([first.command, second.command]);
  const id = await stack.begin("chat", script(["delegate_task", { goal }]));
  for (const [target, move] of [
    [first, () => git("commit", "--allow-empty", "-m", "second")],
    [second, () => git("switch", "-qc", "other")],
  ] as const) {
    const ask = await stack.ask(target.command);
    expect([ask.session?.id, ask.cautions]).toEqual([id, undefined]);
    move();
    await expect.poll(async () => (await stack.ask(target.command)).cautions).toEqual(["repo_moved"]);
    await stack.phone.decide(ask, { choice: "once" });
    expect(await told(ask)).toMatchObject({ failed: false, exitCode: 0 });
  }
  expect((await stack.phone.call("sessions.list", {})).filter(({ task }) => task === goal)).toEqual([]);
});

test("the bridge dies while Hermes replies: the reply and the result appear once, and the session goes on", async () => {
  const target = stack.target();
  const command = `${target.command}; ${waitFor("bridge-away")}; echo API_KEY=hunter2hunter2hunter2`;
  const words = task([command]);
  const id = await stack.begin("chat", words);
  const ask = await stack.phone.decide(await stack.ask(target.command), { choice: "once" });
  process.kill(stack.bridge.pid, "SIGSTOP");
  writeFileSync(join(repo, "bridge-away"), "");
  await resultOf(stack.gateway, target.command);
  await stack.bridge.kill();
  await stack.linked();
  expect((await stack.finished(id)).match(/All tidy/g)).toHaveLength(1);
  expect((await told(ask)).output).toMatch(/^API_KEY=(?!.*hunter2hunter2)/);
  await stack.session(id, "finished");
  await stack.phone.call("sessions.reply", { id, text: shell("touch after-restart") });
  await until(() => existsSync(join(repo, "after-restart")));
});

test("a card names the branch that the agent has just made", async () => {
  const target = stack.target();
  await stack.begin("chat", task(["git switch -qc till", target.command]));
  const ask = await stack.phone.decide(await stack.ask(target.command), { choice: "deny" });
  expect([ask.session?.branch, ask.running]).toEqual(["till", undefined]);
});

test("a chat outlasts its gateway; with --asks-only, another chat's ask arrives and nothing else does", async () => {
  const before = task([]);
  const { id } = await stack.session(await stack.begin("chat", before), "finished");
  await stack.finished(id);
  await applySetup({ hermesHome: stack.gateway.home, shoninHome: stack.bridge.home, asksOnly: true });
  await stack.gateway.stop();
  await stack.gateway.start();
  await stack.linked();
  const target = stack.target();
  const words = task([target.command]);
  telegram.say(999, words);
  const ask = await stack.phone.decide(await stack.ask(target.command), { choice: "once" });
  await until(() => telegram.messages.some(({ chat, text }) => chat === 999 && text.includes("All tidy")));
  // It follows on the same link whatever that turn has sent.
  await stack.phone.call("sessions.reply", { id, text: task([], () => "Still here.") });
  expect(await stack.finished(id, 2)).toContain("Still here.");
  const { result, running, session, conversation } = await stack.closed(ask);
  expect([result, running, session, await activityOf(conversation.id)]).toEqual([
    undefined,
    undefined,
    undefined,
    [],
  ]);
  expect(JSON.stringify(await stack.phone.call("sessions.list", {}))).not.toContain(words);
});
