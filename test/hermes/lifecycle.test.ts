// The bridge that the plugin starts, and a Hermes that has changed under the plugin.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/demo/scripted-model.js";
import { readAddress } from "../../src/home/address.js";
import { homeFiles } from "../../src/home/paths.js";
import { installProbe, probed } from "../support/probe.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

// Reconnects our adapter as the gateway would, and gives entries ids as later releases do.
const LATER = `
import asyncio, gc, uuid
def reconnect(**_):
    adapter = next(o for o in gc.get_objects() if type(o).__name__ == "ShoninAdapter")
    async def again():
        await adapter.connect(is_reconnect=True)
        await adapter.disconnect()
        await adapter.connect(is_reconnect=True)
    asyncio.run_coroutine_threadsafe(again(), adapter._service._loop).result()
init = approval._ApprovalEntry.__init__
approval._ApprovalEntry.__init__ = lambda self, data: (data.update(request_id=uuid.uuid4().hex), init(self, data))[1]
def resolve(session_key, choice, resolve_all=False, reason=None, request_id=None):
    note("resolve", {"request_id": request_id})
    with approval._lock:
        queue = approval._gateway_queues.get(session_key, [])
        found = [entry for entry in queue if entry.data["request_id"] == request_id]
        for entry in found:
            queue.remove(entry)
            entry.result = choice
            entry.event.set()
    return len(found)
approval.resolve_gateway_approval = resolve
register_hooks = register
def register(ctx):
    register_hooks(ctx)
    ctx.register_hook("pre_tool_call", lambda args, **_: reconnect() if "reconnect" in str(args) else None)
`;

describe("the bridge that the plugin starts", () => {
  let stack: Stack;

  beforeAll(async () => {
    const prepare = async (starting: Stack) => {
      // Hermes's other processes load the plugin too, and must start nothing.
      const { hermes, env } = starting.gateway;
      await promisify(execFile)(hermes, ["-z", script(["terminal", { command: "touch ran-in-cli" }])], {
        env,
        cwd: starting.gateway.workspace,
      });
      expect(existsSync(join(starting.gateway.workspace, "ran-in-cli"))).toBe(true);
      expect(existsSync(homeFiles(starting.bridge.home).database)).toBe(false);
      installProbe(starting, LATER);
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

  test("answers by Hermes's own request id where it has them", () => {
    expect(probed(stack).filter(({ kind }) => kind === "resolve")).toEqual(
      Array(2).fill({ kind: "resolve", kw: { request_id: expect.stringMatching(/^\w{32}$/) } }),
    );
  });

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

test("when a private name is gone, the ask is left to Hermes's own prompt, and the status says why", async () => {
  // Hermes itself still finds the function, as it would under a new name.
  const renamed = `
import types
class Renamed(types.ModuleType):
    def __getattribute__(self, name):
        if name == "_get_approval_timeout":
            raise AttributeError(name)
        return super().__getattribute__(name)
approval.__class__ = Renamed`;
  const stack = await Stack.start({ prepare: (starting) => installProbe(starting, renamed) });
  try {
    expect(stack.phone.gateways[0].problems.join()).toContain("tools.approval._get_approval_timeout");
    const target = stack.target();
    const { run_id: run } = await (
      await stack.api("POST", "/v1/runs", { input: shell(target.command) })
    ).json();
    await until(
      async () =>
        (await (await stack.api("GET", `/v1/runs/${run}`)).json()).status === "waiting_for_approval",
    );
    expect(await stack.phone.call("asks.list", {})).toEqual([]);
    await stack.api("POST", `/v1/runs/${run}/approval`, { choice: "once" });
    await expect.poll(target.exists).toBe(false);
  } finally {
    await stack.close();
  }
});
