import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { agentPath } from "../../support/agents.js";
import { TestBridge } from "../../support/bridge.js";
import { runCli } from "../../support/cli.js";
import { Terminal } from "../../support/pty.js";

const bridge = new TestBridge();
const claude = agentPath("claude");
afterAll(() => bridge.close());

test("with no bridge it says so, and sweeps what a crash left", async () => {
  const left = join(bridge.home, "supervisors", "999999999");
  mkdirSync(left, { recursive: true });
  const terminal = Terminal.cli(bridge.home, ["supervise", "--source", "hermes", "--", claude]);
  expect(await terminal.exited).toBe(1);
  expect(terminal.screen()).toContain("No bridge is running");
  expect(existsSync(left)).toBe(false);
});

test.each([
  [["--", claude], 2, "--source"],
  [["--source", "hermes,", "--", claude], 2, "Give names"],
  [["--source", "hermes", "--", "vim"], 2, "must be claude or codex"],
  [["--source", "hermes", "--", "/nowhere/codex"], 1, "Cannot find /nowhere/codex"],
  [["--source", "hermes", "--", claude], 2, "needs a terminal"],
])("it says $2, and exits $1", async (args, code, why) => {
  expect(await bridge.cli("supervise", ...args)).toMatchObject({
    code,
    stderr: expect.stringContaining(why),
  });
});

test("when node-pty does not load, supervise says why and the rest works", async () => {
  const preload = join(bridge.home, "break-pty.cjs");
  writeFileSync(
    preload,
    `const { dlopen } = process;
     process.dlopen = (module, file, ...rest) => {
       if (file.endsWith("pty.node")) throw new Error("wrong ELF class");
       return dlopen(module, file, ...rest);
     };`,
  );
  const broken = { nodeFlags: ["--require", preload] };
  await bridge.serve([], broken);
  await bridge.login();
  expect(await runCli(bridge.home, ["asks", "--json"], broken)).toMatchObject({ code: 0, json: [] });
  const { code, stderr } = await runCli(
    bridge.home,
    ["supervise", "--source", "hermes", "--", claude],
    broken,
  );
  expect(code).toBe(1);
  expect(stderr).toMatch(/needs node-pty, which did not load: .*pty\.node/);
});
