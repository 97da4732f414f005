// How long a command takes from its start, against an empty `node`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cliPath } from "../dist/home/paths.js";
import { leaveWaiting, startBridge } from "./rig.mjs";
import { interleaved, rounded } from "./stats.mjs";

const HOOK_INPUT = JSON.stringify({
  hook_event_name: "PermissionRequest",
  session_id: "bench",
  cwd: "/home/user/project",
  tool_name: "Bash",
  tool_input: { command: "rm -rf build" },
});

export async function measureCommands() {
  const [paired, unpaired] = [await startBridge(), await startBridge()];
  for (const bridge of [paired, unpaired]) await leaveWaiting(bridge, 1);
  // Reading a bundle of extra certificates would slow the empty `node` too, and flatter the ratio.
  const envOf = ({ home }) => ({ PATH: process.env.PATH, SHONIN_HOME: home });
  execFileSync(process.execPath, [cliPath, "login", await paired.newCode()], { env: envOf(paired) });
  const timed = (bridge, args, input) => async () => {
    const started = performance.now();
    const child = spawn(process.execPath, args, { env: envOf(bridge), stdio: ["pipe", "ignore", "ignore"] });
    child.stdin.on("error", () => {}).end(input);
    const [code] = await once(child, "exit");
    if (code !== 0) throw new Error(`${args.join(" ")} exited with ${code}.`);
    return performance.now() - started;
  };
  const { node, asks, hook } = await interleaved(
    {
      node: timed(paired, ["-e", ""]),
      asks: timed(paired, [cliPath, "asks"]),
      // With no device paired, the hook raises its ask, has it handed back, and exits.
      hook: timed(unpaired, [cliPath, "hook", "claude"], HOOK_INPUT),
    },
    { blocks: 21, each: 1, warmUp: 1 },
  );
  const against = ({ p50 }) => ({ ms: p50, ratio: rounded(p50 / node.p50) });
  return { emptyNodeMs: node.p50, asks: against(asks), hook: against(hook) };
}
