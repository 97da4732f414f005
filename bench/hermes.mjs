// What the plugin adds to a real Hermes tool call that needs no approval.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ScratchGateway } from "../dist/cli/demo/gateway.js";
import { script } from "../dist/cli/demo/scripted-model.js";
import { applySetup } from "../dist/setup/setup.js";
import { later, leaveWaiting, scratchFolder, startBridge } from "./rig.mjs";
import { percentiles, rounded } from "./stats.mjs";

const [RUNS, CALLS] = [5, 40];

// A second plugin, which times our hooks on the agent's thread, and reads the clock of the thread that sends.
const STOPWATCH = `
import json, os, threading, time
from hermes_cli.plugins import get_plugin_manager
spent, rows = [0.0], []
def untimed(work):
    def run(*args):
        start = time.perf_counter()
        try:
            return work(*args)
        finally:
            spent[0] -= time.perf_counter() - start
    return run
def timed(hook):
    def run(**kw):
        if "next_call" in kw:
            kw["next_call"] = untimed(kw["next_call"])
        start = time.perf_counter()
        result = hook(**kw)
        spent[0] += time.perf_counter() - start
        if hook.__name__ == "post_tool_call":
            writer = next(t for t in threading.enumerate() if t.name == "shonin-write")
            rows.append([spent[0], time.clock_gettime(time.pthread_getcpuclockid(writer.ident))])
            spent[0] = 0.0
        return result
    return run
def before(**_):
    manager = get_plugin_manager()
    for name in ("tool_request", "pre_tool_call", "tool_execution", "post_tool_call"):
        hooks = manager._hooks.get(name) or manager._middleware[name]
        hooks[:] = [timed(hook) if hook.__name__ == name else hook for hook in hooks]
def after(**_):
    with open(os.path.join(os.environ["HERMES_HOME"], "stopwatch.json"), "w") as out:
        json.dump(rows, out)
def register(ctx):
    ctx.register_hook("pre_llm_call", before)
    ctx.register_hook("post_llm_call", after)
`;

export async function measureHermes() {
  const bridge = await startBridge();
  await leaveWaiting(bridge, 1);
  const gateway = await ScratchGateway.create({
    home: scratchFolder(),
    config: { plugins: { enabled: ["stopwatch"] } },
  });
  later(() => gateway.close());
  const folder = join(gateway.home, "plugins/stopwatch");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "plugin.yaml"), "name: stopwatch\n");
  writeFileSync(join(folder, "__init__.py"), STOPWATCH);
  await applySetup({ hermesHome: gateway.home, shoninHome: bridge.home });
  await gateway.start();

  const headers = { authorization: `Bearer ${gateway.key}`, "content-type": "application/json" };
  const steps = Array.from({ length: CALLS }, (_, index) => ["terminal", { command: `echo ${index}` }]);
  for (let run = 0; run < RUNS; run++) {
    const body = JSON.stringify({ input: script(...steps) });
    const { run_id } = await (
      await fetch(`${gateway.url}/v1/runs`, { method: "POST", headers, body })
    ).json();
    await (await fetch(`${gateway.url}/v1/runs/${run_id}/events`, { headers })).text();
  }
  await sleep(200);
  const rows = JSON.parse(readFileSync(join(gateway.home, "stopwatch.json"), "utf8"));
  const senderMs = ((rows.at(-1)[1] - rows[0][1]) * 1000) / (rows.length - 1);
  return {
    calls: rows.length,
    hooksMs: percentiles(rows.map(([seconds]) => seconds * 1000)),
    senderCpuMs: rounded(senderMs),
  };
}
