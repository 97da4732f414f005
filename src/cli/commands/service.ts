import type { Command } from "commander";
import { define } from "../define.js";

const ACTIONS = {
  install: "Have systemd or launchd run the bridge whenever you are logged in.",
  remove: "Stop the service, and take back what install changed.",
  start: "Start a bridge that stays, with or without a service manager.",
  stop: "Stop the bridge. Waiting asks are kept.",
  restart: "Replace the running bridge with this build. Waiting asks are kept.",
  status: "Say whether a bridge runs, and whether the service is installed.",
} as const;

export function addServiceCommands(program: Command): void {
  const service = program
    .command("service")
    .description("Run the bridge as a service of this user.")
    .addHelpText("after", "\nExample:\n  shonin service install");
  for (const action of Object.keys(ACTIONS) as (keyof typeof ACTIONS)[]) {
    const command = define(service, action, ACTIONS[action], `shonin service ${action}`)
      .option("--yes", "do not ask for confirmation")
      .action(async (flags) => (await import("../service.js"))[action](flags));
    if (action === "install" || action === "remove")
      command.option("--dry-run", "only show what would change");
  }
}
