#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { packageVersion } from "../home/paths.js";
import { ShoninError } from "../protocol/errors.js";
import { addAgentCommands } from "./commands/agents.js";
import { addAskCommands } from "./commands/asks.js";
import { addBridgeCommands } from "./commands/bridge.js";
import { addConversationCommands } from "./commands/conversations.js";
import { addDeviceCommands } from "./commands/devices.js";
import { addHostCommands } from "./commands/hosts.js";
import { addInstallCommands } from "./commands/install.js";
import { addPasskeyCommands } from "./commands/passkeys.js";
import { addReachCommands } from "./commands/reach.js";
import { addRecordCommands } from "./commands/records.js";
import { addRuleCommands } from "./commands/rules.js";
import { addServiceCommands } from "./commands/service.js";
// Command files import their heavy parts only when they run, so that `asks` and the hooks start quickly.
import { addSessionCommands } from "./commands/sessions.js";
import { addSuperviseCommands } from "./commands/supervise.js";
import { addWatchCommand } from "./commands/watch.js";
import { fail } from "./output.js";

/** Hooks are shell lines, and keys are kept private by file modes. */
const NEED_POSIX = ["init", "setup", "connect", "join", "service", "doctor", "demo"];

const program = new Command("shonin")
  .description("Answer an agent's gated tool calls from any paired device.")
  .version(packageVersion())
  .addHelpText("after", "\nExample:\n  shonin init")
  .configureOutput({ outputError: () => {} })
  .exitOverride()
  .hook("preSubcommand", (_, command) => {
    if (process.platform !== "win32" || !NEED_POSIX.includes(command.name())) return;
    throw new ShoninError(
      "failed",
      "Shōnin does not run on native Windows. Install WSL with `wsl --install`, then install Shōnin and your agent inside it.",
    );
  });

addInstallCommands(program);
addBridgeCommands(program);
addServiceCommands(program);
addDeviceCommands(program);
addReachCommands(program);
addHostCommands(program);
addPasskeyCommands(program);
addConversationCommands(program);
addSessionCommands(program);
addAskCommands(program);
addWatchCommand(program);
addRuleCommands(program);
addRecordCommands(program);
addAgentCommands(program);
addSuperviseCommands(program);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? undefined : 1),
);

/** Not awaited here: in the bundle a command's chunk imports this one, and each would wait for the other. */
export const finished: Promise<unknown> = program.parseAsync().catch((error: unknown) => {
  const ownArguments = process.argv.slice(0, process.argv.concat("--").indexOf("--"));
  const json = ownArguments.includes("--json");
  if (!(error instanceof CommanderError)) fail(error, json);
  else if (error.code === "commander.help") process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error.exitCode !== 0) fail(new ShoninError("usage", error.message.replace(/^error: /, "")), json);
});
