// A real agent in a terminal, started in the usual way.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { processes } from "../../src/home/processes.js";
import { agentPath, type ScratchAgent } from "../support/agents.js";
import { Terminal } from "../support/pty.js";
import { until } from "../support/scratch.js";

/** It is closed when the test ends, and its screen is printed if the test failed. */
export function openTerminal(agent: ScratchAgent, prompt: string, flags: string[] = []) {
  const args = [...(agent.name === "claude" ? ["--permission-mode", "manual"] : []), ...flags, prompt];
  const terminal = new Terminal(agentPath(agent.name), args, { env: agent.env, cwd: agent.project });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(terminal.screen());
    await terminal.close();
  });
  return terminal;
}

/** Lets this Codex start its shared server, as it does by default. Gives what ends that server. */
export function useSharedServer({ config }: ScratchAgent) {
  const file = join(config, "config.toml");
  writeFileSync(file, readFileSync(file, "utf8").replace("daemon_auto_start = false\n", ""));
  return async () => {
    // The server and its updater run from a copy of Codex inside this scratch home.
    for (const { pid, command } of await processes())
      if (command.startsWith(config)) process.kill(pid, "SIGKILL");
  };
}

export function git({ project }: ScratchAgent, ...args: string[]) {
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
    cwd: project,
  });
}

/** The session with this task, once it fits. */
export function sessionFor(phone, task: string, fits = (_session) => true) {
  const find = async () =>
    (await phone.call("sessions.list", {})).find((each) => each.task?.includes(task) && fits(each));
  return until(find, `the session for ${task} to be ${fits}`).catch(async (error) => {
    console.error(await phone.call("sessions.list", {}));
    throw error;
  });
}
