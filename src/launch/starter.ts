// Sees to it that a bridge of the installed build runs when one is needed.
import { type BridgeAddress, readAddress } from "../home/address.js";
import { readJsonIfPresent } from "../home/files.js";
import { isLocked } from "../home/lock.js";
import { cliPath, homeFiles, installedBuild } from "../home/paths.js";

/** Whoever ran the last bridge gets this long to bring it back, with their own flags. */
const GRACE_MS = 3000;
const RETRY_MS = 10_000;

/**
 * Starts this home's bridge if none runs, and either an agent has been connected or it is `wanted` anyway. It
 * replaces one whose files have been upgraded under it. If no bridge can start, it throws with the cause.
 */
export async function ensureBridge(home: string, wanted = false): Promise<void> {
  const address = readAddress(home);
  if (address ? isCurrent(address) : !wanted && !hasConnectedAgent(home)) return;
  const { inTurn, START_MS, startInBackground, waitFor } = await import("./background.js");
  const { replaceBridge, runningBridge } = await import("./running.js");
  await inTurn(home, async (hasTurn) => {
    if (!hasTurn) return;
    // A bridge that holds the lock is starting, or is about to write its lost address again.
    await waitFor(() => readAddress(home) || !isLocked(home), START_MS / 4);
    const running = await runningBridge(home);
    if (!running) return startInBackground(home);
    // A bridge from another copy of Shōnin is left alone, or the two would replace each other for ever.
    if (!isCurrent(running) && running.mode !== "foreground" && running.command.includes(cliPath))
      await replaceBridge(home, running);
  });
}

export function isCurrent({ build }: BridgeAddress): boolean {
  return build === installedBuild();
}

/** Gives a function to call before each attempt to reconnect. It starts the bridge again if that stays away. */
export function reviverOf(home: string): () => void {
  let [missedAt, missingSince, triedAt] = [-Infinity, 0, -Infinity];
  return () => {
    if (readAddress(home)) {
      missedAt = -Infinity;
      return;
    }
    const now = performance.now();
    if (now - missedAt > RETRY_MS / 2) missingSince = now;
    missedAt = now;
    if (now - missingSince < GRACE_MS || now - triedAt < RETRY_MS) return;
    triedAt = now;
    ensureBridge(home).catch(() => {});
  };
}

function hasConnectedAgent(home: string): boolean {
  return Boolean(readJsonIfPresent<{ agents?: string[] }>(homeFiles(home).settings)?.agents?.length);
}
