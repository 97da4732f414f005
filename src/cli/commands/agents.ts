import { writeSync } from "node:fs";
import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import type { HookFlags } from "../../agents/hook.js";
import type { AgentProfile } from "../../agents/profile.js";
import { ACP } from "../../agents/profiles/acp.js";
import { PROFILES } from "../../agents/profiles/index.js";
import { messageOf } from "../../protocol/errors.js";
import { AGENT_NAME, LONGEST_WAIT_MS } from "../../protocol/source-rules.js";
import { define, duration } from "../define.js";
import { note } from "../output.js";

const HOOK_WAIT = `how long an ask waits: ${PROFILES.map(({ id, waitSeconds }) => `${waitSeconds}s for ${id}`).join(", ")}`;

export function addAgentCommands(program: Command): void {
  const agent = (...more: string[]): Argument =>
    new Argument("<agent>", "the agent").choices([...PROFILES.map(({ id }) => id), ...more]);

  asHook(define(program, "connect", "Send an agent's asks and sessions here.", "shonin connect claude"), "8h")
    .addArgument(agent(ACP))
    .option("--asks-only", "send no prompts, replies or output")
    .option("--no-asks-only", "send them after all")
    .option("--keep-permissions", "do not add the settings that make OpenCode ask")
    .option("--no-keep-permissions", "add them after all")
    .option("--no-url", "go back to this host's bridge, or the one that it has joined")
    .option("--no-token-file", "forget the credential")
    .option("--no-wait", "go back to the usual wait")
    .option("--no-interactive-wait", "go back to the usual wait in an interactive session")
    .option("--no-first", "go back to asking you first")
    .addHelpText("after", "\nAn option that is left out keeps its value from the last connect.")
    .option("--yes", "do not ask for confirmation")
    .option("--dry-run", "only show what would change")
    .action(async (name, flags) => {
      const { connect, connectAcp } = await import("../connect.js");
      return name === ACP ? connectAcp(flags) : connect(profileOf(name), flags);
    });

  define(program, "disconnect", "Take back what connect changed.", "shonin disconnect claude")
    .addArgument(agent(ACP))
    .option("--yes", "do not ask for confirmation")
    .option("--dry-run", "only show what would change")
    .action(async (name, flags) => {
      const { disconnect, disconnectAcp } = await import("../connect.js");
      return name === ACP ? disconnectAcp(flags) : disconnect(profileOf(name), flags);
    });

  asHook(
    define(program, "hook", "The hook that connect installs.", "shonin hook claude < request.json"),
    "the same",
  )
    .addArgument(agent())
    .option("--sessions", "send prompts, replies and output too")
    .option("--home <folder>", "use this folder as SHONIN_HOME")
    .addOption(new Option("--shortcut", "src/cli/hook.cts reads this").hideHelp())
    .exitOverride((error) => {
      if (error.exitCode !== 0) endHook(error.message.replace(/^error: /, ""));
      throw error;
    })
    .action(hook);

  const relay = "Stand between an editor and an ACP agent, and send the agent's asks here too.";
  asSource(define(program, "acp <command...>", relay, "shonin acp -- gemini --acp"))
    .usage("[options] -- <command...>")
    .option("--wait <time>", "how long an ask waits", waitTime, 8 * 3600)
    .option("--agent <name>", "what the cards call the agent, if not what it calls itself", agentName)
    .option("--asks-only", "send no prompts, replies or output")
    .option("--home <folder>", "use this folder as SHONIN_HOME")
    .addOption(new Option("--yes").hideHelp())
    .action(async (argv, flags) => (await import("../acp.js")).acp(argv, flags));

  asSource(program.command("mcp"))
    .description("Serve the MCP tools permission_prompt and ask_user on standard input and output.")
    .option("--wait <time>", "how long an ask waits", waitTime, 600)
    .option("--agent <name>", "what the cards call the agent", agentName)
    .addHelpText("after", "\nExample:\n  claude mcp add shonin -- shonin mcp")
    .action(async (flags) => (await import("../../agents/mcp.js")).serveMcp(flags));

  const ask = "Ask for approval. Exit 0: allowed or answered; 1: denied; 3: unanswered.";
  asScript(define(program, "ask <question>", ask, 'shonin ask "Deploy?" && ./deploy'))
    .option("--option <answer>", "offer this answer, and print the one picked; repeat it", collect)
    .option("--text", "take a typed answer, and print it")
    .action(async (text, flags) => (await import("../script.js")).ask(text, flags));

  const exec = "Run a command once it is allowed. Exit: the command's own; 126: denied; 124: unanswered.";
  asScript(define(program, "exec <command...>", exec, "shonin exec -- terraform apply"))
    .usage("[options] -- <command...>")
    .action(async (argv, flags) => (await import("../script.js")).exec(argv, flags));
}

/** For a name that is one of the argument's choices. */
function profileOf(name: string): AgentProfile {
  return PROFILES.find(({ id }) => id === name) as AgentProfile;
}

function asSource(command: Command): Command {
  return command
    .option("--url <url>", "a bridge on another host or under another user")
    .option("--token-file <file>", "the credential that it issued");
}

function asHook(command: Command, interactiveWait: string): Command {
  const first = new Option("--first <who>", "who is asked first, if the agent has a reviewer of its own");
  return asSource(command)
    .option("--wait <time>", HOOK_WAIT, waitTime)
    .option(
      "--interactive-wait <time>",
      `how long it waits in an interactive session: as --wait if you give that, or else ${interactiveWait}`,
      waitTime,
    )
    .addOption(first.choices(["shonin", "reviewer"]));
}

function asScript(command: Command): Command {
  return asSource(command)
    .option("--wait <time>", "how long the ask waits", waitTime, 600)
    .option("--reason <text>", "why, for the card")
    .option("--session <id>", "name the task, so that the same ask can be allowed for all of it")
    .option("--agent <name>", "what the card calls this script", agentName, "script");
}

let hasReplied = false;

/** Whatever goes wrong, a hook gives no decision and exits 0: an agent may take exit 2 for a denial. */
function endHook(failure?: unknown): never {
  try {
    if (!hasReplied) writeSync(1, "{}\n");
    if (failure) note(`shonin: no decision: ${messageOf(failure)}`);
  } finally {
    process.exit(0);
  }
}

async function hook(agent: string, flags: HookFlags): Promise<void> {
  process.on("uncaughtException", endHook);
  let written: Promise<unknown> | undefined;
  try {
    const profile = profileOf(agent);
    if ("serve" in profile) return await profile.serve(flags).then(() => process.exit(0));
    const { runHook } = await import("../../agents/hook.js");
    await runHook(profile, flags, (output) => {
      hasReplied = true;
      written = new Promise((done) => process.stdout.write(`${JSON.stringify(output)}\n`, done));
    });
    await written;
    endHook();
  } catch (error) {
    endHook(error);
  }
}

function waitTime(value: string): number {
  const seconds = duration(value);
  if (seconds * 1000 <= LONGEST_WAIT_MS) return seconds;
  throw new InvalidArgumentError("An ask can wait for at most 7d.");
}

function agentName(value: string): string {
  if (AGENT_NAME.pattern.test(value)) return value;
  throw new InvalidArgumentError(`Give ${AGENT_NAME.rule}.`);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
