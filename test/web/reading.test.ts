// How edits, plans and questions read in Chromium, with the real Claude Code asking.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { connectedAgent } from "../agents/support.js";
import { agentPath, type ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser, PHONE } from "../support/browser.js";
import { Terminal } from "../support/pty.js";
import { raise, sourceOf } from "../support/sources.js";
import { button, cardFor, faults, inspect, newPage, pairPage, sees } from "./receiver.js";

const bridge = new TestBridge();
let claude: ScratchAgent;
let browser;
let page;
let phone;
const texts = (selector) => page.locator(selector).allTextContents();
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.test", ...args], {
    cwd: claude.project,
  });

beforeAll(async () => {
  [browser] = await Promise.all([launchBrowser(), bridge.serve()]);
  [claude, phone] = await Promise.all([connectedAgent("claude", bridge.home), bridge.device()]);
  git("init", "-q", "-b", "checkout-totals");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  page = await pairPage(await newPage(browser, { locale: "en-US" }), bridge);
});
afterEach(async () => {
  for (const ask of await phone.call("asks.list", {}))
    await phone.decide(ask, { choice: "deny" }).catch(() => {});
  expect(faults.splice(0)).toEqual([]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), claude?.close()]);
  await bridge.close();
});

test("a 60-line edit of a CRLF file is shown once, as a diff that a phone reads in a few pages", async () => {
  const file_path = join(claude.project, "cart.ts");
  const block = (name) =>
    Array.from({ length: 15 }, (_, n) => [
      `\tif (items.length > ${n}) {`,
      `\t\t${name} += price(items[${n}]);`,
      `\t\tlog(${name});`,
      "\t}",
    ])
      .flat()
      .join("\n");
  const file = (name) => `${"// Prices.\n".repeat(40)}${block(name)}\n`.replaceAll("\n", "\r\n");
  writeFileSync(file_path, file("sum"));
  const edit = { file_path, old_string: block("sum"), new_string: block("total") };
  const turn = claude.run(claude.model.script(["Read", { file_path }], ["Edit", edit]));
  await cardFor(page, "cart.ts");

  expect(
    (await page.locator(".card").innerText()).match(/total \+= price\(items\[7\]\)|\\u\{/g),
  ).toHaveLength(1);
  expect(await page.locator(".warnings").count()).toBe(0);
  await sees(page, ".diff-bar", /\+30 −30CRLF/);
  expect(await texts(".fold")).toEqual(["38 unchanged lines"]);
  expect((await texts(".diff-line")).slice(2, 5)).toEqual([
    "41\tif (items.length > 0) {",
    "42−\t\tsum += price(items[0]);",
    "43−\t\tlog(sum);",
  ]);
  expect([await texts("del"), await texts("ins")]).toEqual([Array(30).fill("sum"), Array(30).fill("total")]);
  await inspect(page, "diff");

  await page.setViewportSize({ width: 844, height: 390 });
  expect((await page.locator(".sheet").boundingBox()).height).toBeGreaterThan(280);
  await page.setViewportSize(PHONE.viewport);
  await page.locator(".sheet").evaluate((sheet) => sheet.scrollTo(0, 0));
  expect(await button(page, "Allow 許可").isDisabled()).toBe(true);
  const pages = await page
    .locator(".sheet")
    .evaluate((sheet) => sheet.querySelector(".end").offsetTop / sheet.clientHeight);
  expect(pages).toBeLessThan(4);

  await button(page, "Signed text").tap();
  expect(await page.locator(".signed pre").textContent()).toBe(phone.asks[0].shown);
  await page.locator(".end").scrollIntoViewIfNeeded();
  await inspect(page, "signed");
  await button(page, "Allow 許可").tap();
  await turn;
  expect(readFileSync(file_path, "utf8")).toBe(file("total"));
});

test("a table of many tabs, in one file or in several, takes few elements and still marks what is hidden", async () => {
  const table = (lines) => `${"1\t".repeat(19)}1\n`.repeat(lines);
  for (const [count, lines] of [
    [1, 1500],
    [6, 250],
  ] as const) {
    const files = Array.from({ length: count }, (_, n) => ({
      path: `/app/${count}-${n}.tsv`,
      before: null,
      after: `a\u200bb\n${table(lines)}`,
    }));
    const { ask } = await raise(sourceOf(bridge), phone, {
      tool: "patch",
      arguments: { mode: "a\tb" },
      files,
    });
    await cardFor(page, `${count}-0.tsv`);
    expect(await texts(".diff mark")).toEqual(Array(count).fill("\\u{200b}"));
    expect(await page.locator(".diff .blank-sign").count()).toBeLessThan(10_000);
    expect(await page.locator(".diff-line").count()).toBe(1500 + count);
    expect(await page.locator(".diff-line code").last().textContent()).toBe(`${"1\\u{9}".repeat(19)}1`);
    expect(await texts(".call mark")).toEqual(["\\u{9}"]);
    await phone.decide(ask, { choice: "deny" });
  }
});

test("a diff marks what is hidden, shows an argument that hides more, and wraps or scrolls", async () => {
  const long = `const label = "${"a long line ".repeat(8)}";`;
  const files = [
    {
      path: "/app/a.js",
      before: "let user = 1;\nend\r\n\n",
      after: `let us\u200ber = 1; \nend\n${long}\n\n`,
    },
    { path: "/app/new.txt", before: null, after: "@@ -1,1 +1,1 @@\nlast" },
    { path: "/app/old.txt", before: "gone\n", after: null },
  ];
  const given = { content: "repeated", old_string: "only \u202e here", mode: "replace" };
  await raise(sourceOf(bridge), phone, { tool: "patch", arguments: given, files });
  await cardFor(page, "new.txt");
  expect(await texts(".diff mark")).toEqual(["\\u{200b}"]);
  expect(await texts(".call mark")).toEqual(["\\u{202e}"]);
  expect(await texts(".argument dt")).toEqual(["old_string", "mode"]);
  expect(await page.locator(".diff .space, .diff del .return").count()).toBe(2);
  expect((await texts(".diff-line")).slice(-4)).toEqual([
    "4",
    "1+@@ -1,1 +1,1 @@",
    "2+lastno newline at the end",
    "1−gone",
  ]);
  expect(await texts(".diff-bar .hint")).toEqual(["", "New file", "Deleted"]);
  await inspect(page, "diff-hidden");

  await button(page, "Wrap").first().tap();
  await page.reload();
  await sees(page, ".diff-bar", "Lines run past the edge");
  await inspect(page, "diff-scrolled");
  await button(page, "Wrap").first().tap();
  await page.getByText("Lines run past the edge").waitFor({ state: "detached" });
});

test("a plan is Markdown that loses no word, fetches nothing and disguises no link", async () => {
  const token = "ghp_Zq8vN3kLm2Xw9RtYb7Hc4Jd6Fs1Ga5Pe0UiO";
  const text = [
    "## Move the **totals** ⚠️",
    "1. Read `a < b && c`\n7. Then\n   - [x] nest it",
    "```go\nfunc f() {\n\treturn\n}\n```",
    "| Step | Cost |\n|---|---|\n| one | low |",
    "| a |\n|---|\n| b | surplus cell |",
    '<img src="/pixel.png" onerror="alert(1)"> <!-- a comment --> &#x202e;',
    "![chart](https://images.test/c.png) [https://bank.test](https://bаnk.test/) [docs](https://docs.test/a)",
    "[run](javascript:alert(1)) [home](https://bank.test@other.test/)",
    "[unused]: https://definition.test",
    `Use ${token}(x) on mis\u202eleading`,
  ].join("\n\n");
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  const question = { text, options: ["Approve the plan", "Keep planning"], freeText: true };
  const { ask, outcome } = await raise(sourceOf(bridge), phone, { question });
  await sees(page, ".markdown .subhead", "Move the totals ⚠️");
  expect(await texts(".markdown :is(strong, code, th)")).toEqual(["totals", "a < b && c", "Step", "Cost"]);
  expect(await page.locator(".markdown ol > li").last().getAttribute("value")).toBe("7");
  const drawn = await page.locator(".markdown").textContent();
  for (const words of [
    "\treturn",
    "surplus cell",
    "<img src",
    "a comment",
    "&#x202e;",
    "[unused]",
    "other.test",
  ])
    expect(drawn).toContain(words);
  expect(await texts(".markdown mark")).toEqual([
    "\\u{430}",
    expect.stringMatching(/^\[secret:/),
    "\\u{202e}",
  ]);
  const links = await page
    .locator(".markdown a")
    .evaluateAll((all) => all.map((a) => [a.href, a.textContent]));
  expect(links).toEqual(
    ["https://images.test/c.png", "https://docs.test/a", "https://definition.test/"].map((url) => [url, url]),
  );
  expect(requests.filter((url) => url.includes(".png") && !/icon|badge/.test(url))).toEqual([]);
  await inspect(page, "plan");

  await button(page, "Plain text").tap();
  await sees(page, ".as-typed", "## Move the **totals**");
  await button(page, "Signed text").tap();
  expect(await page.locator(".signed pre").textContent()).toBe(ask.shown);
  await button(page, "Approve the plan").tap();
  expect((await outcome).option).toBe(0);
});

test("Claude gets every option that was picked, and a typed number as that number; both outlast a reload", async () => {
  const question = (text, labels) => ({
    question: text,
    header: "Pick",
    multiSelect: true,
    options: labels.map((label) => ({ label, description: `About ${label}` })),
  });
  const questions = [
    question("Which days?", ["Mon", "Tue", "Wed ☀️"]),
    question("How many?", ["None", "All"]),
  ];
  const prompt = claude.model.script(["AskUserQuestion", { questions }]);
  const terminal = new Terminal(agentPath("claude"), ["--permission-mode", "manual", prompt], {
    env: claude.env,
    cwd: claude.project,
  });
  onTestFinished(() => terminal.close());
  await cardFor(page, "Which days?");
  for (const day of ["Wed ☀️", "Tue", "Mon", "Tue"]) await page.getByRole("checkbox", { name: day }).tap();
  await page.reload();
  await cardFor(page, "Which days?");
  await inspect(page, "several");
  await button(page, "Send 2 picked").tap();
  await cardFor(page, "How many?");
  await page.getByLabel("Your answer").fill("2");
  await page.reload();
  await button(page, "Answer").tap();
  await terminal.shows("ALLDONE");
  expect(claude.model.results(prompt)[0]).toMatch(/Which days\?\W+Mon, Wed ☀️.*How many\?\W+2\b/s);
});
