// Telegram, against a strict stand-in for the Bot API. The tests share one bridge and one paired chat.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { TestBridge } from "../../support/bridge.js";
import { runCli } from "../../support/cli.js";
import { until } from "../../support/scratch.js";
import { raise, sourceOf } from "../../support/sources.js";
import { BotApi, buttonsOf, labelsOf, OWNER, STRANGER } from "./bot-api.js";

const [ALLOW, DENY] = ["Allow / 許可", "Deny / やめて"];
const bridge = new TestBridge();
const hermesHome = join(bridge.home, "hermes");
const env = { HERMES_HOME: hermesHome };
let api: BotApi;
let phone;
let logged = "";

beforeAll(async () => {
  api = await BotApi.start();
  await bridge.serve();
  phone = await bridge.device();
});
afterEach(() => expect(api.violations).toEqual([]));
afterAll(async () => {
  await bridge.close();
  api?.close();
});

test("set-up refuses a wrong token, a bot that has a webhook, and Hermes's own bot", async () => {
  const refusal = async (token) => (await reachTelegram(token)).json.error.message;
  expect(await refusal("4242:wrong")).toMatch(/401.*@BotFather/);
  expect(await refusal("no token")).toContain("such as 123456:ABC");
  api.webhook = "https://hooks.test";
  await expect(offer()).rejects.toThrow("another program's webhook");
  api.webhook = "";
  mkdirSync(hermesHome);
  writeFileSync(join(hermesHome, ".env"), "TELEGRAM_BOT_TOKEN=4242:an-earlier-token\n");
  expect(await refusal(api.token)).toContain("Hermes's own bot");
  writeFileSync(join(hermesHome, ".env"), "TELEGRAM_BOT_TOKEN=14242:another-bot\n");
  expect(await phone.call("reach.list", {})).toEqual([]);
});

test("the code pairs one private chat, once, and the chat is listed as a device", async () => {
  const { json, stderr } = await reachTelegram(api.token);
  expect(stderr).toContain("can read the cards");
  expect(json.url).toBe(`https://t.me/approvals_bot?start=${json.code}`);
  api.say("/start 0123456789abcdef0123", { from: STRANGER });
  api.say(`/start ${json.code}`, { from: STRANGER, chat: { id: -5, type: "group" } });
  api.say(`/start ${json.code}`);
  api.say(`/start ${json.code}`, { from: STRANGER });
  await Promise.all([api.message("is paired"), api.ask("hello")]);
  expect(api.messages.map(({ chat }) => chat.id)).toEqual([OWNER.id, OWNER.id]);
  expect(await phone.call("devices.list", {})).toMatchObject([
    { role: "device" },
    { role: "chat", name: "Telegram (@owner)", id: expect.stringMatching(/^telegram-/) },
  ]);
  expect(await phone.call("credentials.list", {})).toEqual([]);
  expect((await phone.call("log.chain", { after: 0 })).format).toBe(1);
});

test("a press runs the command, the card shows the outcome, and the log has it as the chat's word", async () => {
  const file = join(bridge.home, "..", `made-${process.pid}`);
  const run = runCli(bridge.home, ["exec", "--", "sh", "-c", `touch ${file} && rm ${file} && echo ran`]);
  const card = await api.message(file);
  const [ask] = await phone.call("asks.list", {});
  expect(card.text).toContain(ask.shown);
  expect(card.text).toMatch(/^Needs approval · medium risk\n/);
  expect(card).toMatchObject({
    silent: false,
    entities: [{ type: "pre", offset: 0, length: card.text.length }],
  });
  expect(labelsOf(card)).toEqual([DENY, ALLOW]);
  expect(await api.press(card, "Allow")).toBe("Allowed by Telegram (@owner)");
  expect(await run).toMatchObject({ code: 0, stdout: "ran\n" });
  expect(labelsOf(await api.message(file, /^Allowed by Telegram/))).toEqual([]);

  await bridge.login();
  const exported = join(bridge.home, "log.jsonl");
  await bridge.cli("log", "--export", exported);
  expect(JSON.parse(readFileSync(exported, "utf8").split("\n")[0]).format).toBe(2);
  expect(await bridge.cli("verify", exported, "--json")).toMatchObject({ code: 0, json: { signatures: 0 } });
  expect((await bridge.cli("log")).stdout).toContain(
    "by Telegram (@owner) (the chat service's word, unsigned)",
  );
});

test("a button is for one ask, one person and one message, and works once", async () => {
  const source = sourceOf(bridge);
  const [first, second] = await raiseAll(source, ["make twin", "make twin"]);
  await until(() => api.messages.filter(({ text }) => text.includes("make twin")).length === 2);
  const [one, two] = structuredClone(api.messages.slice(-2));
  expect([one.silent, two.silent]).toEqual([false, true]);
  expect(await api.press(two, "Allow", STRANGER)).toContain("not paired");
  expect(await api.press({ ...two, chat: { id: -5, type: "group" } }, "Allow")).toContain("not paired");
  expect(await api.press(one, buttonsOf(two)[1].callback_data)).toContain("out of date");
  expect(await api.press(two, "made-up")).toContain("out of date");
  expect(await api.ask("Allow", { replyTo: two })).toContain("never allows");
  expect(await api.ask("/approve")).toContain("Nothing was sent");
  expect(phone.asks).toHaveLength(2);

  const presses = await Promise.all(["Allow", "Allow", "Deny"].map((word) => api.press(two, word)));
  expect(presses.map((words) => words.startsWith("Allowed"))).toEqual([true, false, false]);
  expect(await second.outcome).toMatchObject({ state: "allowed", by: { kind: "chat" } });
  expect(await api.press(two, "Allow")).toContain("has been used");
  await phone.decide(first.ask, { choice: "deny", text: "not twice" });
  await api.message("not twice", /^Denied by phone/);
  await api.press(one, "Allow");
  expect((await first.outcome).state).toBe("denied");
});

test("a card that somebody has rewritten allows nothing, and one that was deleted comes back", async () => {
  const { ask, outcome } = await raise(sourceOf(bridge), phone, "echo 'A\u030a <b>*x*</b> 🎉' > rewritten");
  const card = await api.message("> rewritten");
  const { text } = card;
  expect(text).toContain("<b>*x*</b> 🎉");
  card.text = "Needs approval\nls";
  expect(await api.press(card, "Allow")).toContain("not the card");
  await until(() => card.text === text, "the card to be put back");
  api.remove(card);
  buttonsOf(card)[1].text = "No thanks";
  expect(await api.press(card, "No thanks")).toContain("not the card");
  expect(await phone.call("asks.get", { id: ask.id })).toMatchObject({ state: "waiting" });
  await api.press(await api.message("> rewritten"), "Allow");
  expect((await outcome).state).toBe("allowed");
});

test("what is grave, cut, a plan or a confirmation can only be denied, and secrets are masked", async () => {
  const command = (text, more = {}) => ({ tool: "Bash", arguments: { command: text }, ...more });
  const question = (text, options, more = {}) => ({ question: { text, options, freeText: true, ...more } });
  const cases = {
    "case-high": "API_TOKEN=Zk39sLq0Pw7xT4 git push --force origin case-high",
    "case-smart": command("ls case-smart", { smartDenied: true }),
    "case-touches": command("ls case-touches", { touchesShonin: true }),
    "case-hidden": command("ls case-hidden", { incomplete: "redacted" }),
    "case-long": `echo case-long ${"🎉".repeat(2100)}`,
    "case-dialogue": { tool: "ExitPlanMode", arguments: { plan: "case-dialogue" } },
    "case-plan": question("case-plan", ["Go", "Wait"], { approves: true }),
    "case-earlier": question("case-earlier", ["Approve once", "Cancel"]),
  };
  const raised = await raiseAll(sourceOf(bridge), Object.values(cases));
  const cards = await Promise.all(Object.keys(cases).map((text) => api.message(text)));
  expect(cards.map(labelsOf)).toEqual(cards.map(() => [DENY]));
  expect(cards[0].text).toMatch(/HIGH RISK.*\[secret:.*on a paired device/s);
  expect(JSON.stringify(cards)).not.toContain("Zk39sLq0Pw7xT4");
  expect(cards[4].text).toMatch(/does not fit.*not shown in full/s);
  await phone.call("reach.replies", { on: true });
  expect(await api.ask("Go", { replyTo: cards[6] })).toContain("on a paired device");
  await phone.call("reach.replies", { on: false });
  for (const card of cards) await api.press(card, "Deny");
  for (const { outcome } of raised) expect((await outcome).state).toBe("denied");
});

test("a question takes a button or its options' numbers, and own words only while replies are on", async () => {
  const options = ["Red", "Blue", "Green"];
  const [picked, several, typed] = await raiseAll(sourceOf(bridge), [
    { question: { text: "Which one?", options, freeText: false } },
    { question: { text: "Which ones?", options, freeText: true, multiple: true } },
    { question: { text: "What name?", options: [], freeText: true } },
  ]);
  const card = await api.message("Which one?");
  expect(labelsOf(card)).toEqual([...options, DENY]);
  await api.press(card, "Blue");
  expect(await picked.outcome).toMatchObject({ state: "answered", option: 1 });
  await api.ask("1, 3", { replyTo: await api.message("Which ones?") });
  expect(await several.outcome).toMatchObject({ text: "1, 3" });

  expect(await api.ask("kiwi", { replyTo: await api.message("What name?") })).toContain("replies are off");
  await expect(bridge.host().call("reach.replies", { on: true })).rejects.toMatchObject({
    code: "forbidden",
  });
  const unconfirmed = await bridge.cli("reach", "replies", "on");
  expect([unconfirmed.code, unconfirmed.stderr]).toEqual([2, expect.stringContaining("run any code")]);
  await bridge.cli("reach", "replies", "on", "--yes");
  await api.ask("kiwi", { replyTo: await api.message("What name?", /in your own words/) });
  expect(await typed.outcome).toMatchObject({ text: "kiwi", option: null });
  const terminal = (await phone.call("devices.list", {})).find(({ name }) => name === "terminal");
  await phone.call("devices.revoke", { id: terminal.id });
  expect(await status()).toMatchObject({ replies: false });
});

test("a finished turn is told, and a reply to that message continues it, once, if a device has allowed that", async () => {
  const program = await bridge.connect({ token: bridge.token("source") });
  const session = { agent: "script", session: "s1", conversation: "shop" };
  const replies: string[] = [];
  program.on("source.order", ({ id, text }: any) => {
    replies.push(text);
    void program.call("source.carriedOut", { id });
    void program.call("source.turn", { ...session, event: { type: "prompt", text } });
  });
  await program.call("source.turn", { ...session, event: { type: "prompt", text: "Mend the cart" } });
  await program.call("source.attend", {
    ...session,
    reply: { can: true },
    stop: { can: false },
    stopsAtAsk: false,
  });
  await program.call("source.turn", {
    ...session,
    event: { type: "finished", how: "done", text: "It is mended." },
  });
  const news = await api.message("It is mended.", /^Finished\n.*Mend the cart/);
  expect(await api.ask("Now test it", { replyTo: news })).toContain("replies are off");
  await phone.call("reach.replies", { on: true });
  api.say("Delete it", { from: STRANGER, replyTo: news });
  expect(await api.ask("Now test it", { replyTo: news })).toBe("The agent has your reply.");
  expect(await api.ask("And again", { replyTo: news })).toContain("has gone on");
  expect(replies).toEqual(["Now test it"]);
  program.close();
});

test("a card gets a reminder, while an ask whose person is at the desk is held", async () => {
  const source = sourceOf(bridge);
  await raise(source, phone, "ls at-the-desk", { atDesk: true });
  await raise(source, phone, "ls soon-over", { waitMs: 6000 });
  const card = await api.message("soon-over");
  expect(await api.message("Still waiting")).toMatchObject({ repliesTo: card.message_id, silent: false });
  expect(JSON.stringify(api.messages)).not.toContain("at-the-desk");
});

test("quiet hours hold a card until they end", async () => {
  const at = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  const quiet = ["reach", "alerts", "telegram", "--quiet", `${at(-1)}-${at(1)}`];
  expect((await runCli(bridge.home, quiet, { env: { TZ: "UTC" } })).stdout).toContain("It is quiet from");
  const source = sourceOf(bridge);
  await raise(source, phone, "ls at-night");
  // By the time that this one expires, both have been announced.
  await (await raise(source, phone, "ls gone-by-morning", { waitMs: 1500 })).outcome;
  const sent = api.messages.length;
  expect(JSON.stringify(api.messages)).not.toContain("at-night");
  await phone.call("reach.alerts", { name: "telegram", quietHours: null });
  expect(await api.message("at-night")).toMatchObject({ silent: false });
  expect(api.messages).toHaveLength(sent + 1);
});

test("a rate limit is obeyed and shown, and an outage loses no card", async () => {
  api.limit("sendMessage", 2);
  const source = sourceOf(bridge);
  const { ask } = await raise(source, phone, "ls limited");
  await until(async () => (await status()).lastError?.includes("429"));
  const card = await api.message("ls limited");
  expect(api.early).toBe(0);

  for (const method of ["getMe", "editMessageText"]) api.broken.set(method, "fails");
  await phone.decide(ask, { choice: "once" });
  await raise(source, phone, "ls in-an-outage");
  expect(await finding()).toMatchObject({
    level: "warning",
    message: expect.stringContaining("answered 502"),
  });
  api.broken.clear();
  await until(async () => (await status(true)).lastError === null);
  await api.message("in-an-outage");
  await until(() => card.text.startsWith("Allowed by phone"));
});

test("after a crash no card is sent twice, one that was not sent is, and a press from meanwhile counts", async () => {
  const source = sourceOf(bridge);
  const before = await raise(source, phone, "ls before-the-crash");
  const card = await api.message("before-the-crash");
  api.broken.set("sendMessage", "fails");
  await raise(source, phone, "ls never-sent");
  await until(async () => (await status()).lastError);
  logged += bridge.served?.output.stderr;
  await bridge.kill();
  api.broken.clear();
  const answers = api.messages.filter(({ repliesTo }) => repliesTo).length;
  const pressed = api.press(card, "Allow");
  await bridge.serve();
  expect(await pressed).toMatch(/^Allowed/);
  expect((await before.outcome).state).toBe("allowed");
  await api.message("never-sent");
  await until(() => card.text.startsWith("Allowed"));
  expect(api.messages.filter(({ text }) => text.includes("before-the-crash"))).toHaveLength(1);
  expect(api.messages.filter(({ repliesTo }) => repliesTo)).toHaveLength(answers);
  phone = await bridge.device();
});

test("the token is in one private file, and in no log", () => {
  const holders = readdirSync(bridge.home).filter((name) => {
    const path = join(bridge.home, name);
    return statSync(path).isFile() && name !== "bot.token" && readFileSync(path).includes(api.token);
  });
  expect(holders).toEqual(["chats.json"]);
  expect(statSync(join(bridge.home, "chats.json")).mode & 0o777).toBe(0o600);
  expect(logged).toContain("chat failed");
  expect(logged).not.toContain(api.token);
});

test("a new code moves the pairing, revoking ends it, and `off` forgets the token", async () => {
  const { ask } = await raise(sourceOf(bridge), phone, "ls moved");
  const old = await api.message("ls moved");
  expect(await status()).toMatchObject({ replies: true });
  const other = { ...STRANGER, language_code: "ja" };
  api.say(`/start ${(await offer()).code}`, { from: other });
  const card = await api.message("ls moved", /^許可が必要/);
  expect([card.chat.id, labelsOf(card)]).toEqual([other.id, [DENY, ALLOW]]);
  expect(await api.press(old, "Allow")).toContain("ペアリングされていません");
  const { device, replies } = await status();
  const chats = (await phone.call("devices.list", {})).filter(({ role }) => role === "chat");
  expect([replies, chats]).toMatchObject([false, [device]]);

  await phone.call("devices.revoke", { id: device.id });
  expect(await finding()).toMatchObject({ level: "warning", message: expect.stringContaining("no chat") });
  await offer();
  await api.press(card, "Allow", other);
  expect(await phone.call("asks.get", { id: ask.id })).toMatchObject({ state: "waiting" });
  await bridge.cli("reach", "off", "telegram");
  expect(existsSync(join(bridge.home, "chats.json"))).toBe(false);
});

function reachTelegram(token) {
  const file = join(bridge.home, "bot.token");
  writeFileSync(file, `${token}\n`);
  return runCli(bridge.home, ["reach", "telegram", "--token-file", file, "--api-url", api.url, "--json"], {
    env,
  });
}

function offer() {
  return bridge.host().call("reach.telegram", { token: api.token, apiUrl: api.url });
}

async function status(probe = false) {
  return (await bridge.host().call("reach.list", { probe }))[0];
}

async function finding() {
  const { json } = await runCli(bridge.home, ["doctor", "--json"], { env });
  return json.findings.find(({ check }) => check === "telegram");
}

/** All at once, so that they are announced together. */
function raiseAll(source, subjects) {
  return Promise.all(subjects.map((subject) => raise(source, phone, subject)));
}
