import { join } from "node:path";
import { writeAtomically } from "../../../home/files.js";
import type { Launch, SupervisedRun } from "../../profile.js";

const EVENTS = ["UserPromptSubmit", "PreToolUse", "Stop", "SubagentStop", "StopFailure"];

export const launch: Launch = { promptSign: "session", argumentsFor };

/** A plugin carries the hooks, since the person's own `--settings` would replace ours. */
function argumentsFor({ theirs, folder, hookCommand, server }: SupervisedRun): string[] {
  const { name, tool, command, args } = server;
  const write = (file: string, value: object): string => {
    writeAtomically(join(folder, file), JSON.stringify(value));
    return join(folder, file);
  };
  const hooks = [{ type: "command", command: hookCommand }];
  write("plugin/.claude-plugin/plugin.json", { name: "shonin-supervisor" });
  write("plugin/hooks/hooks.json", {
    hooks: {
      SessionStart: [{ matcher: "startup|resume|clear|fork", hooks }],
      ...Object.fromEntries(EVENTS.map((event) => [event, [{ hooks }]])),
    },
  });
  const servers = write("mcp.json", {
    mcpServers: { [name]: { command, args, alwaysLoad: true } },
  });
  return [
    `--mcp-config=${servers}`,
    `--allowedTools=mcp__${name}__${tool}`,
    // Last, since the two flags above would take the person's prompt for one more value.
    `--plugin-dir=${join(folder, "plugin")}`,
    ...theirs,
  ];
}
