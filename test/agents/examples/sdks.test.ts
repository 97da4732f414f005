// The examples for agent SDKs, each on its real SDK with a scripted model.
import { execFile } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { homeFiles, packageRoot } from "../../../src/home/paths.js";
import { agentPath } from "../../support/agents.js";
import { TestBridge } from "../../support/bridge.js";
import { modulesOf } from "../../support/packages.mjs";
import { removeFolder, scratchFolder } from "../../support/scratch.js";
import { connectedAgent, target, waitingAsk } from "../support.js";

const NO_BRIDGE = "http://127.0.0.1:0";
const bridge = new TestBridge();
let phone;

beforeAll(async () => {
  phone = await (await bridge.serve()).device();
});
afterAll(() => bridge.close());

/** A project that has an example, its SDK and Shōnin. */
function projectWith(example: string, pin: string) {
  const root = scratchFolder();
  const cwd = join(root, "project");
  onTestFinished(() => removeFolder(root));
  mkdirSync(join(cwd, "node_modules"), { recursive: true });
  symlinkSync(modulesOf(pin), join(root, "node_modules"));
  symlinkSync(packageRoot, join(cwd, "node_modules/shonin"));
  copyFileSync(join(packageRoot, "examples", example), join(cwd, example));
  const run = (args: string[], env: object, url = bridge.url) =>
    promisify(execFile)(process.execPath, [example, url, homeFiles(bridge.home).sourceToken, ...args], {
      cwd,
      env: { ...env },
    });
  return { cwd, run };
}

test("the Claude Agent SDK runs only the call that is allowed, with one card though Claude Code is connected", async () => {
  const claude = await connectedAgent("claude", bridge.home);
  onTestFinished(() => claude.close());
  const { run } = projectWith("claude-agent-sdk.mjs", "claude-sdk");
  const [kept, gone] = [target(claude), target(claude)];
  const prompt = claude.model.script(kept.call, gone.call);
  const ran = run([prompt], { ...claude.env, CLAUDE_CODE_EXECUTABLE: agentPath("claude") });
  await phone.decide(await waitingAsk(phone, kept.path), { choice: "deny", text: "Still needed" });
  await phone.decide(await waitingAsk(phone, gone.path), { choice: "once" });
  expect((await ran).stdout).toBe("ALLDONE\n");
  expect([kept.exists(), gone.exists()]).toEqual([true, false]);
  expect(claude.model.results(prompt)[0]).toContain("Still needed");
  expect((await phone.call("log.list", {})).asks).toHaveLength(2);
});

test("the Vercel AI SDK runs only the call that is allowed, and none without a bridge", async () => {
  const { cwd, run } = projectWith("vercel-ai-sdk.mjs", "ai-sdk");
  copyFileSync(join(import.meta.dirname, "scripted-provider.mjs"), join(cwd, "provider.mjs"));
  const env = { NODE_OPTIONS: "--import ./provider.mjs" };
  const exists = () => existsSync(join(cwd, "old.log"));
  writeFileSync(join(cwd, "old.log"), "");

  await expect(run(["scripted", "old.log"], env, NO_BRIDGE)).rejects.toThrow("bridge_unreachable");
  const denied = run(["scripted", "old.log"], env);
  await phone.decide(await waitingAsk(phone, "old.log"), { choice: "deny", text: "Still needed" });
  expect((await denied).stdout).toContain("Still needed");
  expect(exists()).toBe(true);

  const allowed = run(["scripted", "old.log"], env);
  await phone.decide(await waitingAsk(phone, "old.log"), { choice: "once" });
  expect((await allowed).stdout).toContain("Deleted.");
  expect(exists()).toBe(false);
});
