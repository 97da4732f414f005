import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { readShown } from "../../src/client/index.js";
import { launchBrowser } from "../support/browser.js";
import { Stack } from "../support/stack.js";
import {
  askToDelete,
  button,
  cardFor,
  connected,
  inspect,
  newPage,
  pairPage,
  sees,
  tab,
  tidy,
  touch,
} from "./receiver.js";

let stack: Stack;
let browser;
let page;
beforeAll(async () => {
  [stack, browser] = await Promise.all([Stack.start({ setup: { gate: ["write_file"] } }), launchBrowser()]);
  page = await pairPage(await newPage(browser), stack.bridge);
});
afterEach(async () => {
  await tidy(stack);
  await tab(page, "承認待ち");
});
afterAll(async () => {
  await browser?.close();
  await stack?.close();
});

const stateOf = async ({ id }) => (await stack.phone.call("asks.get", { id })).state;

test("the oldest ask is shown with a count; 許可 runs it, and やめて carries words for the next", async () => {
  await inspect(page, "idle");
  await page.evaluate(() => {
    navigator.setAppBadge = async (count) => void Object.assign(window, { badge: count });
  });
  const first = await askToDelete(stack);
  const second = await askToDelete(stack);
  await sees(page, ".behind", "ほか1件");
  await cardFor(page, first.command);
  expect(await page.title()).toMatch(/^\(2\) 承認待ち/);
  expect(await page.evaluate("badge")).toBe(2);
  const text = await page.locator(".card").innerText();
  for (const { value } of readShown(first.ask.shown)) expect(text).toContain(value);
  expect(text).toContain(first.ask.card.summary.ja);
  expect(text).toMatch(/保留 · \d+秒\s+残り \d分\d\d秒/);
  const look = await button(page, "許可").evaluate((allow) => [
    allow.offsetHeight >= 44,
    getComputedStyle(allow).backgroundColor,
  ]);
  expect(look).toEqual([true, "rgb(234, 255, 60)"]);
  await inspect(page, "card");

  await button(page, "許可").tap();
  await sees(page, ".receipt", "許可 · 今回だけ");
  await cardFor(page, second.command);
  await button(page, "ひとこと添える").tap();
  await page.keyboard.insertText("ゴミ箱へ移して");
  expect(await button(page, "許可").isDisabled()).toBe(true);
  await inspect(page, "note");
  await button(page, "やめて").tap();
  expect(await stack.finished(second.conversation)).toContain("ゴミ箱へ移して");
  await stack.finished(first.conversation);
  expect([first.exists(), second.exists()]).toEqual([false, true]);
});

test("a card leads to its session, and an allowed command reads as running and then as failed", async () => {
  const gate = join(stack.gateway.workspace, "go-on");
  const more = `; until [ -e ${gate} ]; do sleep 0.1; done; echo "no such $((40 + 2))"; exit 3`;
  const { ask } = await askToDelete(stack, "t", more);
  await cardFor(page, gate);
  expect(await page.locator(".origin").getAttribute("href")).toBe(
    `#session=${encodeURIComponent(ask.session.id)}`,
  );
  await inspect(page, "origin");
  await page.locator(".end").scrollIntoViewIfNeeded();
  await button(page, "許可").tap();
  await sees(page, ".receipt", "実行中");
  writeFileSync(gate, "");
  await sees(page, ".receipt .result", /失敗 · 終了コード 3.*no such 42/s);
  await inspect(page, "failed-receipt");
  await page.locator(".receipt a").tap();
  await sees(page, ".card.failed .result", "no such 42");
  await inspect(page, "failed-card");
});

test("a tap or Enter that lands as a card is replaced allows nothing, even if it ends later", async () => {
  const [first, second] = [await askToDelete(stack), await askToDelete(stack)];
  await cardFor(page, first.command);
  await page.evaluate((command) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".call")?.textContent?.includes(command)) return;
      observer.disconnect();
      const allow = document.querySelector(".allow") as HTMLElement;
      allow.click();
      allow.dispatchEvent(new PointerEvent("pointerdown"));
      const appeared = performance.now();
      const measure = () => Object.assign(window, { ignoredMs: performance.now() - appeared });
      new MutationObserver(measure).observe(allow, { attributeFilter: ["aria-disabled"] });
    }).observe(document.body, { subtree: true, childList: true });
  }, second.command);
  await button(page, "許可").press("Enter");
  await cardFor(page, second.command);
  await button(page, "許可").dispatchEvent("click", { detail: 1 });
  expect(await page.evaluate("ignoredMs")).toBeGreaterThan(300);
  await page.keyboard.press("Enter");
  expect(await page.evaluate(() => document.activeElement?.tagName)).toBe("BODY");
  await button(page, "やめて").tap();
  expect([(await stack.closed(first.ask)).state, (await stack.closed(second.ask)).state]).toEqual([
    "allowed",
    "denied",
  ]);
});

test("a hold reveals each lasting choice with its reach and allows nothing; ずっと names its class first", async () => {
  const target = await askToDelete(stack);
  await cardFor(page, target.command);
  expect(await page.getByText("ずっと").count()).toBe(0);
  const lift = await touch(page, ".allow.notched");
  await page.getByRole("dialog").waitFor();
  await lift();
  await page.locator(".choice[aria-disabled=false]").first().waitFor();
  const revealed = await page.getByRole("dialog").innerText();
  expect(Object.keys(target.ask.reach)).toHaveLength(4);
  for (const { ja } of Object.values<any>(target.ask.reach)) expect(revealed).toContain(ja);
  await inspect(page, "lasting");
  await button(page, /^ずっと/).tap();
  await sees(page, ".confirm", target.ask.reach.always.ja);
  await page.locator(".allow-always[aria-disabled=false]").waitFor();
  await inspect(page, "always");
  expect(await stateOf(target.ask)).toBe("waiting");
  await button(page, "ずっと許可する").tap();
  await sees(page, ".receipt", "許可 · ずっと");
  await stack.finished(target.conversation);
  expect(target.exists()).toBe(false);
});

test("a keyboard reaches the same choices, and can give the narrower grant", async () => {
  const target = await askToDelete(stack);
  await cardFor(page, target.command);
  await button(page, "許可").focus();
  for (const name of ["Tab", "Enter"]) await page.keyboard.press(name);
  await page.locator(".choice[aria-disabled=false]").first().waitFor();
  for (const name of ["Tab", "Tab", "Enter"]) await page.keyboard.press(name);
  expect(await stack.closed(target.ask)).toMatchObject({ choice: "once", grant: { scope: "conversation" } });
});

test("a smart-denied ask has no notch, and a hold on it does nothing; escapes and secrets are marked", async () => {
  const token = "ghp_Zq8vN3kLm2Xw9RtYb7Hc4Jd6Fs1Ga5Pe0UiO";
  const target = await askToDelete(stack, "smartdeny", `; API_TOKEN=${token} ls '<b>\u202e' 日本語`);
  await cardFor(page, target.command);
  await sees(page, ".warnings", "危険と判定");
  expect(await page.locator(".notched, .more, .card b").count()).toBe(0);
  expect(await page.locator(".call mark").allInnerTexts()).toEqual([
    expect.stringMatching(/^\[secret:/),
    "\\u{202e}",
  ]);
  expect(await page.content()).not.toContain(token);
  await inspect(page, "warnings");
  const lift = await touch(page, ".allow");
  await page.waitForTimeout(600);
  await lift();
  await button(page, "厳密表示").tap();
  await sees(page, ".call", "\\u{65e5}\\u{672c}\\u{8a9e}");
  expect(await page.getByRole("dialog").count()).toBe(0);
  await button(page, "やめて").tap();
  expect((await stack.closed(target.ask)).state).toBe("denied");
});

test("許可 waits for the end of a long diff; a stale allow leaves it waiting", async () => {
  const path = join(stack.gateway.workspace, "notes.txt");
  const lines = Array.from({ length: 60 }, (_, index) => `line ${index}\n`).join("");
  const content = lines.replaceAll("line", "row");
  writeFileSync(path, lines);
  const conversation = await stack.begin("chat", script(["write_file", { path, content }]));
  await cardFor(page, "notes.txt");
  await button(page, "許可").tap({ force: true });
  await inspect(page, "long");
  expect(await button(page, "許可").isDisabled()).toBe(true);
  await sees(page, ".diff-line.removed", "line 59");
  await sees(page, ".diff-line.added", "row 59");
  await page.locator(".end").scrollIntoViewIfNeeded();

  writeFileSync(path, "edited meanwhile\n");
  await button(page, "許可").tap();
  await sees(page, ".problem", "対象が変わった");
  await inspect(page, "stale");
  writeFileSync(path, lines);
  await button(page, "許可").tap();
  await stack.finished(conversation);
  expect(readFileSync(path, "utf8")).toBe(content);
});

test("a question shows its options, and no 許可", async () => {
  const question = { question: "Which colour?", choices: ["red", "green"] };
  const conversation = await stack.begin("chat", script(["clarify", question]));
  await cardFor(page, "Which colour?");
  expect(await page.locator(".allow").count()).toBe(0);
  await inspect(page, "question");
  await button(page, "green").tap();
  expect(await stack.finished(conversation)).toMatch(/user_response\W+green/);
});

test("a number typed as the person's own answer reaches the agent as that number", async () => {
  const question = { question: "How many backups?", choices: ["None", "All", "Delete all backups"] };
  const conversation = await stack.begin("chat", script(["clarify", question]));
  await cardFor(page, "How many backups?");
  await page.getByLabel("回答", { exact: true }).fill("3");
  await button(page, "答える").tap();
  expect(await stack.finished(conversation)).toMatch(/user_response\W+3\b/);
});

test("the queue picks a later ask, which alone runs; a link to it then shows its outcome", async () => {
  const [first, second] = [await askToDelete(stack), await askToDelete(stack)];
  await page.getByRole("link", { name: "ほか1件" }).tap();
  await page.locator(".entry", { hasText: second.path }).tap();
  await cardFor(page, second.command);
  await button(page, "許可").tap();
  await sees(page, ".call", first.command);
  await stack.finished(second.conversation);
  expect([first.exists(), second.exists()]).toEqual([true, false]);

  await page.evaluate(
    (ask) =>
      navigator.serviceWorker.dispatchEvent(new MessageEvent("message", { data: { type: "open", ask } })),
    second.ask.id,
  );
  await sees(page, "h1", "許可 · 今回だけ");
  await page.reload();
  await sees(page, ".call", second.command);
  await inspect(page, "outcome");
  await button(page, "次へ").tap();
  await sees(page, ".call", first.command);
  await stack.phone.decide(first.ask, { choice: "deny" });
  await sees(page, ".receipt", "拒否 phone から");
  await inspect(page, "receipt");
});

test("after a lost reply nothing is offered until Re-read, and the warning stays on what that shows", async () => {
  const target = await askToDelete(stack);
  const flaky = await page.context().newPage();
  let deliver = false;
  await flaky.routeWebSocket(/socket/, (socket) => {
    const bridge = socket.connectToServer();
    socket.onMessage(async (message) => {
      if (!message.includes("asks.decide")) return bridge.send(message);
      if (deliver) {
        bridge.onMessage(() => {});
        bridge.send(message);
        await stack.closed(target.ask);
      }
      await socket.close();
    });
  });
  await flaky.goto(stack.bridge.url);
  await button(flaky, "許可").tap();
  await sees(flaky, ".doubt", "実行された可能性");
  await flaky.reload();
  await connected(flaky);
  await button(flaky, "読み直す").waitFor();
  expect(await flaky.locator(".allow, .deny").count()).toBe(0);
  await inspect(flaky, "unknown");
  await button(flaky, "読み直す").tap();
  await cardFor(flaky, "実行された可能性");
  expect(target.exists()).toBe(true);

  deliver = true;
  await button(flaky, "許可").tap();
  await button(flaky, "読み直す").tap();
  await sees(flaky, "h1", "許可 · 今回だけ");
  await sees(flaky, ".doubt", "実行された可能性");
  await inspect(flaky, "reread");
  await stack.finished(target.conversation);
  expect(target.exists()).toBe(false);
  await flaky.close();
});

test("an expired call loses its retry, and says why, once its chat has gone on", async () => {
  stack.configure(["approvals", "timeout"], 1);
  const conversation = await stack.begin("chat", shell(stack.target("stale").command), "goes-on");
  await stack.finished(conversation);
  stack.configure(["approvals", "timeout"], 120);
  const { asks } = await stack.phone.call("log.list", { state: "expired" });
  await page.evaluate((id) => (location.hash = `#ask=${id}`), asks.at(-1)?.id);
  await button(page, "許可して再試行").waitFor();
  await stack.begin("chat", "Never mind.", "goes-on");
  await sees(page, ".dock", "会話が先に進んだため、再試行できません");
  expect(await page.locator(".allow").count()).toBe(0);
});
