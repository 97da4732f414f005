// Two hosts are two homes: one has the bridge, and the other joins it.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { Credentials, hashToken } from "../../src/devices/credentials.js";
import { inviteFeature } from "../../src/devices/invites.js";
import { readAddress } from "../../src/home/address.js";
import { Hub } from "../../src/server/hub.js";
import { Database } from "../../src/store/database.js";
import { TestBridge } from "../support/bridge.js";
import { runCli } from "../support/cli.js";
import { FakePlugin } from "../support/fake-plugin.js";
import { removeFolder, scratchFolder, until } from "../support/scratch.js";

const bridge = new TestBridge();
let phone;
let root: string;
let home: string;

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
});
afterAll(() => bridge.close());
beforeEach(() => {
  root = scratchFolder();
  home = join(root, "other host");
});
afterEach(() => {
  vi.useRealTimers();
  removeFolder(root);
});

const there = (args, input = "") =>
  runCli(home, args, { input, cwd: root, env: { HOME: root, CLAUDE_CONFIG_DIR: join(root, "claude") } });
const invite = async (name, mayLink = false) =>
  (await bridge.host().call("invites.offer", { name, mayLink })).url;
const names = async () => (await bridge.host().call("credentials.list", {})).map(({ name }) => name);
const tokenIn = (file) => readFileSync(file, "utf8").trim();

async function allowed(running) {
  const ask = await until(() => phone.asks.find(({ state }) => state === "waiting"));
  await phone.decide(ask, { choice: "once" });
  return { ask, ...(await running) };
}

test("after one link, a host's hooks, scripts and doctor use that bridge, until it leaves", async () => {
  const offer = await bridge.cli("invite", "build", "--json");
  expect(offer.stderr).toContain("uses loopback");
  const joined = await there(["join", offer.json.url, "--json"]);
  const token = tokenIn(joined.json.tokenFile);
  expect(statSync(joined.json.tokenFile).mode & 0o777).toBe(0o600);
  expect(joined.stdout + joined.stderr).not.toContain(token);
  await expect(FakePlugin.open(bridge.url, token)).rejects.toThrow("403");

  const script = await allowed(there(["exec", "--", "touch", "made"]));
  expect([script.code, readdirSync(root)]).toEqual([0, expect.arrayContaining(["made"])]);
  expect(script.ask.source.name).toContain("build");

  await there(["connect", "claude", "--yes"]);
  const request = readFileSync("test/fixtures/claude-code/hook-print-bash.json", "utf8");
  expect((await allowed(there(["hook", "claude"], request))).stdout).toContain('"behavior":"allow"');
  const doctor = await there(["doctor", "--json"]);
  expect(doctor.json.findings).toContainEqual(
    expect.objectContaining({ check: "bridge-token", level: "ok" }),
  );
  expect([doctor.code, readAddress(home)]).toEqual([0, null]);

  expect((await there(["leave", "--json"])).json).toMatchObject({ left: true, revoked: true });
  expect(await names()).not.toContain("build");
  expect(readdirSync(home).filter((name) => name.startsWith("joined"))).toEqual([]);
});

test("a link works once, and a refused one leaves the earlier join as it was", async () => {
  const link = await invite("server", true);
  const { json } = await there(["join", link, "--json"]);
  (await FakePlugin.open(bridge.url, tokenIn(json.tokenFile))).socket.close();
  const files = readdirSync(home);
  expect((await there(["join", link, "--json"])).json.error.code).toBe("invalid_code");
  expect((await there(["join", link.split("#")[0]])).code).toBe(2);
  expect(readdirSync(home)).toEqual(files);

  await bridge.host().call("devices.revoke", { id: json.id });
  const doctor = await there(["doctor"]);
  expect([doctor.code, doctor.stdout]).toEqual([1, expect.stringContaining("shonin invite")]);
});

test("the bridge's own host cannot spend the link, and a new join gives up the old credential", async () => {
  await there(["join", await invite("old")]);
  const link = await invite("new");
  expect((await bridge.cli("join", link)).stderr).toContain("own bridge");
  expect((await there(["join", link])).code).toBe(0);
  expect(await names()).toEqual(["new"]);
});

test("a link lapses, can be repeated only with its own token, and keeps the bridge up while a host may call", () => {
  vi.useFakeTimers();
  const db = new Database(":memory:");
  const credentials = new Credentials(db, home, () => {});
  const addresses = (): any => ({ publicUrl: "https://bridge.test", proxied: true });
  const { handlers, isBusy }: any = inviteFeature({
    db,
    credentials,
    hub: new Hub(),
    settings: {},
    addresses,
  });
  const offer = () =>
    handlers["invites.offer"]({ name: "a", mayLink: false }, { credential: {} }).url.split("=")[1];
  const redeem = (code, token) =>
    handlers["invites.redeem"]({ code, tokenHash: hashToken(token) }).credential.id;

  const late = offer();
  expect(isBusy()).toBe(true);
  vi.advanceTimersByTime(60 * 60_000);
  expect(() => redeem(late, "one")).toThrow("has expired");
  expect(isBusy()).toBe(false);

  const code = offer();
  const id = redeem(code, "one");
  expect(redeem(code, "one")).toBe(id);
  expect(() => redeem(code, "two")).toThrow("has been used");
  vi.advanceTimersByTime(60 * 60_000);
  expect(isBusy()).toBe(true);
  credentials.revoke(id);
  expect(isBusy()).toBe(false);
});
