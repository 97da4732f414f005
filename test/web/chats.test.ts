// Chat apps on the devices screen and in the log.
import { expect, onTestFinished, test } from "vitest";
import { BotApi } from "../outlets/chats/bot-api.js";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser } from "../support/browser.js";
import { raise, sourceOf } from "../support/sources.js";
import { button, faults, inspect, newPage, pairPage, sees, tab } from "./receiver.js";

test("a chat is announced, named in the log, given replies after a warning, and revoked", async () => {
  const bridge = new TestBridge();
  const [browser, api] = await Promise.all([launchBrowser(), BotApi.start(), bridge.serve()]);
  onTestFinished(async () => {
    await Promise.all([browser.close(), bridge.close()]);
    api.close();
  });
  const [phone, host] = [await bridge.device(), bridge.host()];
  const page = await pairPage(await newPage(browser, { locale: "en-US" }), bridge);
  api.say(`/start ${(await host.call("reach.telegram", { token: api.token, apiUrl: api.url })).code}`);
  await sees(page, ".banner", "Newly paired: Telegram (@owner)");
  await raise(sourceOf(bridge), phone, "make");
  await api.press(await api.message("command: make"), "Allow");
  await tab(page, "Log");
  await sees(page, ".entry", "by Telegram (@owner), on the chat service's word");

  await tab(page, "Devices");
  await button(page, "Turn on…").click();
  await sees(page, ".problem", "run any code");
  await inspect(page, "chats");
  await button(page, "Turn replies on").click();
  await sees(page, "[role=status]", "Replies from Telegram are on");
  expect(await host.call("reach.list", {})).toMatchObject([{ replies: true }]);

  await page.locator("li.device", { hasText: "Chat app" }).getByRole("button", { name: "Revoke" }).click();
  await button(page, "Revoke it").click();
  await sees(page, ".hint", "No chat is paired.");
  await button(page, "Turn off").click();
  await button(page, "Turn Telegram off").click();
  await page.locator("#chats-heading").waitFor({ state: "detached" });
  expect([await host.call("reach.list", {}), faults]).toEqual([[], []]);
});
