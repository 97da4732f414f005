// The bridge that the plugin starts.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { readAddress } from "../../src/home/address.js";
import { homeFiles } from "../../src/home/paths.js";
import { installProbe } from "../support/probe.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

// Reconnects our adapter as the gateway would.
const RECONNECT = `
import asyncio, gc
def reconnect(**_):
    adapter = next(o for o in gc.get_objects() if type(o).__name__ == "ShoninAdapter")
    async def again():
        await adapter.connect(is_reconnect=True)
        await adapter.disconnect()
        await adapter.connect(is_reconnect=True)
    asyncio.run_coroutine_threadsafe(again(), adapter._loop).result()
register_hooks = register
def register(ctx):
    register_hooks(ctx)
    ctx.register_hook("pre_tool_call", lambda args, **_: reconnect() if "reconnect" in str(args) else None)
`;

describe("the bridge that the plugin starts", () => {
  let stack: Stack;

  beforeAll(async () => {
    const prepare = async (starting: Stack) => {
      // Hermes's other processes load the plugin too, and start nothing until they ask.
      const { hermes, env } = starting.gateway;
      await promisify(execFile)(hermes, ["-z", script(["terminal", { command: "touch ran-in-cli" }])], {
        env,
        cwd: starting.gateway.workspace,
      });
      expect(existsSync(join(starting.gateway.workspace, "ran-in-cli"))).toBe(true);
      expect(existsSync(homeFiles(starting.bridge.home).database)).toBe(false);
      installProbe(starting, RECONNECT);
    };
    stack = await Stack.start({ prepare, env: { SOME_PROVIDER_KEY: "private" } });
    await stack.bridge.login();
  });
  afterAll(() => stack?.close());

  test("keeps its files private, and gets none of the gateway's keys", async () => {
    const { home, pid } = stack.bridge;
    const { database, hostToken, sourceToken, device, log } = homeFiles(home);
    const modes = [home, database, hostToken, sourceToken, device, log].map(
      (path) => statSync(path).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o600, 0o600, 0o600, 0o600, 0o600]);
    const { stdout } = await promisify(execFile)("ps", ["eww", "-p", `${pid}`]);
    expect(stdout).toContain("SHONIN_HOME");
    const seen = [
      stdout,
      JSON.stringify(await stack.phone.call("status", {})),
      readFileSync(log, "utf8"),
    ].join();
    for (const secret of ["SOME_PROVIDER_KEY", stack.gateway.key]) expect(seen).not.toContain(secret);
  });

  test.each(["chat", "run"] as const)(
    "is restarted after kill -9, and a %s's ask is answerable under its id",
    async (path) => {
      const target = stack.target();
      await stack.begin(path, shell(target.command));
      const { id } = await stack.ask(target.command);
      await stack.bridge.kill();
      await stack.phone.refresh();
      await stack.linked();
      expect((await stack.bridge.cli("asks", "--json")).json).toMatchObject([{ id, state: "waiting" }]);
      expect((await stack.bridge.cli("allow", id)).code).toBe(0);
      await expect.poll(target.exists).toBe(false);
    },
  );

  test("stays the only one when the adapter reconnects, and a second `serve` exits 1", async () => {
    const [{ pid }, target] = [stack.bridge, stack.target()];
    await stack.begin(
      "run",
      script(["terminal", { command: "echo reconnect" }], ["terminal", { command: target.command }]),
    );
    await stack.phone.decide(await stack.ask(target.command), { choice: "once" });
    await expect.poll(target.exists).toBe(false);
    const second = await stack.bridge.cli("serve", "--port", "0");
    expect([second.code, stack.bridge.pid, stack.phone.gateways.length]).toEqual([1, pid, 1]);
    expect(second.stderr).toContain(
      `Another bridge is already running in ${stack.bridge.home} (process ${pid}`,
    );
  });

  test("exits soon after its gateway, whose stop is not logged as a denial", async () => {
    const target = stack.target();
    await stack.begin("chat", shell(target.command));
    const { id } = await stack.ask(target.command);
    await stack.gateway.stop();
    await until(() => readAddress(stack.bridge.home) === null, "the bridge to exit");
    await stack.bridge.serve();
    expect((await stack.bridge.cli("show", id, "--json")).json).toMatchObject({
      state: "cancelled",
      choice: null,
      by: null,
    });
    expect(target.exists()).toBe(true);
  });
});
