import { type Command, InvalidArgumentError, Option } from "commander";
import { define, duration, wholeNumber } from "../define.js";

const WAYS = ["telegram", "ntfy", "tailscale", "funnel", "url", "lan", "link"];

export function addInstallCommands(program: Command): void {
  define(program, "init", "Set everything up: your agents, your phone and a test ask.", "shonin init")
    .option("--yes", "ask nothing: make the changes, and take only the offers that a flag names")
    .option("--dry-run", "only show what would change for the agents")
    .option(
      "--agents <names>",
      "only these agents, separated by commas; all that are installed unless given",
      agentNames,
    )
    .option("--no-agents", "connect no agent")
    .option("--profile <name>", "a Hermes profile other than the active one")
    .option("--asks-only", "send no prompts, replies or output")
    .option("--port <n>", "the bridge's port", wholeNumber(0, 65_535))
    .option("--starter", "turn the starter rules on")
    .option("--no-starter", "do not offer them")
    .option("--service", "install the service")
    .option("--no-service", "do not offer it")
    .addOption(
      new Option("--reach <way>", "the way to your phone; link only shows a pairing link").choices(WAYS),
    )
    .addOption(new Option("--lan", "the same as --reach lan").implies({ reach: "lan" }).conflicts("reach"))
    .option(
      "--public-url <url>",
      "for url: the address at which a proxy or tunnel serves the bridge",
      httpUrl,
    )
    .option("--token-file <file>", "for telegram: a file that holds the bot's token")
    .option("--api-url <url>", "for telegram: a Bot API server of your own", httpUrl)
    .option("--server <url>", "for ntfy: the server", httpUrl)
    .option("--topic <name>", "for ntfy: the topic")
    .option("--buttons", "for ntfy: add buttons, which anybody who knows the topic can press")
    .option("--no-test", "end once the code is shown, and send no test ask")
    .option("--wait <time>", "how long to wait for the device, and then for its answer", duration, 600)
    .action(async (flags) => (await import("../init/init.js")).init(flags));

  define(program, "setup", "Install and enable the plugin in Hermes.", "shonin setup --gate write_file,patch")
    .option("--yes", "do not ask for confirmation")
    .option("--dry-run", "only show what would change")
    .option("--profile <name>", "a Hermes profile other than the active one")
    .option("--port <n>", "the bridge's port", wholeNumber(0, 65_535))
    .option("--keep-timeout", "leave approvals.timeout as it is")
    .option("--no-keep-timeout", "raise it to 600 s after all")
    .option("--gate <tools>", "ask before these tools too, separated by commas", toolNames)
    .option("--no-gate", "gate no more tools")
    .addOption(
      new Option(
        "--answer-where-safe",
        "answer asks from Telegram and chats without buttons (the default)",
      ).conflicts("answerEverywhere"),
    )
    .option("--answer-everywhere", "answer those of all other chat platforms too")
    .option("--no-answer-everywhere", "only show the asks of other chat platforms")
    .option(
      "--ask-unattended",
      "ask you about calls of webhooks, cron jobs, chat -q and kanban (the default)",
    )
    .option("--no-ask-unattended", "leave those calls to Hermes, which blocks them")
    .option("--asks-only", "send no prompts, replies or output, except those of Shōnin's own chats")
    .option("--no-asks-only", "send them, so that every conversation is a session (the default)")
    .option("--public-url <url>", "the address at which a proxy or tunnel serves the bridge", httpUrl)
    .option("--no-public-url", "forget it")
    .option("--lan", "serve HTTPS on the local network, with a self-signed certificate")
    .option("--no-lan", "stop doing so")
    .option("--tls-cert <file>", "serve HTTPS with this certificate")
    .option("--tls-key <file>", "and this key")
    .option("--no-tls", "forget both")
    .option("--https-port <n>", "the port for --lan or --tls-cert", wholeNumber(0, 65_535))
    .option("--bridge-url <url>", "use a bridge on another host or under another user", httpUrl)
    .option("--no-bridge-url", "go back to a bridge that the plugin starts")
    .option("--token-file <file>", "that bridge's credential for this gateway")
    .option("--api-url <url>", "where that bridge reaches Hermes's API server", httpUrl)
    .option("--no-api-url", "forget it")
    .addHelpText("after", "\nAn option that is left out keeps its value from the last setup.")
    .action(async ({ tls, ...flags }) => {
      const { setup } = await import("../install.js");
      await setup({ ...flags, tls: tls ? undefined : false });
    });

  define(program, "uninstall", "Take back what setup and connect changed. The log stays.", "shonin uninstall")
    .option("--yes", "do not ask for confirmation")
    .option("--dry-run", "only show what would change")
    .option("--profile <name>", "only this Hermes profile")
    .option("--all", "every Hermes home and profile that was set up")
    .action(async (flags) => (await import("../install.js")).uninstall(flags));

  define(program, "doctor", "Check the whole path from the agent to your devices.", "shonin doctor --ping")
    .option("--profile <name>", "a Hermes profile other than the active one")
    .option("--ping", "also raise a harmless ask, and wait for a device to answer it")
    .option("--wait <time>", "how long --ping waits", duration, 60)
    .action(async (flags) => (await import("../doctor.js")).doctor(flags));

  program
    .command("demo")
    .description("Try Shōnin on a real Hermes with a scripted model, in a scratch folder.")
    .option("--port <n>", "the bridge's port; any free one unless given", wholeNumber(0, 65_535), 0)
    .option("--lan", "serve HTTPS on the local network too, for a phone")
    .option("--public-url <url>", "the address at which a proxy or tunnel serves the bridge", httpUrl)
    .option("--timeout <time>", "how long each ask waits", duration, 600)
    .addHelpText("after", "\nExample:\n  shonin demo --lan")
    .action(async (flags) => (await import("../demo/demo.js")).demo(flags));
}

function agentNames(value: string): string[] {
  return value
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
}

function toolNames(value: string, earlier: string[] | false = []): string[] {
  const names = value
    .normalize("NFKC")
    .split(/[\s,、]+/)
    .filter(Boolean);
  if (names.length > 0 && names.every((name) => /^[\w.:-]+$/.test(name))) {
    return [...new Set([...(earlier || []), ...names])];
  }
  throw new InvalidArgumentError("Give tool names such as write_file,patch.");
}

function httpUrl(value: string): string {
  const url = URL.canParse(value) ? new URL(value) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search && !url.hash) {
    return url.href.replace(/\/$/, "");
  }
  throw new InvalidArgumentError("Give an address such as https://host.example, with no password or query.");
}
