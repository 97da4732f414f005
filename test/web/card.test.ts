import { afterAll, beforeAll, expect, test } from "vitest";
import { shell } from "../../src/demo/scripted-model.js";
import { launchBrowser } from "../support/browser.js";
import { Stack } from "../support/stack.js";
import { faults, inspect, key, newPage, pairPage, sees, tab } from "./receiver.js";

let stack: Stack;
let browser;
let page;
beforeAll(async () => {
  [stack, browser] = await Promise.all([Stack.start(), launchBrowser()]);
  page = await pairPage(await newPage(browser), stack.bridge);
});
afterAll(async () => {
  await browser?.close();
  await stack?.close();
});

test("a browser pairs by link, allows one ask, denies the next, and logs both", async () => {
  const [first, second] = [stack.target(), stack.target()];
  const conversation = await stack.begin("chat", shell(first.command));
  await stack.ask(first.command);
  await stack.begin("run", shell(second.command));
  await sees(page, ".behind", "ほか1件");
  await page.locator(".allow[aria-disabled=false]").waitFor();
  await inspect(page, "card");
  await key(page, "許可").tap();
  await stack.finished(conversation);
  await sees(page, ".call", second.command);
  await key(page, "やめて").tap();
  await tab(page, "受信記録");
  await sees(page, ".entry", "拒否");
  await inspect(page, "log");
  expect([first.exists(), second.exists()]).toEqual([false, true]);
  expect(faults).toEqual([]);
});
