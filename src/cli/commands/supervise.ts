import { json } from "node:stream/consumers";
import { type Command, InvalidArgumentError } from "commander";
import { hostAccess } from "../../home/access.js";
import { define, duration } from "../define.js";
import { note } from "../output.js";

export function addSuperviseCommands(program: Command): void {
  define(
    program,
    "supervise <agent> [arguments...]",
    "Run an agent here, and have it review asks before they reach you.",
    'shonin supervise --source hermes -- claude "Allow only what stays inside ~/scratch."',
  )
    .requiredOption(
      "--source <names>",
      "whose asks it reviews: agents or sources, with commas between",
      names,
    )
    .option("--wait <time>", "how long it may be silent before an ask passes to you", wait, 120)
    .option("--name <name>", "what the log calls it")
    .action(
      async (command: string, args: string[], options: { source: string[]; wait: number; name?: string }) => {
        const { supervise } = await import("../supervise/supervise.js");
        const terms = { sources: options.source, waitSeconds: options.wait };
        process.exitCode = await supervise({
          command,
          args,
          terms,
          name: options.name,
          issuer: hostAccess(),
          note,
        });
      },
    );

  // These two are started by the supervising agent.
  program.command("supervisor-mcp <folder>", { hidden: true }).action(async (folder: string) => {
    await (await import("../supervise/mcp.js")).serveAnswerTool(folder);
  });
  program.command("supervisor-hook <folder>", { hidden: true }).action(async (folder: string) => {
    const { sendSignal, signalOf } = await import("../supervise/signals.js");
    const signal = signalOf((await json(process.stdin)) as Record<string, string>);
    if (signal) await sendSignal(folder, signal);
  });
}

function names(value: string, earlier: string[] = []): string[] {
  const given = value.split(",").map((name) => name.trim());
  if (given.includes("")) throw new InvalidArgumentError("Give names such as hermes,codex.");
  return [...earlier, ...given];
}

function wait(value: string): number {
  if (duration(value) > 3600) throw new InvalidArgumentError("Give at most 1h.");
  return duration(value);
}
