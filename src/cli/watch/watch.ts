import { ShoninClient } from "../../client/index.js";
import { deviceAccess } from "../../home/access.js";
import { describeAsk, outcomeOf } from "../describe.js";
import { type JsonOption, note, print } from "../output.js";
import { AskConsole } from "./console.js";
import { follow } from "./follow.js";

export interface WatchOptions extends JsonOption {
  strict?: boolean;
}

/** Runs until the person quits, or the bridge refuses this device. */
export async function watch(options: WatchOptions): Promise<void> {
  const client = new ShoninClient(deviceAccess());
  // Piped input was written before its ask was shown, so it can answer nothing.
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY && !options.json;
  const terminal = isInteractive ? new AskConsole(client, options) : undefined;
  if (!terminal && !options.json) note("This is not a terminal, so asks are shown and no answer is read.");
  follow(
    client,
    terminal ?? {
      arrived: (ask) => print(options, ask, () => describeAsk(ask, options)),
      ended: (ask) => print(options, ask, () => `${ask.id}  ${outcomeOf(ask)}`),
      notice: note,
    },
  );
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => client.close());
  try {
    await new Promise<void>((resolve, reject) => {
      client.on("connection", (state) => {
        if (state === "closed") resolve();
        if (state === "refused") reject(client.lastError);
      });
      client.connect().catch(() => {});
    });
  } finally {
    terminal?.close();
  }
}
