// The first run, as a person and as a script.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deviceKeyOf, generateKeyPair, pair } from "../../src/client/index.js";
import { readSettings } from "../../src/home/settings.js";
import { target } from "../agents/support.js";
import { machine, withManager } from "../launch/support.js";
import { BotApi } from "../outlets/chats/bot-api.js";
import { snapshot } from "../setup/support.js";
import { ScratchAgent } from "../support/agents.js";
import { launchBrowser } from "../support/browser.js";
import { spawnCli } from "../support/cli.js";
import { Terminal } from "../support/pty.js";
import { until } from "../support/scratch.js";
import { button, connected, newPage, sees } from "../web/receiver.js";

const LINK = /https?:\S+#pair=(\S+)/;

test("a person goes from nothing to Claude Code's first answer, and running it again changes nothing", async () => {
  const { bridge } = await machine();
  const claude = await ScratchAgent.create("claude", bridge.home);
  const browser = await launchBrowser();
  onTestFinished(() => Promise.all([claude.close(), browser.close()]));
  const env = { ...claude.env, ...withManager("systemctl") };
  const init = () => {
    const terminal = Terminal.cli(bridge.home, ["init"], { env });
    onTestFinished(() => terminal.close());
    const answer = async (question, keys) => {
      await terminal.shows(question);
      terminal.type(`${keys}\r`);
    };
    return { terminal, answer };
  };

  const first = init();
  await first.answer(/Found Claude Code\.[\s\S]*will send your prompts[\s\S]*Go ahead\?/, "");
  await first.answer("Install the service?", "");
  await first.answer(/run any code[\s\S]*Turn them on\?/, "y");
  await first.answer("Which one?", "3");
  await first.answer("The address, such as", "not an address");
  await first.answer(/pick another way[\s\S]*5\. No phone for now[\s\S]*Which one\?/, "５");
  await first.terminal.shows("Waiting for the device");
  const page = await newPage(browser);
  await page.goto(LINK.exec(first.terminal.screen())[0]);
  await connected(page);
  await sees(page, ".sheet", "Nothing will run");
  await button(page, "許可").tap();
  expect(await first.terminal.exited).toBe(0);
  expect(first.terminal.screen()).toMatch(/was answered by[\s\S]*Left for you to do[\s\S]*auto mode/);
  expect((await bridge.cli("service", "status", "--json")).json.mode).toBe("service");
  expect((await bridge.cli("rules", "--json")).json).toMatchObject([{ starter: true }]);

  const doomed = target(claude);
  const run = claude.run(claude.model.script(doomed.call));
  await sees(page, ".sheet", doomed.path);
  await bridge.cli("allow", (await bridge.cli("asks", "--json")).json[0].id);
  await run;
  expect(doomed.exists()).toBe(false);

  const [settings, { pid }] = [readFileSync(join(claude.config, "settings.json"), "utf8"), bridge];
  const second = init();
  await second.answer("Add another device?", "");
  await sees(page, ".sheet", "Nothing will run");
  await button(page, "許可").tap();
  expect(await second.terminal.exited).toBe(0);
  expect([readFileSync(join(claude.config, "settings.json"), "utf8"), bridge.pid]).toEqual([settings, pid]);
  expect((await bridge.cli("rules", "--json")).json).toHaveLength(1);
});

test("a script gets a QR code and one result, and no offer is taken for it", async () => {
  const { root, bridge, env } = await machine(withManager("systemctl"));
  for (const folder of [".claude", ".codex", ".hermes"]) mkdirSync(join(root, folder));
  writeFileSync(join(root, ".hermes/config.yaml"), "model: any\n");
  const flags = ["--yes", "--json", "--public-url", "https://bridge.test"];
  const { output, exited } = spawnCli(bridge.home, ["init", ...flags], { env });
  const [link, code] = await until(() => LINK.exec(output.stderr));
  expect([link, output.stderr]).toEqual([
    expect.stringContaining("https://bridge.test/"),
    expect.stringContaining("█"),
  ]);
  const phone = await bridge.connect(
    await pair(bridge.url, code, "phone", await deviceKeyOf(await generateKeyPair())),
  );
  await phone.decide(await until(() => phone.asks[0]), { choice: "deny" });
  expect(await exited).toBe(0);
  const result = JSON.parse(output.stdout);
  expect(result).toMatchObject({
    agents: ["hermes", "claude", "codex"],
    service: false,
    starter: false,
    answered: true,
  });
  expect(result.findings.map(({ check }) => check)).toEqual(["plugin-loaded", "claude-mode", "codex-trust"]);
  expect(readSettings(bridge.home).agents).toEqual(["claude", "codex"]);
  expect(existsSync(join(root, ".hermes/plugins/shonin"))).toBe(true);
});

test("it changes nothing without consent or with wrong flags, and goes on past one agent's broken file", async () => {
  const { root, bridge, shonin } = await machine(withManager("none"));
  for (const folder of [".claude", ".codex"]) mkdirSync(join(root, folder));
  writeFileSync(join(root, ".codex/hooks.json"), "{,}");
  const before = snapshot(root);
  const refused = await Promise.all(
    [
      [],
      ["--dry-run"],
      ["--yes", "--agents", "claud"],
      ["--yes", "--reach", "telegram"],
      ["--yes", "--lan", "--buttons"],
    ].map(async (flags) => (await shonin("init", ...flags)).code),
  );
  expect([refused, snapshot(root)]).toEqual([[2, 0, 2, 2, 2], before]);

  const { stdout } = await shonin("init", "--yes", "--no-test");
  expect(stdout).toMatch(/#pair=[\s\S]*Codex is not connected\. .*hooks\.json, line 1/);
  expect(readSettings(bridge.home).agents).toEqual(["claude"]);
  expect(await shonin("init", "--yes", "--wait", "1")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No device was paired in time"),
  });
});

test("with a bot's token, it ends once the test ask is answered in the chat", async () => {
  const [{ root, bridge, env }, api] = await Promise.all([machine(), BotApi.start()]);
  onTestFinished(() => api.close());
  writeFileSync(join(root, "token"), api.token);
  const flags = ["--yes", "--json", "--token-file", join(root, "token"), "--api-url", api.url];
  const { output, exited } = spawnCli(bridge.home, ["init", "--no-agents", ...flags], { env });
  api.say(`/start ${await until(() => /\?start=(\w+)/.exec(output.stderr)?.[1])}`);
  await api.press(await api.message("Nothing will run"), "Allow");
  expect([await exited, JSON.parse(output.stdout).answered]).toEqual([0, true]);
});
