// How long a command takes from its start, against an empty `node`.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { wordsOf } from "../dist/agents/quote.js";
import { cliPath, homeFiles } from "../dist/home/paths.js";
import { later, leaveWaiting, scratchFolder, startBridge } from "./rig.mjs";
import { interleaved, rounded } from "./stats.mjs";

const inputFor = (cwd, command) =>
  JSON.stringify({
    hook_event_name: "PermissionRequest",
    session_id: "bench",
    cwd,
    tool_name: "Bash",
    tool_input: { command },
  });

/** The hook's command line, as `connect` writes it for this bridge. */
function hookLine(env) {
  execFileSync(process.execPath, [cliPath, "connect", "claude", "--yes"], { env, stdio: "ignore" });
  const { hooks } = JSON.parse(readFileSync(join(env.CLAUDE_CONFIG_DIR, "settings.json"), "utf8"));
  return wordsOf(hooks.PermissionRequest[0].hooks[0].command);
}

/** The hook's first script, with a socket that answers at once in the bridge's place. */
function scriptAlone() {
  const home = scratchFolder();
  const server = createServer({ allowHalfOpen: true }, (socket) =>
    socket.resume().on("end", () => socket.end("0\n")),
  );
  server.listen(homeFiles(home).hookSocket);
  later(() => server.close());
  return [process.execPath, join(cliPath, "../hook.cjs"), "hook", "claude", "--shortcut", "--home", home];
}

export async function measureCommands() {
  const [paired, unpaired] = [await startBridge(), await startBridge()];
  for (const bridge of [paired, unpaired]) await leaveWaiting(bridge, 1);
  const { PATH, HOME } = process.env;
  const envOf = ({ home }) => ({ PATH, HOME, SHONIN_HOME: home, CLAUDE_CONFIG_DIR: join(home, "claude") });
  for (const args of [
    ["login", await paired.newCode()],
    ["rules", "starter", "--yes"],
  ])
    execFileSync(process.execPath, [cliPath, ...args], { env: envOf(paired), stdio: "ignore" });
  const repo = scratchFolder();
  execFileSync("git", ["init", "-q", repo]);

  /** The time until it has exited. It must have printed what is expected. */
  const timed =
    (bridge, [program, ...args], input, expected = "") =>
    async () => {
      const started = performance.now();
      const child = spawn(program, args, {
        env: envOf(bridge),
        cwd: repo,
        stdio: ["pipe", "pipe", "ignore"],
      });
      child.stdin.on("error", () => {}).end(input);
      const output = text(child.stdout);
      const [code] = await once(child, "exit");
      const ms = performance.now() - started;
      if (code !== 0 || !(await output).includes(expected))
        throw new Error(`${args.join(" ")} gave ${code}: ${await output}`);
      return ms;
    };
  const { node, ...commands } = await interleaved(
    {
      node: timed(paired, [process.execPath, "-e", ""]),
      asks: timed(paired, [process.execPath, cliPath, "asks"]),
      hookScriptAlone: timed(paired, scriptAlone(), inputFor(repo, "npm test"), "0\n"),
      hookAllowedByRule: timed(
        paired,
        hookLine(envOf(paired)),
        inputFor(repo, "npm test 2>&1 | tail -5"),
        '"allow"',
      ),
      // With no device paired, the hook raises its ask, has it handed back, and exits.
      hookHandedBack: timed(unpaired, hookLine(envOf(unpaired)), inputFor(repo, "rm -rf src"), "{}"),
    },
    { blocks: 41, each: 1, warmUp: 3 },
  );
  const against = ([name, { p50 }]) => [name, { ms: p50, ratio: rounded(p50 / node.p50) }];
  return { emptyNodeMs: node.p50, ...Object.fromEntries(Object.entries(commands).map(against)) };
}
