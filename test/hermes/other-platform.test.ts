// Asks from one of Hermes's own chat platforms: its real IRC adapter, on a loopback server.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { freePort } from "../../src/cli/demo/gateway.js";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { applySetup } from "../../src/setup/setup.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

let stack: Stack;
let bot: Socket | undefined;
let heard = "";
const absentPort = await freePort();
const irc = createServer((socket) => {
  socket
    .on("error", () => {})
    .on("data", (data) => {
      heard += data;
      if (String(data).includes("USER ")) socket.write(":server 001 hermes :Welcome\r\n");
      if (String(data).includes("JOIN ")) bot = socket;
    });
});

beforeAll(async () => {
  await once(irc.listen(0, "127.0.0.1"), "listening");
  const IRC_PORT = String((irc.address() as AddressInfo).port);
  const env = {
    IRC_SERVER: "127.0.0.1",
    IRC_PORT,
    IRC_USE_TLS: "false",
    IRC_NICKNAME: "hermes",
    IRC_CHANNEL: "#a",
    IRC_ALLOW_ALL_USERS: "true",
  };
  stack = await Stack.start({ env, config: { approvals: { destructive_slash_confirm: false } } });
});
afterAll(async () => {
  await stack?.close();
  irc.close();
});

const say = async (nick, text) => (await until(() => bot)).write(`:${nick}!u@h PRIVMSG hermes :${text}\r\n`);

/** A build without translations sends the prompt's key. */
const promptTo = (nick) => new RegExp(`PRIVMSG ${nick} :.*(/approve|exec_approval)`);

async function restartWith(setup) {
  await applySetup({
    hermesHome: stack.gateway.home,
    shoninHome: stack.bridge.home,
    keepTimeout: true,
    ...setup,
  });
  await stack.gateway.stop();
  bot = undefined;
  await stack.gateway.start();
}

async function askOnIrc(nick) {
  const target = stack.target();
  stack.gateway.model.prompts.set(`delete for ${nick}`, {
    steps: [["terminal", { command: target.command }]],
  });
  await say(nick, `delete for ${nick}`);
  const ask = await stack.ask(target.command);
  await expect.poll(() => heard).toMatch(promptTo(nick));
  return { target, ask };
}

test("a platform without buttons is answerable on a device", async () => {
  const { target, ask } = await askOnIrc("device");
  expect((await stack.phone.decide(ask, { choice: "once" })).state).toBe("allowed");
  await expect.poll(target.exists).toBe(false);
});

test("its own prompt stays answerable, and the card closes saying where it was answered", async () => {
  const { target, ask } = await askOnIrc("first");
  expect(ask).toMatchObject({ via: ["hook"], conversation: { name: expect.stringMatching(/^irc first: /) } });
  expect(target.exists()).toBe(true);
  await say("first", "/approve");
  expect(await stack.closed(ask)).toMatchObject({
    state: "allowed",
    by: { kind: "source", name: "irc first" },
  });
  await expect.poll(target.exists).toBe(false);
});

test.each(["/stop", "/new"])("%s there is not logged as a denial", async (command) => {
  const nick = command.slice(1);
  const { target, ask } = await askOnIrc(nick);
  await say(nick, command);
  expect(await stack.closed(ask)).toMatchObject({ state: "cancelled", choice: null, by: null });
  expect(target.exists()).toBe(true);
});

test("with --no-answer-everywhere it is only shown", async () => {
  await restartWith({ answerEverywhere: false });
  const { target, ask } = await askOnIrc("second");
  expect(ask.offered).toEqual([]);
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "not_offered" });
  await say("second", "/deny");
  expect(await stack.closed(ask)).toMatchObject({ state: "denied", by: { kind: "source" } });
  expect(target.exists()).toBe(true);
});

test("with no bridge to be had, that platform's own prompt still works", async () => {
  stack.configure(["platforms", "shonin", "extra", "url"], `http://127.0.0.1:${absentPort}`);
  await stack.gateway.stop();
  bot = undefined;
  await stack.gateway.start();
  const target = stack.target();
  stack.gateway.model.prompts.set("delete alone", { steps: [["terminal", { command: target.command }]] });
  await say("third", "delete alone");
  await expect.poll(() => heard).toMatch(promptTo("third"));
  await say("third", "/approve");
  await expect.poll(target.exists).toBe(false);
  expect(stack.gateway.output()).toContain("shonin is not linked");
});

test("the plugin itself refuses a word that Hermes would take for an approval, and text while an ask waits", async () => {
  const faulty = new WebSocketServer({ host: "127.0.0.1", port: absentPort });
  const frames: any[] = [];
  const [link] = await once(
    faulty.on("connection", (socket) =>
      socket.on("message", (data) => frames.push(JSON.parse(String(data)))),
    ),
    "connection",
  );
  const say = (id, text) =>
    link.send(JSON.stringify({ type: "request", id, request: { op: "send", chat: "c", text } }));
  const target = stack.target("smartdeny");
  say(1, shell(target.command));
  const { key } = await until(() =>
    frames.find((frame) => frame.type === "ask" && JSON.stringify(frame).includes(target.command)),
  );

  for (const choice of ["cancel", "always"])
    link.send(JSON.stringify({ type: "decide", key, decision: choice, choice, text: null }));
  say(2, "yes");
  expect(await until(() => frames.find(({ id }) => id === 2))).toMatchObject({
    error: { code: "ask_waiting" },
  });
  expect(frames.filter(({ type }) => type === "refused").map(({ decision }) => decision)).toEqual([
    "cancel",
    "always",
  ]);
  expect(target.exists()).toBe(true);
  link.terminate();
  faulty.close();
});
