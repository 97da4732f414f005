import type { Command } from "commander";
import { define } from "../define.js";
import type { WatchOptions } from "../watch/watch.js";

export function addWatchCommand(program: Command): void {
  define(program, "watch", "Show the live queue, and answer it by typing.", "shonin watch")
    .option("--strict", "escape all that is not printable ASCII")
    .addHelpText(
      "after",
      "\nWith --json it prints a line for each ask that arrives or ends, and reads nothing.",
    )
    .action(async (options: WatchOptions) => (await import("../watch/watch.js")).watch(options));
}
