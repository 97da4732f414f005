// Hermes, the bridge on a certificate of its own, a push service on loopback and Chromium's real service worker.

import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../../src/cli/demo/gateway.js";
import { shell } from "../../../src/cli/demo/scripted-model.js";
import { ShoninSource } from "../../../src/client/index.js";
import { updateSettings } from "../../../src/home/settings.js";
import { launchBrowser } from "../../support/browser.js";
import { testCertificate } from "../../support/certificate.js";
import { removeFolder, scratchFolder, until } from "../../support/scratch.js";
import { raise as raiseFrom, sourceOf } from "../../support/sources.js";
import { Stack } from "../../support/stack.js";
import { button, connected, faults, inspect, newPage, pairPage, sees } from "../../web/receiver.js";
import { LOCAL_PUSH, type Mailbox, PushService } from "./push-service.js";
import { closeApp, Tray } from "./tray.js";

const folder = scratchFolder();
let service: PushService;
let stack: Stack;
let browser: Browser;
let page: Page;
let tray: Tray;
let mailbox: Mailbox;
let origin: string;
let deliver: (payload: string) => Promise<unknown>;

beforeAll(async () => {
  const [{ file, trustFlag }, httpsPort] = [await testCertificate(folder, ["bridge.test"]), await freePort()];
  origin = `https://bridge.test:${httpsPort}`;
  service = await PushService.start();
  browser = await launchBrowser([trustFlag]);
  stack = await Stack.start({
    setup: { tlsCert: file, tlsKey: file, httpsPort },
    prepare: ({ bridge }) => {
      updateSettings(bridge.home, { ...LOCAL_PUSH, host: "127.0.0.1" });
      return bridge.serve([], { env: service.env });
    },
  });
  page = await newPage(browser, { timezoneId: "Asia/Tokyo" });
  tray = new Tray(page.context());
  deliver = await tray.subscribeTo(() => {
    mailbox = service.mailbox();
    return mailbox;
  }, origin);
  await pairPage(page, stack.bridge);
  await openSettings();
  await page.getByLabel("通知から許可する").click();
  await page.getByLabel("ターンの完了を知らせる").click();
  await button(page, "オンにする").click();
  await button(page, "オフにする").waitFor();
  await tray.watchWorker();
  await closeApp(page);
});
afterEach(async () => {
  await closeApp(page);
  for (const ask of await stack.phone.call("asks.list", {}))
    await stack.phone.decide(ask, { choice: "deny" });
  await tray.clear();
  expect(faults).toEqual([]);
});
afterAll(async () => {
  await browser?.close();
  await stack?.close();
  service?.close();
  removeFolder(folder);
});

test("with the app closed, 許可 on the notification runs a short command, signed by this device", async () => {
  const { ask, target, command, conversation } = await raise();
  const notification = await tray.of(ask);
  expect(notification).toMatchObject({
    title: expect.stringContaining("許可が必要"),
    keys: ["許可", "やめて"],
  });
  expect(notification.body.split("\n")[0]).toBe(command);
  expect(target.exists()).toBe(true);
  expect(await tray.tap("許可")).toBeUndefined();
  await stack.finished(conversation);
  expect(target.exists()).toBe(false);
  expect(await stack.closed(ask)).toMatchObject({
    choice: "once",
    by: { name: expect.stringContaining("Chrome") },
  });
  await expect.poll(() => tray.list()).toEqual([]);
});

test("a smart-denied ask has only やめて, which denies it", async () => {
  const { ask, target, conversation } = await raise("smartdeny");
  expect((await tray.of(ask)).keys).toEqual(["やめて"]);
  await tray.tap("やめて");
  await stack.finished(conversation);
  expect([(await stack.closed(ask)).state, target.exists()]).toEqual(["denied", true]);
});

test("a notification that replaced another ask's has no 許可, even as a reminder; a tap opens the card", async () => {
  const first = await raise();
  await tray.of(first.ask);
  await stack.phone.decide(first.ask, { choice: "deny" });
  const { ask, command } = await raise();
  await tray.of(ask);
  expect(await tray.list()).toMatchObject([{ keys: ["やめて"] }]);
  await expect.poll(() => mailbox.notices.at(-1)).toMatchObject({ digest: ask.digest });
  await deliver(JSON.stringify({ ...mailbox.notices.at(-1), type: "reminder" }));
  await expect
    .poll(() => tray.list())
    .toMatchObject([{ title: expect.stringContaining("まもなく"), keys: ["やめて"] }]);
  await page.goto(`${origin}${await tray.tap()}`);
  await sees(page, "article.card", command);
});

test("later notifications have 許可…, which allows nothing but brings up one that no push can replace", async () => {
  const replace = async ({ ask }) => {
    await tray.of(ask);
    await stack.phone.decide(ask, { choice: "deny" });
    return raise();
  };
  const { ask, target, command, conversation } = await replace(await replace(await raise()));
  expect((await tray.of(ask)).keys).toEqual(["許可…", "やめて"]);
  await tray.tap("許可…");
  await expect
    .poll(() => tray.list())
    .toMatchObject([{ body: expect.stringContaining(command), keys: ["許可", "やめて"] }]);
  expect((await stack.phone.call("asks.get", { id: ask.id })).state).toBe("waiting");
  const newer = await raise();
  await expect.poll(async () => (await tray.list()).length).toBe(2);
  await tray.settled();
  await tray.tap("許可", "許可しますか");
  await stack.finished(conversation);
  expect([target.exists(), newer.target.exists()]).toEqual([false, true]);
});

test("a high-risk command is named as that, and has no 許可", async () => {
  const source = sourceOf(stack.bridge);
  const { ask, outcome } = await raiseFrom(source, stack.phone, "git push -f");
  expect(await tray.of(ask)).toMatchObject({ title: expect.stringContaining("高リスク"), keys: ["やめて"] });
  await tray.tap("やめて");
  expect((await outcome).state).toBe("denied");
});

test("a settled ask's notification shows the outcome when tapped, and its 許可 runs nothing", async () => {
  const { ask, target } = await raise();
  await tray.of(ask);
  await stack.phone.decide(ask, { choice: "deny" });
  await tray.tap("許可");
  await expect.poll(() => tray.list()).toMatchObject([{ title: "拒否済み", keys: [] }]);
  await page.goto(`${origin}${await tray.tap()}`);
  await sees(page, "article.card", "拒否");
  expect(target.exists()).toBe(true);
});

test("an open app is pushed too, goes to the tapped ask, and closes a notification once it is settled", async () => {
  await openSettings();
  const first = await raise();
  await tray.of(first.ask);
  expect(await tray.tap()).toBeUndefined();
  await sees(page, "article.card", first.command);
  await stack.phone.decide(first.ask, { choice: "deny" });

  const second = await raise();
  await tray.of(second.ask);
  await stack.phone.decide(second.ask, { choice: "deny" });
  await expect.poll(() => tray.list()).toEqual([]);
});

test("a push that comes late still shows a notification, with the outcome, which opening the app closes", async () => {
  const { ask } = await raise();
  await expect.poll(() => mailbox.notices.at(-1)?.ask).toBe(ask.id);
  await tray.of(ask);
  await stack.phone.decide(ask, { choice: "deny" });
  await tray.clear();
  await deliver(JSON.stringify(mailbox.notices.at(-1)));
  await expect.poll(() => tray.list()).toMatchObject([{ title: "拒否済み", keys: [], silent: true }]);
  await page.goto(origin);
  await expect.poll(() => tray.list()).toEqual([]);
});

test("a push that cannot be read still shows a notification", async () => {
  await deliver("not JSON");
  await expect.poll(() => tray.list()).toMatchObject([{ title: "Shōnin" }]);
});

test.each([
  ["auth.challenge", "未送信"],
  ["asks.decide", "実行された可能性"],
])("when a proxy answers %s with 502, the tray says %s", async (method, words) => {
  const { ask, target } = await raise();
  await tray.of(ask);
  const pattern = `**/v1/${method}`;
  await page.context().route(pattern, (route) => route.fulfill({ status: 502, body: "Bad Gateway" }));
  await tray.tap("許可");
  await page.context().unroute(pattern);
  await expect
    .poll(() => tray.list())
    .toMatchObject([{ title: expect.stringContaining(words), ask: ask.id }]);
  expect(target.exists()).toBe(true);
});

test("denying one of two identical asks leaves a notification for the other", async () => {
  const source = new ShoninSource({ url: stack.bridge.url, token: stack.bridge.token("source") });
  const request = { call: { tool: "Bash", arguments: { command: "rm -rf twice" } }, session: "task" };
  const first = source.ask(request);
  await tray.of(await stack.ask("twice"));
  // The bridge may push the repeat too, once the first has closed. The worker must not depend on that.
  mailbox.deliver = async () => {};
  onTestFinished(() => {
    mailbox.deliver = deliver;
  });
  void source.ask(request);
  await expect.poll(() => stack.phone.asks).toHaveLength(2);
  const [, repeat] = stack.phone.asks;
  await tray.tap("やめて");
  expect((await first).state).toBe("denied");
  await expect.poll(() => tray.list()).toMatchObject([{ ask: repeat.id, silent: true, keys: [] }]);
  await source.close();
});

test("where notifications have no keys, as on Apple's devices, there are none and a tap opens the card", async () => {
  const keys = (value) =>
    tray.worker.evaluate((value) => void Object.defineProperty(Notification, "maxActions", { value }), value);
  await keys(undefined);
  const { ask } = await raise();
  expect((await tray.of(ask)).keys).toEqual([]);
  await keys(2);
  expect(await tray.tap()).toBe(`/#ask=${ask.id}`);
});

test("the receiver opens from the worker's copy while the bridge is out of reach", async () => {
  await page.context().route("**/*", (route) => route.abort());
  await page.goto(origin);
  await page.locator("[data-connection]").waitFor();
  await page.context().unroute("**/*");
});

test("a finished turn stands beside a waiting ask, and a tap opens its session; quiet hours have the device's zone", async () => {
  const choices = async () => (await stack.phone.call("push.status", {}))[0];
  await openSettings();
  await page.getByLabel("ターンの完了を知らせる").click();
  await expect.poll(choices).toMatchObject({ onFinished: true });
  await closeApp(page);
  const { ask } = await raise();
  expect((await tray.of(ask)).body).toContain("CALL:");
  const session = await stack.begin("chat", "Say something.");
  const finished = () =>
    tray.list().then((all) => all.find(({ body }) => body.includes("I am a scripted model")));
  const { title } = await until(finished, "the finished turn's notification");
  expect(title).toMatch(/^完了しました · .*Say something/);
  await tray.of(ask);
  const address = await tray.tap(undefined, title);
  expect(address).toBe(`/#session=${encodeURIComponent(session)}`);
  await page.goto(origin + address);
  await sees(page, ".reply", "I am a scripted model");

  await openSettings();
  await page.getByLabel("ターンの完了を知らせる").click();
  await expect.poll(() => page.getByLabel("ターンの完了を知らせる").isChecked()).toBe(false);
  await page.getByLabel("おやすみ時間").click();
  await page.getByLabel("開始").fill("23:30");
  await inspect(page, "quiet-hours");
  await button(page, "この時間帯を保存").click();
  await expect.poll(choices).toMatchObject({
    onFinished: false,
    quietHours: { from: "23:30", to: "07:00", timeZone: "Asia/Tokyo" },
  });
  await button(page, "この時間帯を保存").waitFor({ state: "detached" });
  await page.getByLabel("おやすみ時間").click();
  await expect.poll(async () => (await choices()).quietHours ?? null).toBeNull();
});

test("the devices screen reports a refusal, renews an ended subscription, hides the text and turns push off", async () => {
  await openSettings();
  mailbox.answers.push([403, '{"reason":"BadJwtToken"}']);
  await button(page, "テスト").click();
  await sees(page, "[role=alert]", /403.*BadJwtToken/);
  await page.getByRole("alert").scrollIntoViewIfNeeded();
  await inspect(page, "push-refused");

  const ended = mailbox;
  mailbox.answers.push([410]);
  await button(page, "テスト").click();
  await button(page, "オンにする").waitFor();
  await closeApp(page);
  await page.goto(origin);
  await expect
    .poll(() => stack.phone.call("push.status", {}))
    .toMatchObject([{ service: "127.0.0.1", showAllow: true }]);
  expect(mailbox).not.toBe(ended);

  await openSettings();
  await page.getByLabel("内容を表示する").click();
  await expect.poll(() => page.getByLabel("通知から許可する").isChecked()).toBe(false);
  const { ask } = await raise();
  expect(await tray.of(ask)).toMatchObject({
    title: expect.stringMatching(/^許可が必要 · \S+ .リスク$/),
    body: "タップして確認",
    keys: ["やめて"],
  });

  await button(page, "オフにする").click();
  await button(page, "オンにする").waitFor();
  expect(await stack.phone.call("push.status", {})).toEqual([]);
  await inspect(page, "push-off");
});

async function openSettings() {
  await page.goto(`${origin}/#devices`);
  await connected(page);
}

/** An ask to delete a folder, by a path short enough for a notification. */
async function raise(name = "t") {
  const target = stack.target(name);
  const command = `rm -rf ./${target.path.split("/").at(-1)}`;
  const conversation = await stack.begin("chat", shell(command));
  return { target, command, conversation, ask: await stack.ask(conversation) };
}
