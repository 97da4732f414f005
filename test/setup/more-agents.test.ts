// `connect`, `doctor` and `disconnect` for OpenCode and Qwen Code.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { opencode } from "../../src/agents/profiles/opencode/profile.js";
import { qwen } from "../../src/agents/profiles/qwen/profile.js";
import { planConnect, planDisconnect } from "../../src/setup/connect.js";
import { checkAgents } from "../../src/setup/doctor/agents.js";
import { applyPlan } from "../../src/setup/plan.js";
import { TestBridge } from "../support/bridge.js";
import { runCli } from "../support/cli.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

let root: string;
let home: string;

const connect = async (profile, options = {}) => applyPlan(await planConnect(home, profile, options));
const problems = async (runs = false) =>
  (await checkAgents(home, runs)).filter(({ level }) => level !== "ok");
const read = (name: string) => readFileSync(join(root, name), "utf8");

function write(name: string, value: string | object) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), typeof value === "string" ? value : JSON.stringify(value));
}

beforeEach(() => {
  root = scratchFolder();
  home = join(root, "it's 承認");
  vi.stubEnv("HOME", root);
  for (const name of ["XDG_CONFIG_HOME", "QWEN_HOME"]) vi.stubEnv(name, "");
  mkdirSync(join(root, "project/.git"), { recursive: true });
  vi.spyOn(process, "cwd").mockReturnValue(join(root, "project"));
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  removeFolder(root);
});

describe("OpenCode", () => {
  const [SETTINGS, PLUGIN] = [".config/opencode/opencode.jsonc", ".config/opencode/plugins/shonin.js"];
  const ASKING = { bash: { "*": "ask" }, edit: { "*": "ask" }, webfetch: "ask" };

  test("connect offers the settings that make it ask, remembers a refusal, and is undone to the byte", async () => {
    const original = '{\n  // mine\n  "mcp": { "my notes": {} },\n}\n';
    write(SETTINGS, original);
    const { stderr, code } = await runCli(home, ["connect", "opencode", "--yes"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("--keep-permissions")]);
    expect(parse(read(SETTINGS)).permission).toEqual({ ...ASKING, "my_notes_*": "ask" });
    expect(await problems()).toEqual([]);
    expect(await planConnect(home, opencode, {})).toEqual([]);

    await connect(opencode, { keepPermissions: true });
    await connect(opencode, { wait: 60 });
    expect(read(SETTINGS)).toBe(original);
    expect(await problems()).toMatchObject([
      { level: "error", message: expect.stringContaining("commands, edits") },
    ]);

    await connect(opencode, { keepPermissions: false });
    expect(read(PLUGIN)).toContain('"--wait","60"');
    applyPlan(planDisconnect(home, opencode));
    expect([read(SETTINGS), existsSync(dirname(join(root, PLUGIN)))]).toEqual([original, false]);
  });

  test.each([
    [{ bash: { "rm *": "deny" } }, { ...ASKING, bash: { "*": "ask", "rm *": "deny" } }],
    [
      { bash: "allow", edit: "deny" },
      { bash: "allow", edit: "deny", webfetch: "ask" },
    ],
    [{ notes_delete: "deny" }, { notes_delete: "deny", ...ASKING }],
    [{ "*": "deny" }, { "*": "deny" }],
    ["ask", "ask"],
  ])("connect puts no rule after one of the person's own: %j", async (permission, wanted) => {
    write(SETTINGS, { mcp: { notes: {} }, permission });
    await connect(opencode);
    const { "notes_*": notes, ...rest } = Object(parse(read(SETTINGS)).permission);
    expect(JSON.stringify(typeof wanted === "string" ? parse(read(SETTINGS)).permission : rest)).toBe(
      JSON.stringify(wanted),
    );
    expect(notes).toBe("bash" in Object(permission) ? "ask" : undefined);
  });

  test("connect leaves another file of the plugin's name alone", async () => {
    write(PLUGIN, "export const Mine = () => ({});");
    await expect(connect(opencode)).rejects.toThrow("is not Shōnin's plugin");
  });

  test.each([
    ["error", "line 2", () => write("project/opencode.json", '{\n"a" 1}')],
    ["error", "does not start", () => write("project/opencode.json", { permission: { bash: "yes" } })],
    [
      "warning",
      "runs commands with no ask",
      () => write("project/opencode.json", { permission: { bash: "allow" } }),
    ],
    [
      "warning",
      "runs edits",
      () => write("project/.opencode/opencode.json", { agent: { build: { permission: { edit: "allow" } } } }),
    ],
    ["warning", "the tools db_*", () => write("project/opencode.json", { mcp: { db: {} } })],
    ["error", "runs commands, edits, and fetches", () => vi.stubEnv("OPENCODE_PERMISSION", '{"*":"allow"}')],
    ["error", "loads no plugins", () => vi.stubEnv("OPENCODE_PURE", "1")],
    ["error", "no longer the plugin", () => rmSync(join(root, PLUGIN))],
    ["error", "which is gone", () => rmSync(join(home, "bin/shonin"))],
    ["warning", "not the one of this release", () => write(PLUGIN, `${read(PLUGIN)}\n`)],
  ])("doctor reports (%s): %s", async (level, message, spoil) => {
    await connect(opencode);
    spoil();
    expect(await problems()).toMatchObject([{ level, message: expect.stringContaining(message) }]);
  });
});

describe("Qwen Code", () => {
  const SETTINGS = ".qwen/settings.json";

  test("connect keeps comments, gives a long timeout in milliseconds, and is undone to the byte", async () => {
    const original = '\uFEFF{\n  // mine\n  "tools": { "approvalMode": "default" }\n}\n';
    const timeout = () => parse(read(SETTINGS).slice(1)).hooks.PermissionRequest[0].hooks[0].timeout;
    write(SETTINGS, original);
    await connect(qwen);
    expect([timeout(), await problems()]).toEqual([(8 * 3600 + 30) * 1000, []]);
    await connect(qwen, { wait: 60 });
    expect(timeout()).toBe(90);
    applyPlan(planDisconnect(home, qwen));
    expect(read(SETTINGS)).toBe(original);
  });

  test.each([
    ["warning", "auto mode", () => {}],
    ["error", "never asks", () => write("project/.qwen/settings.json", { tools: { approvalMode: "yolo" } })],
    ["error", "runs no hooks", () => write("project/.qwen/settings.json", { disableAllHooks: true })],
    ["error", "a comma", () => write(SETTINGS, read(SETTINGS).replace(/}\s*$/, ",}"))],
  ])("doctor reports (%s): %s", async (level, message, spoil) => {
    await connect(qwen);
    spoil();
    expect(await problems()).toMatchObject([{ level, message: expect.stringContaining(message) }]);
  });
});

test("init finds both, and doctor runs the plugin and the hook as far as the bridge", async () => {
  const bridge = await new TestBridge(home).serve();
  try {
    write(".qwen/settings.json", { tools: { approvalMode: "default" } });
    write(".config/opencode/opencode.json", {});
    const env = { PATH: "/usr/bin:/bin", CLAUDE_CONFIG_DIR: "", CODEX_HOME: "", HERMES_HOME: "" };
    const { stdout, stderr } = await runCli(home, ["init", "--dry-run"], { env });
    expect(stdout + stderr).toContain("Found OpenCode and Qwen Code.");
    await connect(opencode);
    await connect(qwen);
    const passed = (await checkAgents(home, true))
      .filter(({ level }) => level === "ok")
      .map(({ check }) => check);
    expect(passed).toEqual(expect.arrayContaining(["opencode-plugin-runs", "qwen-hook-runs"]));

    writeFileSync(join(home, "bin/shonin"), "#!/bin/sh\necho 'shonin: cannot find Node.' >&2\n");
    expect((await problems(true)).map(({ message }) => message)).toEqual([
      "The plugin of OpenCode does not work. cannot find Node.",
      "The hook of Qwen Code does not work. cannot find Node.",
    ]);
  } finally {
    await bridge.close();
  }
});
