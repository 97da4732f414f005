// The README's steps, from `shonin setup` to a command that a browser allows.
import { expect, onTestFinished, test } from "vitest";
import { freePort, ScratchGateway } from "../../src/cli/demo/gateway.js";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { launchBrowser } from "../support/browser.js";
import { runCli } from "../support/cli.js";
import { venv } from "../support/hermes.js";
import { scratchFolder } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { cardFor, connected, newPage, sees } from "../web/receiver.js";
import { post } from "./sources.js";

test("after a plain setup a flagged command asks, a paired browser allows it, and it runs", async () => {
  const stack = new Stack();
  onTestFinished(() => stack.close());
  stack.gateway = await ScratchGateway.create({ home: scratchFolder(), venv });
  const shonin = (...args) => runCli(stack.bridge.home, args, { env: { HERMES_HOME: stack.gateway.home } });
  expect((await shonin("setup", "--yes", "--port", `${await freePort()}`)).code).toBe(0);
  await stack.gateway.start();

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await newPage(browser, { locale: "en-US" });
  await page.goto((await shonin("pair", "--json")).json.url);
  await connected(page);
  await expect
    .poll(async () => (await shonin("doctor", "--json")).json.findings.filter(({ level }) => level !== "ok"))
    .toEqual([]);

  const target = stack.target();
  await post(stack.gateway, "/v1/runs", { input: shell(target.command) });
  await cardFor(page, target.command);
  expect(target.exists()).toBe(true);
  await page.locator(".allow[aria-disabled=false]").click();
  await sees(page, ".receipt", "Allowed");
  await expect.poll(target.exists).toBe(false);
});
