// The flags that give one run of an agent our hooks and our MCP server. The person's settings stay as they are.
import { spawn } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { writeAtomically } from "../../home/files.js";
import { cliPath, packageVersion } from "../../home/paths.js";
import { ShoninError } from "../../protocol/errors.js";
import { SERVER_NAME, TOOL_NAME } from "./request.js";
import type { TypistPorts } from "./typist.js";

/** No secret: it makes whatever the agent runs say whose asks its own are. */
export const MARKER = { SHONIN_SUPERVISOR: "1" };

export interface Agent {
  title: string;
  promptSign: TypistPorts["promptSign"];
  /** All of the agent's arguments: ours, then the person's. */
  argumentsFor(file: string, theirs: string[], folder: string): string[] | Promise<string[]>;
}

const AGENTS: Record<string, Agent> = {
  claude: { title: "Claude Code", promptSign: "session", argumentsFor: claudeArguments },
  codex: { title: "Codex", promptSign: "cursor", argumentsFor: codexArguments },
};

const SHARED_EVENTS = ["UserPromptSubmit", "PreToolUse", "Stop", "SubagentStop"];
const LIST_HOOKS_MS = 30_000;

export function findAgent(command: string): Agent & { file: string } {
  const agent = AGENTS[/^(claude|codex)\b/.exec(basename(command))?.[0] ?? ""];
  if (!agent) throw new ShoninError("usage", `The supervisor must be claude or codex, not "${command}".`);
  const folders = command.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter);
  const file = folders.map((folder) => resolve(folder, command)).find(isExecutable);
  if (!file) throw new ShoninError("failed", `Cannot find ${command}. Install it, or give its path.`);
  return { ...agent, file };
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function hookCommand(folder: string): string {
  const words = [process.execPath, cliPath, "supervisor-hook", folder];
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}

function serverOf(folder: string): { command: string; args: string[] } {
  return { command: process.execPath, args: [cliPath, "supervisor-mcp", folder] };
}

/** A plugin carries the hooks, since the person's own `--settings` would replace ours. */
function claudeArguments(_file: string, theirs: string[], folder: string): string[] {
  const write = (name: string, value: object): string => {
    writeAtomically(join(folder, name), JSON.stringify(value));
    return join(folder, name);
  };
  const hooks = [{ type: "command", command: hookCommand(folder) }];
  write("plugin/.claude-plugin/plugin.json", { name: "shonin-supervisor" });
  write("plugin/hooks/hooks.json", {
    hooks: {
      SessionStart: [{ matcher: "startup|resume|clear|fork", hooks }],
      ...Object.fromEntries([...SHARED_EVENTS, "StopFailure"].map((event) => [event, [{ hooks }]])),
    },
  });
  const servers = write("mcp.json", {
    mcpServers: { [SERVER_NAME]: { ...serverOf(folder), alwaysLoad: true } },
  });
  return [
    `--mcp-config=${servers}`,
    `--allowedTools=mcp__${SERVER_NAME}__${TOOL_NAME}`,
    // Last, since the two flags above would take the person's prompt for one more value.
    `--plugin-dir=${join(folder, "plugin")}`,
    ...theirs,
  ];
}

async function codexArguments(file: string, theirs: string[], folder: string): Promise<string[]> {
  const { stringify: quote } = JSON;
  const set = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
  const command = hookCommand(folder);
  const handler = `[{hooks=[{type="command",command=${quote(command)}}]}]`;
  const hooks = set([...SHARED_EVENTS, "Interrupt"].map((event) => `hooks.${event}=${handler}`));
  // Codex skips a hook that it does not trust. This trusts ours alone, and for this run alone.
  const trusted = (await listCodexHooks(file, hooks))
    .filter((hook) => hook.command === command)
    .map(({ key, currentHash }) => `${quote(key)}={trusted_hash=${quote(currentHash)}}`);
  if (trusted.length === 0) {
    throw new ShoninError("failed", "Codex has hooks turned off, so there is no safe time to type to it.");
  }
  const server = serverOf(folder);
  return [
    // The daemon would run hooks in the environment of whichever Codex started it.
    ...(theirs.includes("--no-daemon") ? [] : ["--no-daemon"]),
    ...hooks,
    ...set([
      `hooks.state={${trusted.join(",")}}`,
      `mcp_servers.${SERVER_NAME}.command=${quote(server.command)}`,
      `mcp_servers.${SERVER_NAME}.args=${quote(server.args)}`,
      `mcp_servers.${SERVER_NAME}.required=true`,
      `mcp_servers.${SERVER_NAME}.default_tools_approval_mode="approve"`,
      ...Object.entries(MARKER).map(
        ([name, value]) => `shell_environment_policy.set.${name}=${quote(value)}`,
      ),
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
