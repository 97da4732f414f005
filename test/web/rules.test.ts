// Risk and rules in Chromium, with the real Claude Code asking.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { connectedAgent, target } from "../agents/support.js";
import type { ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser } from "../support/browser.js";
import { raise, sourceOf } from "../support/sources.js";
import { button, cardFor, faults, inspect, newPage, pairPage, sees, tab } from "./receiver.js";

const bridge = new TestBridge();
let claude: ScratchAgent;
let browser;
let page;
let phone;
const made = (name) => existsSync(join(claude.project, name));
const run = (...commands) => claude.run(claude.model.script(...commands.map((each) => claude.shell(each))));

beforeAll(async () => {
  [browser] = await Promise.all([launchBrowser(), bridge.serve()]);
  [claude, phone] = await Promise.all([connectedAgent("claude", bridge.home), bridge.device()]);
  execFileSync("git", ["init", "-q", claude.project]);
  page = await pairPage(await newPage(browser, { locale: "en-US" }), bridge);
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(async () => {
  await Promise.all([browser?.close(), claude?.close()]);
  await bridge.close();
});

test("a high-risk call says so, suggests no rule, and runs only after a second step", async () => {
  const doomed = target(claude);
  const turn = claude.run(claude.model.script(doomed.call));
  await sees(page, ".card .risk", "High risk");
  expect(await page.locator(".suggestion").count()).toBe(0);
  await inspect(page, "high-risk");
  await page.locator(".allow[aria-disabled=false]").tap();
  await page.locator(".allow-risk[aria-disabled=false]").waitFor();
  await inspect(page, "high-risk-confirm");
  await button(page, "Back").tap();
  expect([phone.asks[0].state, doomed.exists()]).toEqual(["waiting", true]);
  await page.locator(".allow[aria-disabled=false]").tap();
  await button(page, "Allow despite the risk").tap();
  await turn;
  expect(doomed.exists()).toBe(false);
});

test("a suggested rule first shows the denial that it would have overruled, and then answers the next call", async () => {
  const turn = run("touch denied", "touch first", "touch second");
  await cardFor(page, "touch denied");
  await page.locator(".deny").tap();
  await cardFor(page, "touch first");
  await sees(page, ".card .risk", "Low risk");
  await inspect(page, "suggestion");
  await page.locator(".more[aria-disabled=false]").press("Enter");
  await expect
    .poll(() => page.locator(".choice").allInnerTexts())
    .toEqual([expect.stringMatching(/^This call, for 1 hour/), expect.stringMatching(/^This session/)]);
  await button(page, "Back").tap();
  await page.locator(".suggestion[aria-disabled=false]").tap();
  await sees(page, ".proposal .problem", /You denied 1 of those.*denied/);
  await inspect(page, "save-rule");
  await button(page, "Save the rule and allow").tap();
  await turn;
  expect(["denied", "first", "second"].map(made)).toEqual([false, true, true]);
});

test("one screen shows a rule's uses and what ran unasked, and pauses, narrows and removes it", async () => {
  async function denyAndReturn(name, why) {
    const turn = run(`touch ${name}`);
    await tab(page, "Asks");
    await cardFor(page, `touch ${name}`);
    if (why) await sees(page, ".why", why);
    await page.locator(".deny").tap();
    await turn;
    expect(made(name)).toBe(false);
    await tab(page, "Rules");
  }
  await tab(page, "Rules");
  await sees(page, ".rule", /touch.*used 1×/);
  await sees(page, ".entries", "second");
  await inspect(page, "rules");
  await button(page, "Pause").tap();
  await sees(page, ".pause", "Paused");
  await inspect(page, "rules-paused");
  await denyAndReturn("paused", "paused");
  await button(page, "Resume").tap();
  await sees(page, ".pause", "in force");
  await button(page, "Narrow").tap();
  await page.getByLabel("Only for this agent").fill("codex");
  await inspect(page, "rule-narrow");
  await button(page, "Preview").tap();
  await button(page, "Save the rule").tap();
  await sees(page, ".rule strong", "codex");
  await denyAndReturn("narrowed", "another agent");
  await button(page, "Remove").tap();
  await page.locator(".rule").waitFor({ state: "detached" });
});

test("the starter set warns before it is on, and a typed rule is refused with its cause or saved", async () => {
  await button(page, "Read it").tap();
  await sees(page, ".proposal", /run any code/);
  await inspect(page, "starter");
  await button(page, "Turn it on").tap();
  await button(page, "Add a rule").tap();
  await page.getByLabel("Action").selectOption("deny");
  await page.getByLabel("Which").fill("mkdir a && mkdir b");
  await page.getByLabel("What the agent is told").fill("Keep it <b>flat</b>.");
  await inspect(page, "rule-form");
  await button(page, "Preview").tap();
  await sees(page, ".problem", "one command");
  await button(page, "Back").tap();
  await page.getByLabel("Which").fill("mkdir");
  await button(page, "Preview").tap();
  await button(page, "Save the rule").tap();
  await sees(page, ".rule.deny", "Keep it <b>flat</b>.");
  await run("mkdir nested", "echo hello > greeting");
  expect([made("nested"), readFileSync(join(claude.project, "greeting"), "utf8")]).toEqual([
    false,
    "hello\n",
  ]);
});

test("neither Answer all nor the pal can allow a high-risk call, and the queue marks it", async () => {
  const source = sourceOf(bridge);
  await raise(source, phone, "git push -f", { session: "s" });
  await raise(source, phone, "make deploy-docs", { session: "s" });
  await page.evaluate(() => (location.hash = "#queue"));
  await sees(page, ".risk", "High risk");
  await inspect(page, "queue-risk");
  await page.getByRole("link", { name: /Answer all/ }).tap();
  await sees(page, ".dock", "only on its own card");
  expect(await page.locator(".dock .allow").count()).toBe(0);
  await inspect(page, "together-risk");
  await page.setViewportSize({ width: 1280, height: 800 });
  await button(page, /Park|Fold/).click();
  await sees(page, ".cuff .risk", "High risk");
  expect(await page.locator(".cuff .allow").count()).toBe(0);
});
