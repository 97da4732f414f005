import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { packageVersion } from "../../../home/paths.js";
import { ShoninError } from "../../../protocol/errors.js";
import type { Launch, SupervisedRun } from "../../profile.js";

const EVENTS = ["UserPromptSubmit", "PreToolUse", "Stop", "SubagentStop", "Interrupt"];
const LIST_HOOKS_MS = 30_000;

/** Codex says nothing before its first turn, but shows the cursor only while its prompt has the focus. */
export const launch: Launch = { promptSign: "cursor", argumentsFor };

async function argumentsFor({
  program,
  theirs,
  hookCommand: command,
  server,
  env,
}: SupervisedRun): Promise<string[]> {
  const { stringify: quote } = JSON;
  const set = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
  const handler = `[{hooks=[{type="command",command=${quote(command)}}]}]`;
  const hooks = set(EVENTS.map((event) => `hooks.${event}=${handler}`));
  // Codex skips a hook that it does not trust. This trusts ours alone, and for this run alone.
  const trusted = (await listCodexHooks(program, hooks))
    .filter((hook) => hook.command === command)
    .map(({ key, currentHash }) => `${quote(key)}={trusted_hash=${quote(currentHash)}}`);
  if (trusted.length === 0) {
    throw new ShoninError("failed", "Codex has hooks turned off, so there is no safe time to type to it.");
  }
  return [
    // The daemon would run hooks in the environment of whichever Codex started it.
    ...(theirs.includes("--no-daemon") ? [] : ["--no-daemon"]),
    ...hooks,
    ...set([
      `hooks.state={${trusted.join(",")}}`,
      `mcp_servers.${server.name}.command=${quote(server.command)}`,
      `mcp_servers.${server.name}.args=${quote(server.args)}`,
      `mcp_servers.${server.name}.required=true`,
      `mcp_servers.${server.name}.default_tools_approval_mode="approve"`,
      ...Object.entries(env).map(([name, value]) => `shell_environment_policy.set.${name}=${quote(value)}`),
    ]),
    ...theirs,
  ];
}

interface CodexHook {
  key: string;
  command: string;
  currentHash: string;
}

async function listCodexHooks(file: string, flags: string[]): Promise<CodexHook[]> {
  const server = spawn(file, [...flags, "app-server"], { timeout: LIST_HOOKS_MS });
  let complaint = "";
  server.stderr.on("data", (text) => {
    complaint += text;
  });
  server.on("error", (error) => {
    complaint += error.message;
  });
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "shonin", version: packageVersion() } } },
    { id: 2, method: "hooks/list", params: { cwds: [process.cwd()] } },
  ];
  server.stdin.on("error", () => {}).write(requests.map((each) => `${JSON.stringify(each)}\n`).join(""));
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result, error } = line.startsWith("{") ? JSON.parse(line) : ({} as never);
    if (id !== 2) continue;
    server.stdin.end();
    server.stdout.resume();
    if (result) return result.data[0]?.hooks ?? [];
    complaint = error?.message ?? "";
    break;
  }
  throw new ShoninError("failed", `Codex did not list its hooks. ${complaint}`.trim());
}
