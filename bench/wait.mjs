// How long another source's ask waits while the largest cards are made, stored, sent to a device and logged.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { cliPath } from "../dist/home/paths.js";
import { REFUSED, SHAPES } from "./card.mjs";
import { call, deviceOn, helper, leaveWaiting, startBridge, startDevices } from "./rig.mjs";
import { interleaved, rounded } from "./stats.mjs";

/** None of these fits, so each is tried on every path of a call. */
const RULES = ["*.pem", "*.{key,p12}", ".env*", "**/secrets/**", "~/.ssh", "migrations/*.sql"]
  .map((path, index) => ({ action: index % 2 ? "ask" : "deny", path }))
  .concat({ action: "deny", command: "git push --force" }, { action: "allow", starter: true });

/** The whole hook, as it runs for a call that needs a person. With no device paired, it is handed back at once. */
async function usualHookMs({ home }) {
  const { PATH, HOME } = process.env;
  const input = JSON.stringify({
    hook_event_name: "PermissionRequest",
    session_id: "bench",
    cwd: home,
    tool_name: "Bash",
    tool_input: { command: "rm -rf src" },
  });
  const hook = () => {
    const started = performance.now();
    const env = { PATH, HOME, SHONIN_HOME: home };
    execFileSync(process.execPath, [cliPath, "hook", "claude"], { env, input, stdio: "pipe" });
    return performance.now() - started;
  };
  return (await interleaved({ hook }, { blocks: 9, each: 1, warmUp: 1 })).hook.p50;
}

/** From raising a short ask until the bridge has queued it. */
async function waitOf(source) {
  const withdrawal = new AbortController();
  const started = performance.now();
  await source.ask({ call: call(0), signal: withdrawal.signal, onRaised: () => withdrawal.abort() });
  return performance.now() - started;
}

export async function measureWait() {
  const bridge = await startBridge();
  await leaveWaiting(bridge, 1);
  const hookMs = await usualHookMs(bridge);
  await startDevices(bridge, {});
  await (await deviceOn(bridge)).changeRules({ op: "add", rules: RULES });
  const [large, other] = [helper("large-source.mjs"), bridge.source("other")];
  const longestWaitFor = (shape) => async () => {
    let [isRaised, longestMs] = [false, 0];
    large.send({ url: bridge.url, token: bridge.token("source"), shape });
    void once(large, "message").then(() => (isRaised = true));
    for (; !isRaised; await sleep(10)) {
      if (large.exitCode !== null) throw new Error(`"${shape}" was not raised.`);
      longestMs = Math.max(longestMs, await waitOf(other));
    }
    return longestMs;
  };
  const measures = Object.fromEntries(
    Object.keys({ ...SHAPES, ...REFUSED }).map((shape) => [shape, longestWaitFor(shape)]),
  );
  const waits = Object.entries(await interleaved(measures, { blocks: 3, each: 1 }));
  const against = ([shape, { p50 }]) => [shape, { longestMs: p50, hooks: rounded(p50 / hookMs) }];
  return { hookMs, ...Object.fromEntries(waits.map(against)) };
}
