import { once } from "node:events";
import { existsSync } from "node:fs";
import { type Ask, type LogFilter, ShoninError } from "../../client/index.js";
import { deviceAccess, hostAccess, withBridge } from "../../home/access.js";
import { fileChain, verifyChain, writeChain } from "../../store/log/export.js";
import { describeLogRow } from "../describe.js";
import { confirm, type JsonOption, print } from "../output.js";
import { allAsks, isLost, liveChain, newestAsks } from "./pages.js";
import { Progress } from "./progress.js";

export interface ListOptions extends JsonOption, Omit<LogFilter, "before" | "after" | "state"> {
  outcome?: LogFilter["state"];
  page: number;
}

export function list(options: ListOptions): Promise<void> {
  const { text, source, outcome: state, unasked, since, until, page } = options;
  const filter = { text, source, state, unasked, since, until };
  const limit = options.limit ?? (page > 1 ? 100 : undefined);
  return withBridge(deviceAccess(), (client) =>
    printAsks(
      limit ? newestAsks(client, filter, limit, limit * (page - 1)) : allAsks(client, filter),
      options,
    ),
  );
}

/** Prints each page as it comes, and waits for a slow reader. */
async function printAsks(pages: AsyncIterable<Ask[]>, { json }: JsonOption): Promise<void> {
  const [open, gap, close, none] = json ? ["[", ",", "]", "[]"] : ["", "\n", "", "Nothing is in the log."];
  let isEmpty = true;
  for await (const asks of pages) {
    if (asks.length === 0) continue;
    const rows = asks.map((ask) => (json ? JSON.stringify(ask) : describeLogRow(ask)));
    if (!process.stdout.write((isEmpty ? open : gap) + rows.join(gap))) await once(process.stdout, "drain");
    isEmpty = false;
  }
  process.stdout.write(`${isEmpty ? none : close}\n`);
}

export async function exportTo(file: string, options: JsonOption): Promise<void> {
  if (existsSync(file)) throw new ShoninError("failed", `${file} already exists. Name a new file.`);
  const entries = await withBridge(deviceAccess(), (client) => writeChain(liveChain(client), file));
  print(options, { file, entries }, () => `Wrote ${entries} entries to ${file}.`);
}

export async function verify(
  file: string | undefined,
  options: JsonOption & { head?: string },
): Promise<void> {
  const progress = new Progress();
  const checks = { head: options.head, step: (done: number, total: number) => progress.show(done, total) };
  const { found } = await (file
    ? verifyChain(fileChain(file), checks)
    : withBridge(hostAccess(), (client) => verifyChain(liveChain(client), checks))
  ).finally(() => progress.end());
  print(options, found, ({ entries, signatures, head, checkpoint }) =>
    [
      `${entries} entries and ${signatures} signatures hold.`,
      ...(checkpoint
        ? [`Entries up to ${checkpoint.seq} were pruned. Their head was ${checkpoint.hash}.`]
        : []),
      `head: ${head}`,
    ].join("\n"),
  );
}

export async function prune(options: JsonOption & { before: string; yes?: boolean }): Promise<void> {
  const { before } = options;
  await confirm(
    `This moves the log's entries from before ${before} to a file in the bridge's folder. ` +
      "Their calls' results, and the sessions that were over by then, are deleted.",
    options,
  );
  const pruned = await withBridge(hostAccess(), (client) =>
    client.call("log.prune", { before }).catch((error) => {
      if (!isLost(error)) throw error;
      const message =
        "The connection to the bridge was lost. Every entry is in the log or in an export. Run this again to finish.";
      throw new ShoninError("outcome_unknown", message);
    }),
  );
  print(options, pruned, ({ entries, file, head }) =>
    file
      ? `Moved ${entries} entries to ${file}.\nhead: ${head}`
      : "No entry is that old. Nothing was pruned.",
  );
}
