import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { DESKTOP, launchBrowser } from "../support/browser.js";
import { Stack } from "../support/stack.js";
import { askToDelete, button, cardFor, inspect, newPage, pairPage, sees, tab, tidy } from "./receiver.js";

let stack: Stack;
let browser;
let page;
beforeAll(async () => {
  [stack, browser] = await Promise.all([
    Stack.start({ setup: { gate: ["write_file"] }, serve: [] }),
    launchBrowser(),
  ]);
  page = await pairPage(
    await newPage(browser, { ...DESKTOP, isMobile: false, hasTouch: false }),
    stack.bridge,
  );
});
afterEach(() => tidy(stack));
afterAll(async () => {
  await browser?.close();
  await stack?.close();
});

test("a suspended turn reads 承認待ち and keeps a draft; it can be allowed, or stopped", async () => {
  const [first, second] = [stack.target(), stack.target()];
  await tab(page, "セッション");
  await page.getByRole("link", { name: "Hermes と会話" }).click();
  await inspect(page, "chat-empty");
  const box = page.getByLabel("メッセージ");
  await box.fill(shell(first.command));
  await box.press("Enter");
  await sees(page, ".suspended", "承認待ち");
  await sees(page, ".tool_started", first.command);
  expect(await page.locator(".is-working, .problem").count()).toBe(0);
  await expect.poll(() => box.inputValue()).toBe("");
  await box.fill(shell(second.command));
  await box.press("Enter");
  await page.reload();
  await cardFor(page, first.command);
  expect(await box.inputValue()).toBe(shell(second.command));
  await inspect(page, "chat");

  await button(page, "許可").click();
  await sees(page, ".reply", "RESULT");
  expect(first.exists()).toBe(false);
  await sees(page, ".state", "完了");
  await button(page, "送信").click();
  await sees(page, ".call", second.command);
  await button(page, "停止").click();
  await sees(page, ".receipt", "ターンが停止されました");
  await sees(page, ".state", "停止しました");
  expect(await page.locator(".stop").count()).toBe(0);
  await inspect(page, "chat-stopped");
  expect(second.exists()).toBe(true);
});

test("a Hermes session shows that its call failed, as the log does, and the model reads a reply", async () => {
  const target = stack.target();
  await tab(page, "受信記録");
  const conversation = await stack.begin("chat", shell(`${target.command} && exit 3`), "cleanup");
  await stack.phone.decide(await stack.ask(conversation), { choice: "once" });
  await sees(page, ".entry.failed", "失敗 · 終了コード 3");
  await tab(page, "セッション");
  await page.locator(".session-row", { hasText: /cleanup.*完了.*RESULT/ }).click();
  await sees(page, ".closed-ask", "終了コード 3");
  await page.getByLabel("メッセージ").fill("Why did it fail?");
  await page.keyboard.press("Enter");
  await sees(page, ".reply", "I am a scripted model");
  expect(JSON.stringify(stack.gateway.model.requests)).toContain("Why did it fail?");
  await inspect(page, "session-hermes");
});

test("the log shows what waits, who granted what and what no longer asks; revoking makes it ask again", async () => {
  const write = (name) => script(["write_file", { path: join(stack.gateway.workspace, name), content: "x" }]);
  await tab(page, "受信記録");
  const conversation = await stack.begin("chat", write("first.txt"), "writer");
  await sees(page, ".entry.waiting", /write_file.*保留 · \d+秒.*許可が必要/);
  const colour = await page.locator(".entry.waiting .name").evaluate((name) => getComputedStyle(name).color);
  expect(colour).toBe("rgb(234, 255, 60)");
  await button(page, "許可").hover();
  await page.locator(".allow[aria-disabled=false]").waitFor();
  await page.mouse.down();
  await page.getByRole("dialog").waitFor();
  await page.mouse.up();
  await button(page, /^交信中/).click();
  await sees(page, ".entry", /first\.txt.*許可 · 交信中 \w+ Chrome から/);
  await sees(page, ".standing", "承認後write_file はもうきかない");
  await stack.finished(conversation);
  await sees(page, ".unreported", "ここには載りません");
  const other = await askToDelete(stack);
  await sees(page, ".entry.waiting", other.path);
  await inspect(page, "log");

  await page.getByRole("searchbox").fill("FIRST.TXT");
  await expect
    .poll(() => page.locator(".entry .name").allInnerTexts())
    .toEqual([expect.stringMatching(/^write_file/)]);
  await page.getByRole("searchbox").fill("");
  await page.locator(".standing").click();
  await button(page, "取り消す").waitFor();
  await inspect(page, "grants");
  await button(page, "取り消す").click();
  await sees(page, ".hint", "有効な許可はありません");
  await stack.begin("chat", write("second.txt"), "writer");
  await stack.ask("second.txt");
  expect(existsSync(join(stack.gateway.workspace, "second.txt"))).toBe(false);
});

test("an expired row offers Allow & retry, which shows the full card and then runs the call", async () => {
  const target = stack.target();
  stack.configure(["approvals", "timeout"], 1);
  const conversation = await stack.begin("chat", shell(target.command));
  await stack.finished(conversation);
  stack.configure(["approvals", "timeout"], 120);
  await tab(page, "受信記録");
  await page.locator(".entry", { hasText: /期限切れ · 未実行.*許可して再試行/ }).click();
  await sees(page, ".call", target.command);
  await page.locator(".allow[aria-disabled=false]").waitFor();
  await inspect(page, "retry");
  expect(target.exists()).toBe(true);
  await button(page, "許可して再試行").click();
  await stack.finished(conversation, 2);
  expect(target.exists()).toBe(false);
});

test("parked, the pal answers a short call from its cuff, also when floating, and opens the card for a long one", async () => {
  const size = (selector) => page.locator(selector).boundingBox();
  await button(page, "たたむ").click();
  expect(await size(".figure")).toMatchObject({ width: 34, height: 52 });
  await inspect(page, "pal-asleep");
  const [first, second] = [await askToDelete(stack), await askToDelete(stack)];
  const long = await askToDelete(stack, "t", ` # ${"and more ".repeat(20)}`);
  await sees(page, ".figure", "3");
  await sees(page, ".cuff", first.command);
  expect(await size(".cuff")).toMatchObject({ width: 168 });
  await page.locator(".allow[aria-disabled=false]").waitFor();
  await inspect(page, "pal");
  await button(page, "許可").click();
  await sees(page, ".cuff", second.command);

  await button(page, /浮かべる/).click();
  const readyKey = "documentPictureInPicture.window?.document.querySelector('.allow[aria-disabled=false]')";
  await expect.poll(() => page.evaluate(`${readyKey}?.closest('.cuff').offsetWidth`)).toBe(168);
  await page.evaluate(`${readyKey}.click()`);
  await Promise.all([first, second].map(({ conversation }) => stack.finished(conversation)));
  expect([first.exists(), second.exists(), long.exists()]).toEqual([false, false, true]);
  await button(page, "ここに戻す").click();

  await button(page, "カードを開く").waitFor();
  expect(await page.locator(".allow").count()).toBe(0);
  await inspect(page, "pal-long");
  await button(page, "カードを開く").click();
  await sees(page, ".call", long.command);
});

test("a gateway that goes down is named as that; its chat can be read, and its grants are not said to be none", async () => {
  await stack.gateway.stop("SIGKILL");
  await sees(page, ".lamp", "ゲートウェイ停止");
  await sees(page, ".banner", "止まっています");
  await stack.bridge.kill();
  await stack.bridge.serve();
  await page.goto(`${stack.bridge.url}/#chat`);
  await page.reload();
  await sees(page, ".reply", "RESULT");
  await sees(page, ".unable", "ゲートウェイが必要");
  await inspect(page, "gateway-down");
  await tab(page, "ルール");
  await sees(page, ".problem", "ほかにもあるかもしれません");
  expect(await page.getByText("有効な許可はありません").count()).toBe(0);
});
