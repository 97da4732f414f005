// The bridge answers a hook by itself where a rule or a grant decides. Here the whole hook is a stub that says it ran.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../src/home/paths.js";
import { ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { until } from "../support/scratch.js";
import { cliOf } from "./support.js";
import { git } from "./terminal.js";

const bridge = new TestBridge();
let claude: ScratchAgent;
let phone;

beforeAll(async () => {
  claude = await ScratchAgent.create("claude", bridge.home);
  git(claude, "init", "-q");
  await bridge.serve([], { env: { HOME: claude.home } });
  await cliOf(claude, "connect", "claude", "--yes");
  phone = await bridge.device();
  const rules = [
    { action: "allow", command: "touch" },
    { action: "deny", command: "make", reason: "Use just." },
  ];
  await phone.changeRules({ op: "add", rules });
  cpSync(join(packageRoot, "dist/cli/hook.cjs"), join(claude.home, "hook.cjs"));
  const stub =
    "process.stdin.toArray().then((all) => console.log(JSON.stringify({ whole: Buffer.concat(all).toString() })))";
  writeFileSync(join(claude.home, "main.js"), stub);
});
afterAll(async () => {
  await claude?.close();
  await bridge.close();
});

function hook(command, { flags = [], env = {}, home = bridge.home } = {}) {
  const input = JSON.stringify({
    session_id: "s",
    cwd: claude.project,
    tool_name: "Bash",
    tool_input: { command },
  });
  const args = [
    join(claude.home, "hook.cjs"),
    "hook",
    "claude",
    "--home",
    home,
    "--wait",
    "540",
    "--shortcut",
    ...flags,
  ];
  const options = { input, env: { ...claude.env, ...env }, maxBuffer: 2 ** 24 };
  const { whole, hookSpecificOutput } = JSON.parse(spawnSync(process.execPath, args, options).stdout);
  return hookSpecificOutput?.decision ?? (whole === input ? "whole hook" : "input lost");
}
const logged = async () => (await phone.call("log.list", {})).asks;

test("a rule's allow and denial come from the bridge, and are logged", async () => {
  expect(hook("touch a")).toEqual({ behavior: "allow" });
  expect(hook("make")).toEqual({ behavior: "deny", message: expect.stringContaining("Use just.") });
  await expect.poll(logged).toMatchObject([
    { state: "allowed", by: { kind: "rule" }, via: ["hook"] },
    { state: "denied", by: { kind: "rule" } },
  ]);
});

test("all else goes to the whole hook with its input intact, and raises nothing", async () => {
  const before = await logged();
  const results = [
    hook("npm publish"),
    hook(`touch ${"承".repeat(200_000)}`),
    hook("touch a", { flags: ["--first", "reviewer"] }),
    hook("touch a", { flags: ["--url", "http://127.0.0.1:1"] }),
    hook("touch a", { env: { SHONIN_SUPERVISOR: "1" } }),
    hook("touch a", { env: { HOME: claude.project } }),
  ];
  await phone.changeRules({ op: "pause" });
  results.push(hook("touch a"));
  await phone.changeRules({ op: "resume" });
  expect(results).toEqual(Array(7).fill("whole hook"));
  expect([phone.asks, await logged()]).toEqual([[], before]);
  hook("touch a");
  await expect.poll(async () => (await logged()).at(-1).seq).toBe(before.at(-1).seq + 1);
});

test("Claude Code runs a call that was allowed this way, and its session and result are told", async () => {
  const file = join(claude.project, "made");
  await claude.run(claude.model.script(claude.shell(`touch ${file}`)));
  expect(existsSync(file)).toBe(true);
  const ask = await until(async () =>
    (await logged()).find(({ shown, result }) => shown.includes(file) && result),
  );
  expect(ask).toMatchObject({ session: { repo: "project" }, result: { failed: false } });
  // The whole hook would have offered to wait for minutes.
  expect(Date.parse(ask.expiresAt) - Date.parse(ask.createdAt)).toBeLessThanOrEqual(1000);
});

test("a killed bridge leaves its socket, and the whole hook runs; one that stops cleanly takes it away", async () => {
  // No agent is connected to this one, so nothing starts it again.
  const own = await new TestBridge().serve();
  onTestFinished(() => own.close());
  const hasSocket = () => existsSync(join(own.home, "hook.sock"));
  await until(hasSocket);
  await own.kill();
  expect([hasSocket(), hook("touch a", { home: own.home })]).toEqual([true, "whole hook"]);
  await own.serve();
  await own.kill("SIGTERM");
  expect(hasSocket()).toBe(false);
});
