// Walking away from the desk: the real Claude Code and Codex in terminals, followed and answered from Chromium.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { connectedAgent } from "../agents/support.js";
import { git, openTerminal, useSharedServer } from "../agents/terminal.js";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser } from "../support/browser.js";
import { button, faults, inspect, newPage, pairPage, sees, tab } from "./receiver.js";

const REPORT = "The cart is mended.\n\n- **Totals** now round once\n- `make check` still fails";
const bridge = new TestBridge();
let browser;
let page;
beforeAll(async () => {
  [browser] = await Promise.all([launchBrowser(), bridge.serve()]);
  page = await pairPage(await newPage(browser, { locale: "en-US" }), bridge);
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(async () => {
  await browser?.close();
  await bridge.close();
});

/** Starts the agent on this script in a terminal, and opens its session from the list, which was open before it began. */
async function follow(name: "claude" | "codex", script) {
  const agent = await connectedAgent(name, bridge.home);
  const endServer = name === "codex" ? useSharedServer(agent) : undefined;
  onTestFinished(async () => {
    await endServer?.();
    await agent.close();
  });
  git(agent, "init", "-q", "-b", "fix-cart");
  await tab(page, "Sessions");
  const task = `Mend the cart (${agent.model.script(...script(agent))})`;
  openTerminal(agent, task);
  const row = page.locator(".session-row", { hasText: task });
  await row.getByText("project · fix-cart").waitFor();
  return { agent, row };
}

async function replyReachesTheModel(agent, text: string) {
  await page.getByLabel("Message").fill(text);
  await page.reload();
  await button(page, "Send").tap();
  await expect
    .poll(() => agent.model.turns.some(({ body }) => JSON.stringify(body).includes(text)))
    .toBe(true);
  await sees(page, ".said", text);
  await expect.poll(() => page.getByLabel("Message").inputValue()).toBe("");
}

test("Claude Code asks, a call fails and the turn finishes; a reply goes on, and Stop ends the next turn", async () => {
  const { agent, row } = await follow("claude", (claude) => [
    claude.shell("touch tried && ls missing"),
    REPORT,
  ]);
  await row.getByText("Needs you").tap();
  await page.locator(".suspended").waitFor();
  await inspect(page, "session-waiting");
  await page.locator(".suspended").tap();
  await sees(page, ".origin", /project · fix-cart · Claude Code.*Mend the cart/);
  await sees(page, ".dial", /Held · \d+.*[78]h \d\dm left/);
  expect(await page.locator(".caution").count()).toBe(0);
  git(agent, "switch", "-q", "-c", "elsewhere");
  await sees(page, ".caution", "The repo has moved");
  await inspect(page, "repo-moved");
  await page.locator(".allow[aria-disabled=false]").tap();
  await tab(page, "Sessions");
  await row.getByText("The cart is mended.").tap();
  await sees(page, ".state", "Finished");
  await sees(page, ".closed-ask .result", /Failed.*No such file/);
  expect(await page.locator(".closed-ask").innerText()).not.toContain("does not confirm");
  await sees(page, ".reply li strong", "Totals");
  await inspect(page, "session-finished");
  await button(page, "Plain text").tap();
  await sees(page, ".as-sent", "- **Totals** now");
  await button(page, "Plain text").tap();

  let goOn = () => {};
  agent.model.reply = async () => {
    await new Promise<void>((resolve) => (goOn = resolve));
    return agent.shell("touch too-late");
  };
  await replyReachesTheModel(agent, "Please mend the check as well");
  await sees(page, ".stop", /next/);
  await inspect(page, "session-working");
  await page.locator(".stop").tap();
  await sees(page, ".state", "Stopping");
  goOn();
  await sees(page, ".state", "Stopped");
  expect(["tried", "too-late"].map((name) => existsSync(join(agent.project, name)))).toEqual([true, false]);
});

test("Codex finishes a turn, and reads the reply", async () => {
  const { agent, row } = await follow("codex", () => [REPORT]);
  await row.getByText("Finished").waitFor();
  await inspect(page, "sessions");
  await row.tap();
  await sees(page, ".reply", "The cart is mended.");
  await replyReachesTheModel(agent, "Please mend the check as well");
  await sees(page, ".reply", "ALLDONE");
});

test("a session whose agent has gone ends, and says why it takes no reply", async () => {
  await sees(page, ".state", "Ended");
  await sees(page, ".unable", "has ended");
  expect(await page.locator(".dock button").count()).toBe(0);
  await inspect(page, "session-ended");
});
