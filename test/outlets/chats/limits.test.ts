// What holds in the bridge itself, whatever a chat's messages show.
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { homeFiles } from "../../../src/home/paths.js";
import { InProcessBridge } from "../../support/in-process.js";
import { raise, sourceOf } from "../../support/sources.js";
import { BotApi } from "./bot-api.js";

const bridge = new InProcessBridge();
beforeAll(() => bridge.start());
afterAll(() => bridge.close());

const bash = (command, more = {}) => ({ tool: "Bash", arguments: { command }, ...more });
const plan = { question: { text: "Start?", options: ["Go", "Wait"], freeText: true, approves: true } };

test.each([
  ["a high risk", "git push --force", "once"],
  ["a smart denial", bash("ls", { smartDenied: true }), "once"],
  ["a call that touches Shōnin", bash("ls", { touchesShonin: true }), "once"],
  ["a call that is not shown whole", bash("ls", { incomplete: "redacted" }), "once"],
  ["an MCP server's confirmation", { tool: "mcp_elicitation", arguments: {} }, "once"],
  ["a plan", plan, "answer"],
  ["a lasting choice", "ls", "session"],
  ["handing back", "ls", "hand_back"],
])("the queue refuses a chat's decision for %s, but takes its denial", async (_, subject, choice) => {
  const { decide } = await raiseForChat(subject);
  await expect(decide(choice)).rejects.toMatchObject({ code: "forbidden" });
  expect(await decide("deny")).toMatchObject({ state: "denied" });
});

test("a decision that was on its way when its chat was revoked does not count", async () => {
  const { decide, chat } = await raiseForChat("ls");
  const decided = decide("once");
  bridge.running.parts.credentials.revoke(chat.id);
  await expect(decided).rejects.toMatchObject({ code: "unauthenticated" });
});

test("a bridge is in use while a chat is paired or about to be, and not after that", async () => {
  const [own, api] = [await new InProcessBridge().start(), await BotApi.start()];
  onTestFinished(async () => {
    await own.close();
    api.close();
  });
  const host = own.host();
  expect(own.running.isBusy()).toBe(false);
  const { code } = await host.call("reach.telegram", { token: api.token, apiUrl: api.url });
  expect(own.running.isBusy()).toBe(true);
  api.say(`/start ${code}`);
  await api.message("is paired");
  expect(own.running.isBusy()).toBe(true);
  await host.call("devices.revoke", { id: (await host.call("devices.list", {}))[0].id });
  expect(own.running.isBusy()).toBe(false);
  // The token is kept for another code, but is never sent to another server.
  await expect(host.call("reach.telegram", { apiUrl: `${api.url}/other` })).rejects.toThrow("--token-file");
  expect((await host.call("reach.telegram", { apiUrl: api.url })).code).not.toBe(code);
});

test("a damaged chats.json stops no bridge, is named without being quoted, and is left as it is", async () => {
  const own = new InProcessBridge();
  onTestFinished(() => own.close());
  const [path, text] = [homeFiles(own.home).chats, '{"telegram": {"token": 42:secret'];
  writeFileSync(path, text);
  await own.start();
  await expect(own.host().call("reach.off", { name: "ntfy" })).rejects.toMatchObject({
    message: `${path} is damaged. Remove it, and set your chats up again.`,
  });
  expect(readFileSync(path, "utf8")).toBe(text);
});

async function raiseForChat(subject) {
  const { credentials, relay } = bridge.running.parts;
  const chat = credentials.admitChat("telegram", "Telegram");
  const { ask } = await raise(sourceOf(bridge), await bridge.device(), subject, {
    session: "s",
    canHandBack: true,
  });
  const decide = (choice) =>
    relay.decide({
      askId: ask.id,
      digest: ask.digest,
      choice,
      option: choice === "answer" ? 0 : undefined,
      grant: null,
      text: null,
      shownText: null,
      by: { kind: "chat", id: chat.id, name: chat.name },
      proof: null,
    });
  return { decide, chat };
}
