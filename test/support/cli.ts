import { spawn } from "node:child_process";
import { once } from "node:events";
import { cliPath } from "../../src/home/paths.js";

/** Starts the built command line. `output` fills as it runs, and `exited` gives its exit code. */
export function spawnCli(home, args, { env = {}, input = "", cwd = undefined, nodeFlags = [] }: any = {}) {
  const child = spawn(process.execPath, [...nodeFlags, cliPath, ...args], {
    cwd,
    env: { ...process.env, LANG: "C.UTF-8", SHONIN_HOME: home, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  return { child, output, exited: once(child, "close").then(([code]) => code) };
}

/** Runs the built command line to its end. `json` is its parsed output under --json. */
export async function runCli(home, args, options = {}) {
  const { output, exited } = spawnCli(home, args, options);
  const code = await exited;
  return { code, ...output, json: args.includes("--json") ? JSON.parse(output.stdout) : undefined };
}
