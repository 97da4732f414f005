// Two profiles in one gateway, which is the default of later releases. There each loads its own copy of the plugin.
import { appendFileSync, copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { readConfig } from "../../src/setup/hermes-home.js";
import { applySetup } from "../../src/setup/setup.js";
import { mentions, resultOf } from "../support/hermes.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { TelegramServer } from "../support/telegram.js";
import { API } from "./sources.js";

const hasOwnPlugins = mentions("hermes_cli/plugins.py", "scope_key");
// An older Hermes drops a profile that has a key.
const mayHaveKey = mentions("hermes_cli/gateway_multiplex_mode.py", "resolve_multiplex_mode");

let stack: Stack;
let bots: TelegramServer[];

const asLines = (variables) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");

async function addProfile({ gateway, bridge }) {
  // A shared gateway takes a bot's token from its profile's file alone.
  appendFileSync(join(gateway.home, ".env"), asLines(bots[0].profile().env));
  const home = join(gateway.home, "profiles/work");
  const { env, config } = bots[1].profile();
  const shared = ["model", "agent", "terminal", "security", "model_catalog"].map((name) => [
    name,
    readConfig(gateway.home).get(name),
  ]);
  const variables = { ...env, ...(mayHaveKey && { API_SERVER_KEY: `work${gateway.key}` }) };
  mkdirSync(home, { recursive: true });
  copyFileSync(join(gateway.home, "models_dev_cache.json"), join(home, "models_dev_cache.json"));
  writeFileSync(join(home, "config.yaml"), stringify({ ...Object.fromEntries(shared), ...config }));
  writeFileSync(join(home, ".env"), asLines(variables));
  await applySetup({ hermesHome: home, shoninHome: bridge.home, gate: ["write_file"] });
}

beforeAll(async () => {
  bots = [await TelegramServer.start(), await TelegramServer.start()];
  const { env, config } = bots[0].profile();
  stack = await Stack.start({
    env,
    config: { ...config, gateway: { multiplex_profiles: true } },
    prepare: addProfile,
  });
  await until(() => stack.phone.gateways.length === (hasOwnPlugins ? 2 : 1), "every profile's link");
});
afterAll(async () => {
  await stack?.close();
  for (const bot of bots) bot.close();
});

test.each([0, 1])("a button that is left over in bot %i does not approve the next ask", async (index) => {
  const [bot, a, b] = [bots[index], stack.target(), stack.target()];
  bot.say(1, script(...[a, b].map(({ command }): any => ["terminal", { command }])));
  const { message, allow } = await bot.prompt(a.path);
  await stack.phone.decide(await stack.ask(a.command), { choice: "deny" });
  await bot.prompt(b.path);
  const second = await stack.ask(b.command);
  await bot.press(message, allow);
  expect((await stack.phone.decide(second, { choice: "deny" })).by).toMatchObject({ name: "phone" });
  await resultOf(stack.gateway, b.command);
  expect([a.exists(), b.exists()]).toEqual([true, true]);
  await expect.poll(() => message.text).toContain("Denied in Shōnin");
});

test("an API client that hangs up still has its ask withdrawn", async () => {
  const [target, hangUp] = [stack.target(), new AbortController()];
  const reply = API.completions(stack.gateway, shell(target.command), hangUp.signal).catch(() => {});
  const ask = await stack.ask(target.command);
  hangUp.abort();
  await reply;
  expect([(await stack.closed(ask)).state, target.exists()]).toEqual(["cancelled", true]);
});

if (hasOwnPlugins) {
  test("a turn that is meant for the second profile runs there, under its gate, or not at all", async () => {
    for (const method of mayHaveKey ? ["chat.send", "runs.start"] : ["chat.send"]) {
      const path = join(stack.gateway.workspace, method);
      const text = script(["write_file", { path, content: "x" }]);
      await stack.phone.call(method as any, { gateway: "work", text });
      const ask = await stack.ask(path);
      expect([ask.source.name, existsSync(path)]).toEqual(["work", false]);
      await stack.phone.decide(ask, { choice: "once" });
      await expect.poll(() => existsSync(path)).toBe(true);
    }
    expect(stack.phone.gateways.find(({ name }) => name === "work")?.runsApi).toBe(mayHaveKey);
  });
}
