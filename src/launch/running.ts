// The process of a bridge that runs: who started it, and how it is stopped and replaced.
import { type BridgeAddress, readAddress } from "../home/address.js";
import { isLocked } from "../home/lock.js";
import { processes } from "../home/processes.js";
import { ShoninError } from "../protocol/errors.js";
import { startInBackground, waitFor } from "./background.js";

const STOP_MS = 8000;
/** How long a service manager may take to bring its bridge back. */
const RETURN_MS = 8000;

export interface RunningBridge extends BridgeAddress {
  /** Its command line. It is empty if the process cannot be seen from here, as across a container's wall. */
  command: string;
  /** A bridge in the foreground belongs to whoever ran `shonin serve`, so only they have it stopped. */
  mode: "background" | "service" | "foreground";
}

export async function runningBridge(home: string): Promise<RunningBridge | null> {
  const address = readAddress(home);
  if (!address) return null;
  const [found] = await processes(address.pid);
  const command = found && / serve( |$)/.test(found.command) ? found.command : "";
  const has = (flag: string): boolean => command.split(" ").includes(flag);
  return {
    ...address,
    command,
    mode: has("--service") ? "service" : has("--managed") ? "background" : "foreground",
  };
}

/** Its asks stay in the database, and their sources wait for the next bridge. */
export async function stopBridge(home: string, { pid, command }: RunningBridge): Promise<void> {
  const hasGone = (): boolean => !isLocked(home) || (readAddress(home)?.pid ?? pid) !== pid;
  for (const signal of command ? ["SIGTERM", "SIGKILL"] : []) {
    try {
      process.kill(pid, signal);
      process.kill(pid, "SIGCONT");
    } catch {
      // Whether it has gone is seen from the lock.
    }
    if (await waitFor(hasGone, STOP_MS)) return;
  }
  if (hasGone()) return;
  throw new ShoninError(
    "failed",
    `The bridge (process ${pid}) cannot be stopped from here. It may run in a container, or as another user.`,
  );
}

/** Puts a bridge of this build in its place, with the same flags. One from the foreground goes on in the background. */
export async function replaceBridge(home: string, old: RunningBridge): Promise<void> {
  await stopBridge(home, old);
  if (old.mode === "service") {
    if (!(await waitFor(() => readAddress(home), RETURN_MS))) await startInBackground(home);
    return;
  }
  const { flags = ["--managed"], folder = home } = old.started ?? {};
  const added = old.mode === "foreground" ? ["--managed", "--stay"] : [];
  await startInBackground(home, { flags: [...flags.filter((flag) => flag !== "--json"), ...added], folder });
}
