// A paired browser, and what the receiver's tests do with it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { expect } from "vitest";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { PHONE } from "../support/browser.js";

const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** What any page threw, or was refused by the content security policy. */
export const faults: string[] = [];

export async function newPage(browser: Browser, options = {}) {
  const context = await browser.newContext({
    ...PHONE,
    locale: "ja-JP",
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
  );
  return page;
}

export async function pairPage(page: Page, bridge) {
  await page.goto((await bridge.host().call("pairing.offer", {})).url);
  await connected(page);
  return page;
}

export const connected = (page: Page) => page.locator("[data-connection=online]").waitFor();
export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
export const tab = (page: Page, name: string) => page.locator("nav").getByRole("link", { name }).click();
export const sees = (page: Page, selector: string, text: string | RegExp) =>
  page.locator(selector, { hasText: text }).first().waitFor();

/** Puts a real finger down on the middle of a button, once it is ready. Returns what lifts it. */
export async function touch(page: Page, selector: string) {
  const box = await page.locator(`${selector}[aria-disabled=false]`).boundingBox();
  if (!box) throw new Error(`${selector} is not on screen.`);
  const session = await page.context().newCDPSession(page);
  const touchPoints = [{ x: box.x + box.width / 2, y: box.y + box.height / 2 }];
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  return () => session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

/**
 * The screen as it stands passes axe, and nothing spills off its side. With SHONIN_SCREENSHOTS naming a folder,
 * it is also saved there at three sizes in both languages.
 */
export async function inspect(page: Page, name: string) {
  await page.evaluate(`window.axe || (() => { ${axe} })(); undefined`);
  const violations = await page.evaluate(async () =>
    (await (window as any).axe.run({ resultTypes: ["violations"] })).violations.map(
      ({ id, nodes }) => `${id}: ${nodes[0].html}`,
    ),
  );
  expect(violations, name).toEqual([]);
  const spilling = await page.evaluate(() =>
    [...document.querySelectorAll("html, .sheet, .screen, .dock, .tabs, .top")]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.className),
  );
  expect(spilling, name).toEqual([]);
  if (process.env.SHONIN_SCREENSHOTS) await photograph(page, join(process.env.SHONIN_SCREENSHOTS, name));
}

/** A phone held upright, the same phone held sideways, and a desktop. */
const SIZES = [
  { width: 390, height: 844 },
  { width: 844, height: 390 },
  { width: 1280, height: 800 },
];

async function photograph(page: Page, path: string) {
  const original = page.viewportSize() ?? PHONE.viewport;
  for (let turn = 0; turn < 2; turn++) {
    const language = await page.locator("html").getAttribute("lang");
    for (const size of SIZES) {
      await page.setViewportSize(size);
      await page.waitForTimeout(200);
      await page.screenshot({ path: `${path}-${language}-${size.width}.png` });
    }
    await page.evaluate(() => document.querySelector<HTMLElement>(".top [lang]")?.click());
  }
  await page.setViewportSize(original);
}

/** Waits for the card that shows this text, until it takes a denial. */
export async function cardFor(page: Page, text: string) {
  await page.locator(".card", { hasText: text }).locator(".deny[aria-disabled=false]").waitFor();
}

/** Starts a chat in which Hermes asks to delete a new folder. */
export async function askToDelete(stack, name = "t", more = "") {
  const target = stack.target(name);
  const conversation = await stack.begin("chat", shell(target.command + more));
  return { ...target, conversation, ask: await stack.ask(conversation) };
}

/** Leaves nothing waiting or granted for the next test. */
export async function tidy(stack) {
  await stack.denyAll();
  for (const { id } of (await stack.phone.call("grants.list", {})).grants) {
    await stack.phone.call("grants.revoke", { id });
  }
  expect(faults.splice(0)).toEqual([]);
}
