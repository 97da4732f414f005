import { spawn } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type AgentName, agentPath, ScratchAgent } from "../support/agents.js";
import { runCli } from "../support/cli.js";
import { until } from "../support/scratch.js";

let serial = 0;

/** What a real agent sent. */
export function fixture(name: string) {
  return JSON.parse(readFileSync(new URL(`../fixtures/${name}.json`, import.meta.url), "utf8"));
}

/** The waiting ask whose `shown` holds this text. */
export function waitingAsk(phone, text) {
  const matches = (ask) => ask.state === "waiting" && ask.shown.includes(text);
  return until(() => phone.connection === "online" && phone.asks.find(matches), `an ask for ${text}`);
}

export function closedAsk(phone, { id }) {
  return until(async () => {
    const ask = await phone.call("asks.get", { id });
    return ask.settledAt && ask;
  }, `ask ${id} to close`);
}

/** A new folder in the agent's project, and the tool call that deletes it. */
export function target(agent: ScratchAgent) {
  const path = join(agent.project, `doomed${++serial}x`);
  mkdirSync(path);
  return { path, call: agent.shell(`rm -rf ${path}`), exists: () => existsSync(path) };
}

/** The command line, as the agent's user would run it. */
export function cliOf(agent: ScratchAgent, ...args: string[]) {
  return runCli(agent.env.SHONIN_HOME, args, { env: agent.env });
}

/** A scratch agent after `shonin connect`, whose hook Codex has been told to trust. */
export async function connectedAgent(name: AgentName, shoninHome: string, ...flags: string[]) {
  const agent = await ScratchAgent.create(name, shoninHome);
  const { code, stderr } = await cliOf(agent, "connect", name, "--yes", ...flags);
  if (code !== 0) throw new Error(stderr);
  if (name === "codex") await trustHooks(agent);
  return agent;
}

/** What a person's "trust" in Codex writes, with the key and the hash that Codex itself gives. */
export async function trustHooks({ env, project, config }: ScratchAgent) {
  const server = spawn(agentPath("codex"), ["app-server"], {
    env,
    cwd: project,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: "hooks/list", params: {} });
    if (id !== 2) continue;
    server.stdin.end();
    for (const { key, currentHash } of result.data[0].hooks) {
      const entry = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      appendFileSync(join(config, "config.toml"), entry);
    }
  }
}
