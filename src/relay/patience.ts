// After a restart, whoever decides is often back before the source is. Nothing is recorded until the source is
// there, so the decision can be tried again.
import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../protocol/ask.js";
import { ShoninError } from "../protocol/errors.js";
import type { Proposal, Relay } from "./relay.js";

/** Longer than any source waits between two attempts to connect. */
const RETURN_MS = 4000;

export async function decidePatiently(relay: Relay, proposal: Proposal): Promise<Ask> {
  for (const sinceMs = performance.now(); ; ) {
    try {
      return await relay.decide(proposal);
    } catch (error) {
      if (!isAway(error) || !(await hasPatience(sinceMs))) throw error;
    }
  }
}

export async function decideAllPatiently(
  relay: Relay,
  proposals: Proposal[],
  sinceMs = performance.now(),
): Promise<PromiseSettledResult<Ask>[]> {
  const results = await relay.decideAll(proposals);
  const missed = results.map((result) => result.status === "rejected" && isAway(result.reason));
  const left = proposals.filter((_, index) => missed[index]);
  if (left.length === 0 || !(await hasPatience(sinceMs))) return results;
  const later = await decideAllPatiently(relay, left, sinceMs);
  return results.map((result, index) => (missed[index] && later.shift()) || result);
}

/** Pauses, and then says whether to try again. */
async function hasPatience(sinceMs: number): Promise<boolean> {
  if (performance.now() - sinceMs > RETURN_MS) return false;
  await sleep(50);
  return true;
}

function isAway(error: unknown): boolean {
  return error instanceof ShoninError && error.code === "source_offline";
}
