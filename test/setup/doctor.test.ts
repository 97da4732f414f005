// `package.test.ts` also runs doctor against live gateways.
import { appendFileSync, chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packageVersion } from "../../src/home/paths.js";
import { updateSettings } from "../../src/home/settings.js";
import { checkAddresses, checkGateways } from "../../src/setup/doctor/bridge.js";
import { checkDevices } from "../../src/setup/doctor/devices.js";
import { checkHermes } from "../../src/setup/doctor/hermes.js";
import { checkModes } from "../../src/setup/doctor/modes.js";
import { applySetup } from "../../src/setup/setup.js";
import { LOCAL_PUSH, PushService } from "../outlets/web-push/push-service.js";
import { TestBridge } from "../support/bridge.js";
import { cli, scratchFolders } from "./support.js";

const scratch = scratchFolders();
const inConfig = (from, to) => (hermesHome) => {
  const path = join(hermesHome, "config.yaml");
  writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
};
const append = (name, text) => (hermesHome) => appendFileSync(join(hermesHome, name), text);

test.each([
  ["plugin-enabled error", inConfig("- shonin", "- other")],
  ["plugin-enabled error", inConfig("plugins:", "plugins:\n  disabled: [shonin]")],
  ["plugin-enabled error", inConfig("enabled: true", "enabled: false")],
  ["plugin-installed warning", append("plugins/shonin/__init__.py", "# older")],
  ["bridge-command warning", inConfig(process.execPath, "/moved/node")],
  ["bridge-home error", inConfig(/home: .*/, "home: /elsewhere")],
  ["approvals-on error", inConfig("approvals:", "approvals:\n  mode: off")],
  ["approvals-on error", append(".env", "HERMES_YOLO_MODE=1\n")],
  ["approvals-timeout warning", inConfig("timeout: 600", "timeout: 60")],
  ["approvals-timeout error", inConfig("timeout: 600", "timeout: 0")],
  ["terminal-backend warning", append("config.yaml", "terminal:\n  backend: docker\n")],
  ["terminal-backend warning", append(".env", "TERMINAL_ENV=modal\n")],
  ["unattended warning", inConfig("approvals:", "approvals:\n  cron_mode: approve")],
  ["transport error", append("config.yaml", "security:\n  approval:\n    transport: other\n")],
  ["plugin-isolated error", inConfig("plugins:", "plugins:\n  isolation: host")],
])("%s (%#)", async (expected, spoil) => {
  const [hermesHome, shoninHome] = [scratch(), scratch()];
  await applySetup({ hermesHome, shoninHome });
  spoil(hermesHome);
  // No gateway runs here.
  expect(complaints(checkHermes(hermesHome, shoninHome))).toEqual(
    [expected, "plugin-loaded error"].toSorted(),
  );
});

test("what never asks is named, even where all is well", async () => {
  const [hermesHome, shoninHome] = [scratch(), scratch()];
  await applySetup({ hermesHome, shoninHome, askUnattended: false });
  const messages = checkHermes(hermesHome, shoninHome).map(({ message }) => message);
  expect(messages.join("\n")).toMatch(/`hermes -z`.*no card.*kanban workers do not ask you/s);
});

test("a token that others can read is named, with the command that mends it", () => {
  const home = scratch();
  chmodSync(home, 0o700);
  writeFileSync(join(home, "host.token"), "t", { mode: 0o600 });
  expect(complaints(checkModes(home, []))).toEqual([]);
  chmodSync(join(home, "host.token"), 0o644);
  expect(checkModes(home, [])).toMatchObject([{ fix: `Run \`chmod 600 '${home}/host.token'\`.` }]);
});

test.each([
  [{}, []],
  [{ linked: false }, ["plugin-linked warning"]],
  [{ plugin: null }, ["plugin-linked warning"]],
  [{ plugin: "0.0.1" }, ["versions warning"]],
  [{ runsApi: false }, ["api-server warning"]],
  [{ approvals: { mode: "off", timeoutSeconds: 600 } }, ["approvals-on error"]],
  [{ problems: ["tools.approval._gateway_queues is gone"] }, ["hermes-features error"]],
])("a gateway on another host that reports %j", (report, expected) => {
  const healthy = {
    name: "default@server",
    linked: true,
    plugin: packageVersion(),
    runsApi: true,
    problems: [],
  };
  expect(complaints(checkGateways([{ ...healthy, ...report }], undefined))).toEqual(expected);
});

test("a broken config.yaml is a finding with its line, and the other checks go on", async () => {
  const [hermesHome, shoninHome] = [scratch(), scratch()];
  await applySetup({ hermesHome, shoninHome });
  writeFileSync(join(hermesHome, "config.yaml"), "a: 1\n\tb: 2\n");
  const { code, stdout } = await cli({ HOME: scratch(), HERMES_HOME: hermesHome, SHONIN_HOME: shoninHome })(
    "doctor",
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(/config.yaml, line \d.*No bridge answers.*Some asks cannot arrive/s);
});

test("passkeys that all belong to an earlier address are reported", async () => {
  const replies = {
    "devices.list": [{ name: "phone" }],
    "rules.list": { paused: null, unreadable: [] },
    "push.status": [{ name: "phone" }],
    "passkeys.list": [{ origin: "https://old.test" }],
  };
  const client = { call: async (method) => replies[method] };
  expect(complaints(await checkDevices(client, "https://old.test/"))).toEqual([]);
  expect(complaints(await checkDevices(client, "https://new.test"))).toEqual(["passkeys warning"]);
});

describe("with a bridge", () => {
  const bridge = new TestBridge();
  const doctor = cli({ HOME: scratch(), SHONIN_HOME: bridge.home });
  const finding = async (check, ...flags) =>
    JSON.parse((await doctor("doctor", "--json", ...flags)).stdout).findings.find(
      (each) => each.check === check,
    );
  let push: PushService;
  beforeAll(async () => {
    push = await PushService.start();
    updateSettings(bridge.home, LOCAL_PUSH);
    await bridge.serve([], { env: push.env });
  });
  afterAll(async () => {
    await bridge.close();
    push.close();
  });

  test("--ping succeeds only when a device's answer comes back", async () => {
    expect(await finding("ping", "--ping")).toMatchObject({ level: "error", fix: "Run `shonin pair`." });
    const phone = await bridge.device("My phone");
    expect(await finding("ping", "--ping", "--wait", "1")).toMatchObject({
      level: "error",
      message: expect.stringContaining("Nobody answered"),
    });
    await expect.poll(() => phone.asks).toEqual([]);

    const pinged = finding("ping", "--ping");
    await expect.poll(() => phone.asks.length).toBe(1);
    await phone.decide(phone.asks[0], { choice: "deny" });
    expect(await pinged).toMatchObject({ level: "ok", message: expect.stringContaining("My phone") });
  });

  test("push is reported as its last delivery went", async () => {
    const phone = await bridge.device();
    const state = async () => complaints(await checkDevices(bridge.host(), "https://bridge.test"));
    expect(await state()).toEqual(["push warning"]);
    const mailbox = push.mailbox();
    await phone.call("push.subscribe", { ...mailbox.subscription, showText: false, showAllow: false });
    await phone.call("push.test", {});
    expect(await state()).toEqual([]);
    mailbox.answers.push([410]);
    await phone.call("push.test", {});
    expect(await state()).toEqual(["push warning"]);
  });

  test("a public address must lead to this very bridge", async () => {
    const other = await new TestBridge().serve();
    onTestFinished(() => other.close());
    const { url } = other;
    const through = async (publicUrl) => (await checkAddresses(bridge.url, publicUrl)).at(-1);
    expect(await through(bridge.url)).toMatchObject({ check: "public-url", level: "ok" });
    expect(await through(url)).toMatchObject({
      level: "error",
      message: expect.stringContaining("another bridge"),
    });
    await other.kill();
    expect(await through(url)).toMatchObject({
      level: "error",
      message: expect.stringContaining("ECONNREFUSED"),
    });
  });
});

function complaints(findings) {
  const found = findings.filter(({ level }) => level !== "ok");
  for (const { fix } of found) expect(fix).toBeTruthy();
  return found.map(({ check, level }) => `${check} ${level}`).toSorted();
}
