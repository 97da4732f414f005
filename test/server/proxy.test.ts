// A bridge that the plugin starts from what `setup` recorded: behind a real nginx, with --lan beside it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../src/cli/demo/gateway.js";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { DESKTOP, launchBrowser } from "../support/browser.js";
import { testCertificate } from "../support/certificate.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { button, connected, faults, inspect, newPage, pairPage, sees } from "../web/receiver.js";
import { startNginx } from "./nginx.js";

const folder = scratchFolder();
let stack: Stack;
let browser: Browser;
let stopNginx: () => Promise<void>;
let page: Page;
let origin: string;
let lanOrigin: string;

beforeAll(async () => {
  const { file, trustFlag } = await testCertificate(folder, ["bridge.test"]);
  const [port, bridgePort, httpsPort] = [await freePort(), await freePort(), await freePort()];
  [origin, lanOrigin] = [`https://bridge.test:${port}`, `https://127.0.0.1:${httpsPort}`];
  stopNginx = await startNginx(folder, { port, bridgePort, certificate: file });
  browser = await launchBrowser([trustFlag]);
  stack = await Stack.start({ setup: { port: bridgePort, publicUrl: origin, lan: true, httpsPort } });
  page = await pairPage(await newPage(browser), stack.bridge);
});
afterEach(async () => {
  for (const ask of await stack.phone.call("asks.list", {}))
    await stack.phone.decide(ask, { choice: "deny" });
  expect(faults).toEqual([]);
});
afterAll(async () => {
  await browser?.close();
  await stack?.close();
  await stopNginx?.();
  removeFolder(folder);
});

test("a phone pairs and answers through nginx, whose log never sees the code", async () => {
  expect(new URL(page.url()).origin).toBe(origin);
  const { target, conversation } = await raise();
  await press(page, ".press.allow");
  await stack.finished(conversation);
  expect(target.exists()).toBe(false);
  const log = readFileSync(join(folder, "access.log"), "utf8");
  expect(log).toContain("/v1/pairing.redeem");
  expect(log).not.toContain("pair=");
});

test("no page can frame the receiver", async () => {
  const other = await (await browser.newContext()).newPage();
  const blocked = other.waitForEvent("requestfailed");
  await other.setContent(`<iframe src="${origin}/"></iframe>`);
  expect((await blocked).failure()?.errorText).toBe("net::ERR_BLOCKED_BY_RESPONSE");
});

test("past the warning of --lan a phone pairs and answers, and is told why it has no push or passkey", async () => {
  const phone = await newPage(browser);
  const { code } = await stack.bridge.host().call("pairing.offer", {});
  await expect(phone.goto(`${lanOrigin}/#pair=${code}`)).rejects.toThrow("ERR_CERT_AUTHORITY_INVALID");
  await phone.locator("#details-button").click();
  await phone.locator("#proceed-link").click();
  await connected(phone);
  const { target, conversation } = await raise();
  await press(phone, ".press.allow");
  await stack.finished(conversation);
  expect(target.exists()).toBe(false);

  await phone.goto(`${lanOrigin}/#devices`);
  await sees(phone, ".hint", "通知には、信頼された証明書");
  await sees(phone, ".hint", "このアドレスでは使えません");
  await phone.locator("#passkey-heading").scrollIntoViewIfNeeded();
  await inspect(phone, "lan");
  await phone.close();
});

describe("with a passkey", () => {
  let finger: Awaited<ReturnType<typeof authenticator>>;
  let laptop: Page;
  const passkeys = () => stack.phone.call("passkeys.list", {});
  const refused = { code: "passkey_required" };

  beforeAll(async () => {
    finger = await authenticator(page);
    laptop = await pairPage(await newPage(browser, DESKTOP), stack.bridge);
    await authenticator(laptop);
    await page.goto(`${origin}/#devices`);
    await button(page, "登録").click();
    await sees(page, "[role=status]", "すべての端末でオン");
    await button(page, /のパスキーを削除/).scrollIntoViewIfNeeded();
    await inspect(page, "passkey-on");
    await page.goto(`${origin}/#`);
  });

  test("a smart-denied ask runs only once the finger is recognised", async () => {
    const { target, conversation } = await raise("smartdeny");
    await finger.recognises(false);
    await allowDespiteRisk(page);
    await sees(page, ".dock [role=alert]", "パスキーを確認できませんでした");
    await inspect(page, "passkey-failed");
    expect([stack.phone.asks[0].state, target.exists()]).toEqual(["waiting", true]);
    await finger.recognises(true);
    await allowDespiteRisk(page);
    await stack.finished(conversation);
    expect(target.exists()).toBe(false);
  });

  test("the command line and the SDK are refused, singly or all at once, yet can deny and allow once", async () => {
    await stack.bridge.login();
    const grave = await raise("smartdeny");
    const plain = await raise();
    const { code, stderr } = await stack.bridge.cli("allow", plain.ask.id, "--scope", "always", "--yes");
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining(`needs a passkey. Do it in the receiver at ${origin}`),
    ]);
    await expect(stack.phone.decide(grave.ask, { choice: "once" })).rejects.toMatchObject(refused);
    await expect(stack.phone.decide(grave.ask, { choice: "retry" })).rejects.toMatchObject(refused);
    await expect(stack.phone.decideAll([grave.ask], { choice: "once" })).rejects.toMatchObject(refused);
    await expect(stack.phone.decideAll([plain.ask], { choice: "always" })).rejects.toMatchObject(refused);
    await stack.phone.decide(grave.ask, { choice: "deny" });
    await stack.phone.decide(plain.ask, { choice: "once" });
    await Promise.all([stack.finished(grave.conversation), stack.finished(plain.conversation)]);
    expect([grave.target.exists(), plain.target.exists()]).toEqual([true, false]);
  });

  test("a device that does not hold it can neither remove it nor add its own", async () => {
    const before = await passkeys();
    await expect(stack.phone.call("passkeys.remove", { id: before[0].id })).rejects.toMatchObject(refused);
    await expect(stack.phone.call("passkeys.reset", {})).rejects.toMatchObject({ code: "forbidden" });
    await laptop.goto(`${origin}/#devices`);
    await button(laptop, "追加").click();
    await sees(laptop, "[role=alert]", "パスキーを確認できませんでした");
    expect(await passkeys()).toEqual(before);
  });

  test("ずっと asks for the finger, and Hermes then holds the grant", async () => {
    const { target, conversation, ask } = await raise();
    const before = await finger.uses();
    await page.locator("button.more[aria-disabled=false]").press("Enter");
    await press(page, '.press.choice:has-text("ずっと")');
    await press(page, ".press.allow-always");
    await stack.finished(conversation);
    expect([target.exists(), (await stack.closed(ask)).choice]).toEqual([false, "always"]);
    expect(await finger.uses()).toBe(before + 1);
    expect(await stack.phone.call("grants.list", {})).toMatchObject({ grants: [{ scope: "always" }] });
  });

  test("its holder can remove it", async () => {
    await page.goto(`${origin}/#devices`);
    await button(page, /のパスキーを削除/).click();
    await button(page, "登録").waitFor();
    expect(await passkeys()).toEqual([]);
  });
});

async function raise(name = "t") {
  const target = stack.target(name);
  const conversation = await stack.begin("chat", shell(target.command));
  return { target, conversation, ask: await stack.ask(conversation) };
}

function press(on: Page, selector: string) {
  return on.locator(`${selector}[aria-disabled=false]`).click();
}

/** A smart-denied call is high risk, so it takes a second step. */
async function allowDespiteRisk(on: Page) {
  await press(on, ".press.allow");
  await press(on, ".press.allow-risk");
}

/** Gives this page a fingerprint reader. */
async function authenticator(on: Page) {
  const tools = await on.context().newCDPSession(on);
  await tools.send("WebAuthn.enable");
  const { authenticatorId } = await tools.send("WebAuthn.addVirtualAuthenticator", {
    options: {
      protocol: "ctap2",
      transport: "internal",
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
    },
  });
  return {
    recognises: (isUserVerified) =>
      tools.send("WebAuthn.setUserVerified", { authenticatorId, isUserVerified }),
    uses: async () =>
      (await tools.send("WebAuthn.getCredentials", { authenticatorId })).credentials[0].signCount,
  };
}
