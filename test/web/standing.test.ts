// The card, the queue and the pal show how each ask stands: no other's outcome, and no button that cannot work.
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser } from "../support/browser.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { until } from "../support/scratch.js";
import { raise, sourceOf } from "../support/sources.js";
import { button, cardFor, connected, faults, inspect, newPage, pairPage, sees, tab } from "./receiver.js";

const bridge = new TestBridge();
let browser;
let page;
let phone;
/** Sees each message that the page sends, and may hold it back or change it. */
let tamper: (message: string) => string | Promise<string>;
let isReachable = true;
let hangUp: () => Promise<void>;

beforeAll(async () => {
  [browser] = await Promise.all([launchBrowser(), bridge.serve()]);
  phone = await bridge.device();
  page = await newPage(browser, { locale: "en-US" });
  tamper = (message) => message;
  await page.routeWebSocket(/socket/, (socket) => {
    if (!isReachable) return socket.close();
    const server = socket.connectToServer();
    hangUp = () => socket.close();
    socket.onMessage(async (message) => server.send(await tamper(message)));
  });
  await pairPage(page, bridge);
});
afterEach(async () => {
  tamper = (message) => message;
  await page.evaluate(() => (location.hash = ""));
  expect(faults.splice(0)).toEqual([]);
});
afterAll(async () => {
  await browser?.close();
  await bridge.close();
});

const allow = () => button(page, "Allow 許可");
const deny = () => button(page, "Deny やめて");
const closed = ({ id }) =>
  until(async () => (await phone.call("asks.get", { id })).settledAt, `${id} to close`);

test("an ask that closes while the connection is down leaves its own outcome, not the one before", async () => {
  const [source, gaveUp] = [sourceOf(bridge), new AbortController()];
  await raise(source, phone, "make first");
  const { ask } = await raise(source, phone, "make second", { signal: gaveUp.signal });
  await allow().tap();
  await cardFor(page, "make second");
  isReachable = false;
  await hangUp();
  await sees(page, ".dock", "The buttons are off until the bridge answers");
  gaveUp.abort();
  await closed(ask);
  isReachable = true;
  await connected(page);
  await sees(page, ".receipt", /^Cancelled.*second/);
  expect(await page.getByText("Allowed").count()).toBe(0);
});

test("the queue gives each ask's agent and time left; Answer all says which one its press missed", async () => {
  const [source, gaveUp] = [sourceOf(bridge, { agent: "deployer" }), new AbortController()];
  const task = { session: "release", conversation: "release", waitMs: 8 * 3_600_000 };
  const kept = await raise(source, phone, "make kept", task);
  const lost = await raise(source, phone, "make lost", { ...task, signal: gaveUp.signal });
  await page.getByRole("link", { name: "1 more" }).tap();
  await sees(page, ".entry", /[78]h \d\dm left.*make kept.*deployer/);
  await inspect(page, "queue-rows");
  await page.getByRole("link", { name: /Answer all/ }).tap();
  tamper = async (message) => {
    if (!message.includes("asks.decideAll")) return message;
    gaveUp.abort();
    await closed(lost.ask);
    return message;
  };
  await page.locator(".end").scrollIntoViewIfNeeded();
  await button(page, "Allow all").tap();
  await sees(page, ".dock", "did not count for 1 of the 2");
  await sees(page, ".fates li", /^Allowed.*make kept/);
  await sees(page, ".fates li", /^Cancelled.*make lost.*withdrawn before your answer/);
  await inspect(page, "together-partly");
  expect([(await kept.outcome).state, (await lost.outcome).state]).toEqual(["allowed", "cancelled"]);
});

test("a note outlasts another screen and a reload, turns every way of allowing off, and reaches the agent", async () => {
  const place = { home: "/home/u", folder: "/srv/app", repo: "/srv/app", links: {} };
  const call = { tool: "Bash", arguments: { command: "npm test" }, folder: "/srv/app", place };
  const { outcome } = await raise(sourceOf(bridge), phone, call, { session: "s" });
  await cardFor(page, "npm test");
  await page.locator(".suggestion[aria-disabled=false]").waitFor();
  await button(page, "Deny with a note").tap();
  await page.keyboard.insertText("Run only the unit tests.");
  await tab(page, "Log");
  await page.reload();
  await tab(page, "Asks");
  await cardFor(page, "npm test");
  for (const way of [".allow", ".more", ".suggestion"]) await page.locator(way).press("Enter");
  expect([await page.getByRole("dialog").count(), phone.asks[0].state]).toEqual([0, "waiting"]);
  await inspect(page, "note-kept");
  await deny().tap();
  expect(await outcome).toMatchObject({ state: "denied", text: "Run only the unit tests." });
  await expect.poll(() => page.evaluate(() => JSON.stringify(localStorage))).not.toContain("unit tests");
});

test("a decision that has not left says only Sending, and one that is not valid is refused in plain words", async () => {
  const { outcome } = await raise(sourceOf(bridge), phone, "make slowly");
  let release = () => {};
  tamper = async (message) => {
    if (!message.includes("asks.decide")) return message;
    await new Promise<void>((resolve) => (release = resolve));
    return message.replace('"signature":', '"signatur":');
  };
  await allow().tap();
  await sees(page, ".dock [role=status]", "Sending…");
  await expect
    .poll(() => {
      release();
      return page.locator(".dock .problem").allInnerTexts();
    })
    .toEqual(["The bridge did not accept what was entered."]);
  tamper = (message) => message;
  await deny().tap();
  expect((await outcome).state).toBe("denied");
});

test("the pal signals an ask with its time left, and says why it has no buttons", async () => {
  const source = sourceOf(bridge);
  await button(page, "Park").tap();
  expect(await page.locator(".waves").count()).toBe(0);
  const files = [{ path: "/a.txt", before: "a\n", after: "b\n" }];
  const reasons = {
    "too long": `make ${"target ".repeat(30)}`,
    "High risk is allowed only": "git push -f",
    "An edit is read": { tool: "Write", arguments: { file_path: "/a.txt", content: "b\n" }, files },
    "A question is answered": { question: { text: "Which?", options: ["a"], freeText: false } },
    "something to tell you": "echo $(date)",
  };
  for (const [reason, what] of Object.entries(reasons)) {
    const { ask } = await raise(source, phone, what);
    await sees(page, ".why-not", reason);
    await sees(page, ".cuff .timer", /\dm \d\ds left/);
    expect([await page.locator(".waves").count(), await page.locator(".allow").count()]).toEqual([1, 0]);
    if (reason.startsWith("High")) await inspect(page, "pal-why");
    await phone.decide(ask, { choice: "deny" });
  }
  await page.locator(".perch").tap();
});

test("while its gateway is away an ask's buttons are off, but not those of Hermes's terminal", async () => {
  const report = reportFrame("rm -rf build", { at: Date.now() / 1000 - 3 * 3600 });
  const gateway = await FakePlugin.link(bridge, { replay: [report] });
  await cardFor(page, "rm -rf build");
  await sees(page, ".dial", /Held · 3h 00m \(since .*\d\d:\d\d\)/);
  gateway.socket.close();
  await sees(page, ".dock", "the Hermes gateway that asked is not connected");
  expect([await allow().isDisabled(), await deny().isDisabled()]).toEqual([true, true]);
  await inspect(page, "gateway-away");

  const typed = reportFrame("rm -rf dist", {
    origin: { platform: "cli", kind: "cli" },
    subject: { answerable: true },
  });
  const terminal = await FakePlugin.link(bridge, {
    replay: [typed],
    boot: "2",
    instance: "cli",
    processOf: "home",
  });
  await page.getByRole("link", { name: "1 more" }).tap();
  await page.locator(".entry", { hasText: "dist" }).tap();
  await allow().tap();
  await terminal.confirm(typed.key);

  const back = await FakePlugin.link(bridge, { replay: [report] });
  await cardFor(page, "rm -rf build");
  await deny().tap();
  await back.confirm(report.key);
  await sees(page, ".receipt", "Denied");
});

test("an expired ask that cannot be retried says why", async () => {
  const { ask, outcome } = await raise(sourceOf(bridge), phone, "make late", { waitMs: 1 });
  await outcome;
  await page.evaluate((id) => (location.hash = `#ask=${id}`), ask.id);
  await sees(page, ".dock", "only Hermes can be asked to repeat a call");
  await inspect(page, "no-retry");
});

test("a call that a rule answers never takes the screen, nor the place of the last outcome", async () => {
  await phone.changeRules({ op: "add", rules: [{ action: "deny", command: "make forbidden" }] });
  await raise(sourceOf(bridge), phone, "make mine");
  await cardFor(page, "make mine");
  const report = reportFrame("make forbidden");
  const gateway = await FakePlugin.link(bridge, { replay: [report] });
  await gateway.next("decide", report.key);
  await deny().tap();
  await sees(page, ".receipt", "make mine");
  expect(await page.locator("h1").allInnerTexts()).toEqual(["Nothing is waiting"]);
  expect(phone.asks).toMatchObject([{ state: "relaying" }]);
});
