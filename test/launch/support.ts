import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "../../src/cli/demo/gateway.js";
import { homeFiles } from "../../src/home/paths.js";
import { updateSettings } from "../../src/home/settings.js";
import { cli } from "../setup/support.js";
import { TestBridge } from "../support/bridge.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

const PYTHON = execFileSync("python3", ["-c", "import sys; print(sys.executable)"]).toString().trim();
const REQUEST = readFileSync(join(import.meta.dirname, "../fixtures/claude-code/hook-interactive-bash.json"));

/** A person's home folder, with a SHONIN_HOME whose path needs quoting everywhere. No bridge runs yet. */
export async function machine(moreEnv = {}) {
  const root = scratchFolder();
  const bridge = new TestBridge(join(root, "it's 100% $承認 & <more>"));
  onTestFinished(async () => {
    await bridge.close();
    removeFolder(root);
  });
  const port = await freePort();
  updateSettings(bridge.home, { port });
  const env = { HOME: root, SHONIN_HOME: bridge.home, ...moreEnv };
  return {
    root,
    bridge,
    port,
    env,
    shonin: cli(env),
    doctor: async (path = undefined) => JSON.parse((await cli(env, path)("doctor", "--json")).stdout),
    /** Runs the command that `connect claude` wrote, with a recorded request. */
    hook(hookEnv = {}) {
      const { hooks } = JSON.parse(readFileSync(join(root, ".claude/settings.json"), "utf8"));
      const child = spawn("/bin/sh", ["-c", hooks.PermissionRequest[0].hooks[0].command], {
        env: { HOME: root, PATH: "/usr/bin:/bin", ...hookEnv },
      });
      child.stdin.on("error", () => {}).end(REQUEST);
      const [stdout, stderr] = [child.stdout, child.stderr].map(async (stream) =>
        (await stream.toArray()).join(""),
      );
      return once(child, "close").then(async ([code]) => ({
        code,
        stdout: await stdout,
        stderr: await stderr,
      }));
    },
    logged: (message) => {
      const { log } = homeFiles(bridge.home);
      return (existsSync(log) ? readFileSync(log, "utf8") : "")
        .split("\n")
        .filter((line) => line.includes(`"msg":"${message}"`)).length;
    },
  };
}

/** The environment in which only this one of `systemctl` and `launchctl` has a manager behind it, or neither. */
export function withManager(program: "systemctl" | "launchctl" | "none") {
  const bin = scratchFolder();
  onTestFinished(() => removeFolder(bin));
  for (const name of ["systemctl", "launchctl"]) {
    const script = `#!/bin/sh\nexec node '${import.meta.dirname}/manager.mjs' ${name} "$@"`;
    writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  symlinkSync(process.execPath, join(bin, "node"));
  return { PATH: `${bin}:/usr/bin:/bin`, MANAGER: program, PYTHON };
}
