import type { Command } from "commander";
import { define } from "../define.js";

export function addHostCommands(program: Command): void {
  const command = (usage: string, description: string, example: string): Command =>
    define(program, usage, description, example).option("--yes", "do not ask for confirmation");

  command(
    "invite <name>",
    "Make a one-time link with which another host sends its asks here. That host can ask, and cannot decide.",
    "shonin invite build-server",
  )
    .option("--gateway", "also let it link a Hermes gateway, which would be sent your chat")
    .action(async (name, flags) => (await import("../join.js")).invite(name, flags));

  command(
    "join <link>",
    "Send this host's asks to the bridge that made the link.",
    "shonin join 'https://box.tail1234.ts.net/#join=CODE'",
  ).action(async (link, flags) => (await import("../join.js")).join(link, flags));

  command("leave", "Take back join, and give up this host's credential.", "shonin leave").action(
    async (flags) => (await import("../join.js")).leave(flags),
  );
}
