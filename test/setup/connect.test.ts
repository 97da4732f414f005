import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { freePort } from "../../src/cli/demo/gateway.js";
import { readSettings } from "../../src/home/settings.js";
import { checkAgents } from "../../src/setup/doctor/agents.js";
import { cliOf, trustHooks } from "../agents/support.js";
import { ScratchAgent } from "../support/agents.js";
import { runCli } from "../support/cli.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

let root: string;
let home: string;
let settings: string;

beforeEach(() => {
  root = scratchFolder();
  home = join(root, "it's 承認");
  settings = join(root, "claude/settings.json");
  mkdirSync(join(root, "claude"));
});
afterEach(() => removeFolder(root));

const cli = (...args) => runCli(home, args, { env: { HOME: root, CLAUDE_CONFIG_DIR: join(root, "claude") } });
const read = () => JSON.parse(readFileSync(settings, "utf8"));
const levels = async () =>
  Object.fromEntries((await checkAgents(home)).map(({ check, level }) => [check, level]));
const group = (command) => ({ hooks: [{ type: "command", command }] });

test("connect keeps what is there, replaces only its own hook, and is undone to the byte", async () => {
  const theirs = {
    model: "opus",
    hooks: { PermissionRequest: [group("say hi"), group("shonin hook claude")] },
  };
  const original = JSON.stringify(theirs, null, "\t").replaceAll("\n", "\r\n");
  writeFileSync(settings, original);
  expect((await cli("connect", "claude")).code).toBe(2);
  expect(await checkAgents(home)).toEqual([]);

  const first = await cli("connect", "claude", "--yes");
  expect(first.stderr).toContain("auto mode");
  expect(await levels()).toEqual({ "claude-hook": "ok", "claude-mode": "warning" });
  expect(readSettings(home).agents).toEqual(["claude"]);
  expect((await cli("connect", "claude", "--json")).json.changed).toBe(false);

  await cli("connect", "claude", "--yes", "--wait", "20m");
  const { model, hooks } = read();
  expect(model).toBe("opus");
  expect(hooks.PermissionRequest).toMatchObject([group("say hi"), { hooks: [{ timeout: 1230 }] }]);
  expect(
    execSync(hooks.PermissionRequest[1].hooks[0].command, { input: "{}", env: {}, stdio: "pipe" }).toString(),
  ).toBe("{}\n");

  await cli("disconnect", "claude", "--yes");
  expect(readFileSync(settings, "utf8")).toBe(original);
  expect(readSettings(home).agents).toBeUndefined();
});

test("connect says what it will send, and --asks-only takes the hooks for that out again", async () => {
  const { stderr } = await cli("connect", "claude", "--yes");
  expect(stderr).toContain("will send your prompts");
  expect(stderr).toMatch(
    /\+ hooks.Stop, hooks.StopFailure, hooks.Interrupt, hooks.SessionEnd: .*bin\/shonin/,
  );
  expect(read().hooks.PermissionRequest[0].hooks[0].timeout).toBe(8 * 3600 + 30);
  expect(Object.keys(read().hooks)).toContain("UserPromptSubmit");
  expect((await cli("connect", "claude", "--yes", "--asks-only")).stderr).not.toContain("will send");
  const installed = Object.entries(read().hooks).flatMap(([event, groups]: any) => groups.map(() => event));
  expect(installed).toEqual([
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Elicitation",
    "Notification",
  ]);
  expect([JSON.stringify(read()).includes("--sessions"), (await levels())["claude-hook"]]).toEqual([
    false,
    "ok",
  ]);
});

test("a broken file is left alone", async () => {
  writeFileSync(settings, '{\n"a": 1\n"b": 2}');
  const { code, stderr } = await cli("connect", "claude", "--yes");
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${settings}, line 3`)]);
  expect(existsSync(home)).toBe(false);
});

test.each([
  ["claude", '{\n// mine\n"model": "opus"}', "line 2: Claude Code ignores a file that has a comment"],
  ["claude", '{\n"model": "opus",\n\n}', "line 2: Claude Code ignores a file that has a comma"],
  ["codex", '\uFEFF{"hooks": {}}', "line 1: Codex ignores a file that has a byte order mark"],
])("connect and doctor read %s's settings as strictly as it does: %j", async (agent, text, complaint) => {
  const path = agent === "claude" ? settings : join(root, ".codex/hooks.json");
  await cli("connect", agent, "--yes");
  writeFileSync(path, text);
  expect(await cli("connect", agent, "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(complaint),
  });
  expect(readFileSync(path, "utf8")).toBe(text);
  expect(await checkAgents(home)).toMatchObject([
    { level: "error", message: expect.stringContaining(complaint) },
  ]);
  expect((await cli("disconnect", agent, "--yes")).code).toBe(0);
});

test("Claude's settings may begin with a byte order mark", async () => {
  writeFileSync(settings, "\uFEFF{}");
  expect([(await cli("connect", "claude", "--yes")).code, (await levels())["claude-hook"]]).toEqual([
    0,
    "ok",
  ]);
});

test.each(["init", "setup", "connect", "doctor", "service"])(
  "on native Windows, %s points to WSL",
  async (name) => {
    const asWindows = 'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})';
    const { code, stderr } = await runCli(home, [name], { nodeFlags: ["--import", asWindows] });
    expect([code, stderr, existsSync(home)]).toEqual([1, expect.stringContaining("WSL"), false]);
  },
);

test("doctor finds what stops Claude's asks", async () => {
  const tokenFile = join(root, "far.token");
  writeFileSync(tokenFile, "shn_made_up");
  await cli("connect", "claude", "--yes", "--url", "http://127.0.0.1:1", "--token-file", tokenFile);
  expect(readSettings(home).agents).toBeUndefined();
  const connected = read();
  const after = async (changes) => {
    writeFileSync(settings, JSON.stringify({ ...connected, ...changes }));
    return levels();
  };
  expect((await after({ permissions: { defaultMode: "default" } }))["claude-mode"]).toBe("ok");
  expect((await after({ permissions: { defaultMode: "bypassPermissions" } }))["claude-mode"]).toBe("warning");
  expect((await after({ permissions: { defaultMode: "dontAsk" } }))["claude-mode"]).toBe("error");
  expect((await after({ disableAllHooks: true }))["claude-hooks-on"]).toBe("error");
  expect((await after({ hooks: { ...connected.hooks, PostToolUse: [] } }))["claude-hook"]).toBe("warning");
  expect((await after({ hooks: {} }))["claude-hook"]).toBe("error");
  await after({});
  removeFolder(tokenFile);
  expect(await checkAgents(home)).toMatchObject([
    { level: "error", message: expect.stringContaining(tokenFile) },
  ]);
});

test("doctor agrees with Codex on whether the hook is trusted", async () => {
  const codex = await ScratchAgent.create("codex", home);
  try {
    writeFileSync(
      join(codex.config, "hooks.json"),
      JSON.stringify({ hooks: { PermissionRequest: [group("true")] } }),
    );
    expect((await cliOf(codex, "connect", "codex", "--yes")).stderr).toContain("does not trust the hook");
    await trustHooks(codex);
    expect(await levels()).toEqual({ "codex-hook": "ok", "codex-trust": "ok" });
    expect((await cliOf(codex, "connect", "codex", "--yes", "--wait", "90")).stderr).toContain("has changed");

    const config = join(codex.config, "config.toml");
    writeFileSync(config, readFileSync(config, "utf8").replace("on-request", "never"));
    expect(await levels()).toMatchObject({ "codex-trust": "error", "codex-policy": "error" });
  } finally {
    await codex.close();
  }
});

test("connect keeps the options given before, until each is switched off", async () => {
  const tokenFile = join(root, "a.token");
  writeFileSync(tokenFile, "shn_a\n");
  const bridgeless = `http://127.0.0.1:${await freePort()}`;
  const connect = (...flags) => cli("connect", "claude", "--yes", "--json", ...flags);
  await connect();
  const plain = read();
  const remote = ["--url", bridgeless, "--token-file", tokenFile];
  await connect(...remote, "--wait", "20m", "--interactive-wait", "1h", "--first", "reviewer", "--asks-only");
  expect((await connect()).json.changed).toBe(false);
  await connect("--wait", "5m");
  expect(read().hooks.PermissionRequest[0].hooks[0].command).toContain(
    `--wait 300 --interactive-wait 3600 --first reviewer --url ${bridgeless} --token-file`,
  );
  expect((await connect("--url", `${bridgeless}/other`)).json.error.message).toContain("needs --token-file");
  await connect("--no-url", "--no-wait", "--no-interactive-wait", "--no-first", "--no-asks-only");
  expect(read()).toEqual(plain);
});
