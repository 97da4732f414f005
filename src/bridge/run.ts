import { mkdirSync } from "node:fs";
import { homeFiles } from "../home/paths.js";
import { messageOf } from "../protocol/errors.js";
import type { Addresses } from "../server/listen.js";
import { type BridgeOptions, startBridge } from "./bridge.js";
import { createLogger } from "./logger.js";

/** How long a bridge that was started on demand waits for its first user, and then for its next. */
const FIRST_USE_MS = 15_000;
const IDLE_MS = 3000;

/** Runs a bridge as this process's one job, until a signal or, if it `leavesWhenIdle`, until nobody needs it. */
export async function runBridge(
  options: Omit<BridgeOptions, "logger"> & { logsToFile: boolean; leavesWhenIdle: boolean },
  /** What it returns is called when the bridge stops, while the home is still locked. */
  serving: (addresses: Addresses) => () => void,
): Promise<void> {
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const { logger, close } = await createLogger(options.logsToFile ? homeFiles(options.home).log : null);
  try {
    const bridge = await startBridge({ ...options, logger });
    let watching: ReturnType<typeof setInterval> | undefined;
    const stopping = new Promise<string>((resolve) => {
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, resolve);
      if (!options.leavesWhenIdle) return;
      let leaveAt = performance.now() + FIRST_USE_MS;
      watching = setInterval(() => {
        if (bridge.isBusy()) leaveAt = performance.now() + IDLE_MS;
        else if (performance.now() > leaveAt) resolve("idle");
      }, 500);
    });
    logger.info({ url: bridge.addresses.localUrl }, "serving");
    const stopServing = serving(bridge.addresses);
    logger.info({ reason: await stopping }, "stopping");
    clearInterval(watching);
    stopServing();
    await bridge.stop();
  } catch (error) {
    if (options.logsToFile) logger.error({ reason: messageOf(error) }, "cannot serve");
    throw error;
  } finally {
    await close();
  }
}
