// What needs a bridge but no Hermes: pairing, the connection, and the asks of other agents.

import { gzipSync } from "node:zlib";
import { encode } from "uqr";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { deviceKeyOf, generateKeyPair, limits, pair, ShoninSource } from "../../src/client/index.js";
import { TestBridge } from "../support/bridge.js";
import { launchBrowser } from "../support/browser.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { until } from "../support/scratch.js";
import { raise } from "../support/sources.js";
import { button, cardFor, connected, faults, inspect, newPage, pairPage, sees, tab } from "./receiver.js";

const bridge = new TestBridge();
let source: ShoninSource;
let browser;
let page;
beforeAll(async () => {
  [browser] = await Promise.all([launchBrowser(), bridge.serve()]);
  source = new ShoninSource({ url: bridge.url, token: bridge.token("source") });
  page = await pairPage(await newPage(browser, { viewport: { width: 320, height: 640 } }), bridge);
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(async () => {
  await Promise.all([browser?.close(), source?.close()]);
  await bridge.close();
});

const offer = () => bridge.host().call("pairing.offer", {});
const deviceCount = async () => (await bridge.host().call("devices.list", {})).length;
const ask = (command, more = {}) => source.ask({ call: { tool: "Bash", arguments: { command } }, ...more });

test("a card needs at most 60 kB of gzipped script, nothing from elsewhere, and no motion", async () => {
  const fresh = await newPage(browser, { locale: "en-GB", serviceWorkers: "block" });
  const responses: any[] = [];
  fresh.on("response", (response) => responses.push(response));
  const outcome = ask("make clean", { canHandBack: true, session: "s" });
  await pairPage(fresh, bridge);
  await cardFor(fresh, "Awaiting approval");
  const scripts = responses.filter((response) => response.url().endsWith(".js"));
  const sizes = await Promise.all(scripts.map(async (script) => gzipSync(await script.body()).length));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(60_000);
  expect(scripts[0].headers()["content-encoding"]).toBe("gzip");
  expect(responses.map((response) => response.url()).filter((url) => !url.startsWith(bridge.url))).toEqual(
    [],
  );
  const motion = () => fresh.locator(".sheet").evaluate((sheet) => getComputedStyle(sheet).animationName);
  expect(await motion()).toBe("none");
  await inspect(fresh, "hand-back");
  await fresh.emulateMedia({ reducedMotion: "no-preference" });
  expect(await motion()).toBe("arrive");

  await button(fresh, "日本語").tap();
  await sees(fresh, "h1", "承認待ち");
  await fresh.reload();
  await button(fresh, "エージェント側で答える").tap();
  expect((await outcome).state).toBe("handed_back");
  await fresh.context().close();
});

test("answering all decides the asks in view, and not one that came later", async () => {
  const task = { session: "release", conversation: "release" };
  const listed = [ask("rm one", task), ask("rm two", task)];
  await page.getByRole("link", { name: "ほか1件" }).tap();
  await inspect(page, "queue");
  await page.getByRole("link", { name: "2件まとめて" }).tap();
  await sees(page, ".call", "rm two");
  const later = ask("rm three", task);
  await sees(page, ".count", "3");
  await inspect(page, "together");
  await page.locator(".end").scrollIntoViewIfNeeded();
  await button(page, "すべて許可").tap();
  await cardFor(page, "rm three");
  await sees(page, ".receipt", "送達のみ");
  await button(page, "やめて").tap();
  expect((await Promise.all([...listed, later])).map(({ state }) => state)).toEqual([
    "allowed",
    "allowed",
    "denied",
  ]);
});

test("a burst of asks is one card and a short list, and the oldest can be answered", async () => {
  const gaveUp = new AbortController();
  const outcomes = Array.from({ length: 150 }, (_, index) =>
    ask(`rm file${index}`, { signal: AbortSignal.any([gaveUp.signal]) }),
  );
  await page.getByRole("link", { name: "ほか149件" }).tap();
  await sees(page, ".hint", "このあとに50件");
  expect(await page.locator(".entry").count()).toBe(100);
  await page.locator(".entry").first().tap();
  await button(page, "許可").tap();
  expect((await outcomes[0]).state).toBe("allowed");
  await sees(page, ".call", "rm file1");
  await inspect(page, "burst");
  gaveUp.abort();
  await sees(page, "h1", "承認待ちはありません");
});

test("a deny-only ask says why, and has no 許可", async () => {
  const outcome = ask(`echo ${"x".repeat(limits.callBytes)}`);
  await cardFor(page, "2 MiB を超えるため、全体を表示できません");
  expect(await page.locator(".allow").count()).toBe(0);
  expect(await page.locator(".warnings li").count()).toBe(1);
  await inspect(page, "deny-only");
  await button(page, "やめて").tap();
  expect((await outcome).state).toBe("denied");
});

test("a typed code pairs; a device renames, offers a code, and revokes another at once", async () => {
  await tab(page, "端末");
  await button(page, "コードを作る").tap();
  const replaced = await page.locator(".code").innerText();
  await page.reload();
  await sees(page, ".code", replaced);
  await offer();
  await button(page, "コードを作る").tap();
  const code = await page.locator(".code").innerText();
  await inspect(page, "devices");

  const other = await newPage(browser);
  await other.goto(bridge.url);
  await other.getByLabel("ペアリングコード").fill(replaced);
  await button(other, "ペアリング").tap();
  await sees(other, ".problem", "コードが違うか");
  await inspect(other, "pairing");
  await other.getByLabel("ペアリングコード").fill(code.toLowerCase().replace("-", " "));
  await button(other, "ペアリング").tap();
  await connected(other);
  await sees(page, ".banner", "新しい端末");
  expect(await page.locator(".code").count()).toBe(0);

  await expect.poll(() => page.locator(".device").count()).toBe(await deviceCount());
  const row = page.locator(".device").last();
  await row.getByText("名前を変更").tap();
  await row.getByLabel("名前").fill("<i>台所</i>");
  await inspect(page, "renaming");
  await button(page, "保存").tap();
  await sees(page, ".device", "<i>台所</i>");
  for (const [typed, shown] of [
    ["台所\u3000iPad 👩‍🍳", "台所\u3000iPad 👩‍🍳"],
    ["a\u202eb", "a\\u{202e}b"],
  ]) {
    await row.getByText("名前を変更").tap();
    await row.getByLabel("名前").fill(typed);
    await button(page, "保存").tap();
    await expect.poll(() => row.locator("bdi").textContent()).toBe(shown);
    await row.getByText("名前を変更").tap();
    expect(await row.getByLabel("名前").inputValue()).toBe(typed);
    await button(page, "戻る").tap();
  }
  await other.goto("about:blank");
  await row.getByText("接続中").waitFor({ state: "detached" });
  await other.goto(bridge.url);
  await row.getByText("接続中").waitFor();
  await row.getByText("解除").tap();
  await inspect(page, "revoking");
  await button(page, "解除する").tap();
  await sees(other, ".problem", "この端末は解除された");
  // Its key is still in storage, and proves nothing.
  await other.reload();
  await sees(other, ".problem", "この端末は解除された");
  await pairPage(other, bridge);
  await other.context().close();
  await button(page, "閉じる").tap();
  await tab(page, "承認待ち");
});

test("revoking a lost phone lists the token that it issued, and one more tap revokes that", async () => {
  const lost = await bridge.device("lost phone");
  const { credential } = await lost.call("credentials.issue", { role: "source", name: "left behind" });
  await tab(page, "端末");
  await page.locator(".device", { hasText: "lost phone" }).getByText("解除").tap();
  await button(page, "解除する").tap();
  await sees(page, ".row", "トークン left behind");
  await inspect(page, "left-behind");
  await button(page, "取り消す").tap();
  await button(page, "取り消し済み").waitFor();
  expect(await bridge.host().call("credentials.list", {})).not.toContainEqual(
    expect.objectContaining({ id: credential.id }),
  );
  await tab(page, "承認待ち");
});

test("a card says that a file was not read, counts none of its lines, and says where the call runs", async () => {
  const files = [{ path: "/data.csv", before: "(not read: 2880000 bytes)\n", after: "id,name\n" }];
  const call = { tool: "Write", arguments: { file_path: "/data.csv", content: "id,name\n" }, files };
  const outcome = source.ask({ call: { ...call, sandbox: "outside" } });
  await cardFor(page, "2.9 MB");
  await sees(page, ".tally", "+1 −?");
  await sees(page, ".warnings", "サンドボックスの外で実行します");
  await inspect(page, "file-not-read");
  await button(page, "やめて").tap();
  expect((await outcome).state).toBe("denied");
});

test("a reload midway through pairing keeps its place, with a key that cannot be exported", async () => {
  const before = await deviceCount();
  const other = await newPage(browser, { serviceWorkers: "block" });
  await other.route("**/pairing.redeem", async (route) => {
    await route.fetch();
    await route.fulfill({ status: 502, body: "Bad Gateway" });
  });
  await other.goto((await offer()).url);
  await sees(other, ".problem", "ブリッジが応答しません");
  expect(other.url()).not.toContain("pair=");
  await other.unrouteAll({ behavior: "wait" });
  await other.reload();
  await connected(other);
  const extractable = await other.evaluate(async () => {
    const result = (request) =>
      new Promise<any>((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const store = (await result(indexedDB.open("shonin"))).transaction("kept").objectStore("kept");
    return (await result(store.get("identity"))).keys.privateKey.extractable;
  });
  expect(extractable).toBe(false);

  await other.goto((await offer()).url);
  await other.waitForURL(`${bridge.url}/`);
  await other.reload();
  await connected(other);
  expect(await deviceCount()).toBe(before + 1);
  await other.context().close();
});

test("tabs that open one link together, or that wait for a code meanwhile, become one device", async () => {
  const before = await deviceCount();
  const waiting = await newPage(browser);
  await waiting.goto(bridge.url);
  await waiting.getByLabel("ペアリングコード").waitFor();
  const tabs = [await waiting.context().newPage(), await waiting.context().newPage()];
  const { url } = await offer();
  await Promise.all(tabs.map((each) => each.goto(url)));
  await Promise.all([waiting, ...tabs].map(connected));
  expect(await deviceCount()).toBe(before + 1);
  await waiting.context().close();
});

test("a code that was spent while the page was closed is not shown again", async () => {
  await tab(page, "端末");
  await button(page, "コードを作る").tap();
  const code = await page.locator(".code").innerText();
  await page.goto("about:blank");
  await pair(bridge.url, code, "meanwhile", await deviceKeyOf(await generateKeyPair()));
  await page.goto(`${bridge.url}/#devices`);
  await expect.poll(() => page.evaluate(() => sessionStorage.getItem("shonin.offer"))).toBe("null");
  expect(await page.locator(".code").count()).toBe(0);
  await tab(page, "承認待ち");
});

test("a browser that was paired at 127.0.0.1 is led to localhost, where a passkey can be added", async () => {
  const other = await pairPage(await newPage(browser), bridge);
  const tools = await other.context().newCDPSession(other);
  await tools.send("WebAuthn.enable");
  await tools.send("WebAuthn.addVirtualAuthenticator", {
    options: { protocol: "ctap2", transport: "internal", hasUserVerification: true, isUserVerified: true },
  });
  await tab(other, "端末");
  await button(other, "localhost で続ける").tap();
  await button(other, "登録").tap();
  await sees(other, ".row", "すべての端末でオン");
  expect(await bridge.host().call("passkeys.reset", {})).toEqual({ removed: 1 });
  await other.context().close();
  await button(page, "閉じる").tap();
});

test("grants name their command and folder, and a double tap takes back only one grant or rule", async () => {
  const device = await bridge.device("granter");
  await button(page, "閉じる").tap();
  for (const command of ["make one", "make two"]) {
    const call = { tool: "Bash", arguments: { command }, folder: "/srv/shop" };
    const { ask, outcome } = await raise(source, device, call, { session: "s" });
    await device.decide(ask, { choice: "once", grant: { scope: "conversation" } });
    await outcome;
    await device.changeRules({ op: "add", rules: [{ action: "ask", command }] });
  }
  await tab(page, "ルール");
  await sees(page, ".grant", /「make two」はもうきかない\/srv\/shop/);
  await inspect(page, "grants-held");
  for (const [rows, count] of [
    [".grant:not(.rule)", async () => (await device.call("grants.list", {})).grants.length],
    [".rule", async () => (await device.call("rules.list", {})).rules.length],
  ] as const) {
    const key = page.locator(`${rows} .danger`).first();
    await key.tap();
    // The second tap falls at the worst moment: just as the next row has slid into place.
    await page.evaluate(async (rows) => {
      while (document.querySelectorAll(rows).length > 1) await new Promise(requestAnimationFrame);
      document.querySelector<HTMLElement>(`${rows} .danger`)?.click();
    }, rows);
    await page.locator(`${rows} .danger[aria-disabled=false]`).waitFor();
    expect(await count()).toBe(1);
  }
  device.close();
});

test("a search, the place in its rows and a half-written rule outlast another screen and a reload", async () => {
  await button(page, "ルールを追加").tap();
  await page.getByLabel("動作").selectOption("deny");
  await page.getByLabel("内容").fill("terraform apply");
  await tab(page, "受信記録");
  await page.getByRole("searchbox").fill("rm file");
  await expect.poll(() => page.locator(".entry", { hasText: "file" }).count()).toBe(30);
  await button(page, "もっと前を見る").tap();
  await expect.poll(() => page.locator(".entry").count()).toBe(60);
  const place = () => page.locator(".screen").evaluate((list) => list.scrollTop);
  const row = page.locator(".entry").nth(45);
  await row.scrollIntoViewIfNeeded();
  const before = await place();
  await row.tap();
  await page.locator(".card").waitFor();
  await page.goBack();
  await expect.poll(place).toBe(before);
  await page.reload();
  await expect.poll(place).toBe(before);
  expect(await page.getByRole("searchbox").inputValue()).toBe("rm file");
  await page.getByRole("searchbox").fill("");
  await tab(page, "ルール");
  expect([await page.getByLabel("動作").inputValue(), await page.getByLabel("内容").inputValue()]).toEqual([
    "deny",
    "terraform apply",
  ]);
  await button(page, "やめる").tap();
  await tab(page, "承認待ち");
});

test("an iPhone is offered installation before the code is spent; a newer link replaces it, an old one is dropped", async () => {
  const before = await deviceCount();
  const iphone = await newPage(browser, {
    userAgent: "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Safari/604.1",
  });
  await iphone.goto((await offer()).url);
  await sees(iphone, "h1", "ホーム画面");
  const { url, code } = await offer();
  await iphone.goto(url);
  await sees(iphone, ".code", code);
  await iphone.reload();
  await sees(iphone, ".code", code);
  await inspect(iphone, "install");
  await iphone.clock.setSystemTime(Date.now() + 11 * 60_000);
  await iphone.reload();
  await sees(iphone, ".problem", "期限切れ");
  expect(await deviceCount()).toBe(before);

  await iphone.goto(url);
  await button(iphone, "このブラウザでペアリングする").tap();
  await sees(iphone, "h1", "承認待ちはありません");
  expect((await bridge.host().call("devices.list", {})).at(-1)?.name).toBe("iPhone Safari");
  await iphone.context().close();
});

test("coming back to the app reads a fresh snapshot, though the old socket looks open", async () => {
  const sleeper = await page.context().newPage();
  let deafen = () => {};
  await sleeper.routeWebSocket(/socket/, (socket) => {
    const server = socket.connectToServer();
    deafen = () => server.onMessage(() => {});
  });
  await sleeper.goto(bridge.url);
  await connected(sleeper);
  deafen();
  const outcome = ask("rm missed");
  await sees(page, ".call", "rm missed");
  expect(await sleeper.locator(".card").count()).toBe(0);
  const stateOnReturn = await sleeper.evaluate(async () => {
    document.dispatchEvent(new Event("visibilitychange"));
    await Promise.resolve();
    return document.querySelector<HTMLElement>(".lamp")?.dataset.connection;
  });
  expect(stateOnReturn).toBe("reconnecting");
  await button(sleeper, "許可").tap();
  expect((await outcome).state).toBe("allowed");
  await sleeper.close();
});

test("an allow from the cuff that arrives too late says so", async () => {
  const slow = await page.context().newPage();
  const gaveUp = new AbortController();
  const outcome = ask("rm late", { signal: gaveUp.signal });
  await slow.routeWebSocket(/socket/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage(async (message) => {
      if (message.includes("asks.decide")) {
        gaveUp.abort();
        await sees(page, ".receipt", "ターンが停止されました");
      }
      server.send(message);
    });
  });
  await slow.goto(bridge.url);
  await button(slow, "たたむ").tap();
  await button(slow, "許可").tap();
  await sees(slow, ".cuff", "回答は反映されませんでした");
  await button(slow, "開く").tap();
  await sees(slow, ".card", "回答が届く前に取り下げられました");
  await inspect(slow, "too-late");
  expect((await outcome).state).toBe("cancelled");
  await slow.close();
});

test("a denial that the agent's own prompt had overtaken is reported, even when parked", async () => {
  const outcome = ask("rm raced", { id: "raced", canHandBack: true });
  await button(page, "たたむ").tap();
  await button(page, "やめて").tap();
  await outcome;
  source.ran("raced");
  await sees(page, ".cuff", "拒否 · 実行済み");
  await inspect(page, "pal-ran-anyway");
  await button(page, "開く").tap();
  await sees(page, ".outcome", "先に許可されていました");
  await tab(page, "承認待ち");
});

test("offline and reconnecting each say so and take no decision; the ask is answered afterwards", async () => {
  const outcome = ask("rm later");
  await cardFor(page, "rm later");
  await bridge.kill();
  await sees(page, ".lamp", "再接続中");
  await sees(page, ".banner", "ブリッジが応答しません");
  expect(await button(page, "許可").isDisabled()).toBe(true);
  await inspect(page, "reconnecting");
  await button(page, "English").tap();
  await sees(page, ".lamp", "Reconnecting");
  expect(await page.locator(".banner.trouble").innerText()).toContain("not answering");
  await button(page, "日本語").tap();
  await page.context().setOffline(true);
  await sees(page, ".banner", "この端末はオフラインです");
  await bridge.serve();
  await page.context().setOffline(false);
  await connected(page);
  await button(page, "やめて").tap();
  expect((await outcome).state).toBe("denied");
  await sees(page, ".receipt", "later");
});

test("a link that a phone can reach is drawn as a QR code", async () => {
  await bridge.kill();
  await bridge.serve(["--public-url", "https://bridge.test"]);
  await page.reload();
  await tab(page, "端末");
  await button(page, "コードを作る").tap();
  const link = `https://bridge.test/#pair=${await page.locator(".code").innerText()}`;
  const { data } = encode(link, { border: 4 });
  const drawn = await page
    .locator(".qr path")
    .evaluate(
      (path, grid) =>
        grid.map((row, y) => row.map((_, x) => path.isPointInFill(new DOMPoint(x + 0.5, y + 0.5)))),
      data,
    );
  expect(drawn).toEqual(data);
  const bottom = () => page.locator(".qr").evaluate((qr) => qr.getBoundingClientRect().bottom - innerHeight);
  await expect.poll(bottom).toBeLessThanOrEqual(0);
  await inspect(page, "qr");
});

test("an ask of another platform has no buttons, and one with the supervisor can still be answered first", async () => {
  const report = reportFrame("rm -rf elsewhere", { origin: { platform: "telegram", chatName: "family" } });
  const plugin = await FakePlugin.link(bridge, { replay: [report] });
  await tab(page, "承認待ち");
  await sees(page, ".dock", "telegram family");
  expect(await page.locator(".allow, .deny").count()).toBe(0);
  await inspect(page, "answer-at-source");
  plugin.send({ type: "ended", key: report.key, ending: { how: "answered", choice: "deny" } });

  const { token } = await bridge.host().call("credentials.issue", { role: "supervisor", name: "claude" });
  const supervisor = await bridge.connect({ token });
  await supervisor.call("supervisor.attend", { sources: ["script"], waitSeconds: 120 });
  const outcome = ask("rm -rf reviewed");
  await cardFor(page, "審査エージェント");
  await inspect(page, "with-supervisor");
  await button(page, "やめて").tap();
  expect(await outcome).toMatchObject({ state: "denied", by: { kind: "device" } });
  supervisor.close();
  plugin.socket.close();
});

test("while another device's decision is on its way there is nothing to press, and a lost one says it may have run", async () => {
  const report = reportFrame("rm -rf in-flight");
  const plugin = await FakePlugin.link(bridge, { replay: [report] });
  await cardFor(page, "in-flight");
  const tablet = await bridge.device("tablet");
  const lost = tablet.decide(tablet.asks[0], { choice: "once" }).catch(({ code }) => code);
  const { decision } = await plugin.next("decide", report.key);
  await page.locator(".card.relaying .allow[aria-disabled=true]").waitFor();
  plugin.socket.terminate();
  expect(await lost).toBe("outcome_unknown");
  await sees(page, ".doubt", "実行された可能性");
  expect(await page.locator(".allow, .deny").count()).toBe(0);
  await inspect(page, "unknown-at-bridge");

  await FakePlugin.link(bridge, {
    replay: [{ ...report, ending: { how: "answered", choice: "once", decision } }],
  });
  await tab(page, "受信記録");
  await sees(page, ".entry.allowed", "tablet");
});

test("with several gateways, the chat goes to the one that was picked", async () => {
  const work = await FakePlugin.link(bridge, { instance: "work", profile: "work" });
  await tab(page, "セッション");
  await page.getByRole("link", { name: "Hermes と会話" }).tap();
  await page.getByRole("combobox").selectOption({ label: "work@host" });
  await page.getByPlaceholder("メッセージ").fill("hello");
  await inspect(page, "gateway-picker");
  await button(page, "送信").tap();
  await expect.poll(() => work.received).toMatchObject([{ request: { op: "send", text: "hello" } }]);
  work.send({ type: "reply", id: work.received[0].id, result: {} });
  await expect.poll(() => page.getByPlaceholder("メッセージ").inputValue()).toBe("");
});

test("a chat with more than 200 lines has a way back to its first", async () => {
  const long = await FakePlugin.link(bridge, { instance: "long", profile: "long" });
  await page.getByRole("combobox").selectOption({ label: "long@host" });
  await page.getByPlaceholder("メッセージ").fill("count");
  await button(page, "送信").tap();
  const { id, request } = await until(() => long.received.find((frame) => frame.request?.op === "send"));
  const origin = { platform: "shonin", session: "s", chat: request.chat };
  long.send({ type: "reply", id, result: {} });
  await sees(page, ".said", "count");
  for (let line = 1; line <= 210; line++)
    long.send({ type: "activity", origin, kind: "reply", text: `line ${line}.` });
  await sees(page, ".reply", "line 210.");
  await page.reload();
  await expect.poll(() => page.locator(".reply").count()).toBe(200);
  await button(page, "もっと前を見る").tap();
  await sees(page, ".said", "count");
  expect([await page.locator(".reply").count(), await button(page, "もっと前を見る").count()]).toEqual([
    210, 0,
  ]);
});
