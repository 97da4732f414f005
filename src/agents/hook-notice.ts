// A notice: a card that only says that the agent's own prompt waits. It stays for as long as that prompt does.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive } from "../home/processes.js";
import { writeJson } from "../protocol/exact-number.js";
import { OUTAGE_MS, openSource } from "./access.js";
import { watchKeys } from "./desk/presence.js";
import { workplaceOf } from "./desk/repo.js";
import type { HookFlags } from "./hook.js";
import { ALLOWED_EVENT, asideOf, sessionOf } from "./hook-input.js";
import type { HookProfile, Input, OwnPrompt } from "./profile.js";

/** An agent gets this long to act on an allow. */
const SETTLE_MS = 2500;
const TICK_MS = 250;
const WAIT_MS = 8 * 3_600_000;

/** Runs this hook again in the background, since an agent reads a decision only once its hook has ended. */
export async function watchAfterAllow(payload: Input, allowed: string): Promise<void> {
  const child = spawn(process.execPath, process.argv.slice(1), {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.unref();
  await finished(child.stdin.end(writeJson({ ...payload, hook_event_name: ALLOWED_EVENT, allowed })), {
    readable: false,
  });
}

export async function giveNotice(
  profile: HookProfile,
  payload: Input,
  { notice, text, isOpen }: OwnPrompt,
  flags: HookFlags,
): Promise<void> {
  const [where, desk] = [sessionOf(payload), await profile.desk?.()];
  if (!where || !desk) return;
  const seat = await desk.seatOf(payload, Number(process.env.SHONIN_HOOK_PARENT) || process.ppid);
  const hasTyped = watchKeys(seat.terminals);
  const waits = (): boolean => isOpen() && seat.pids.some(isAlive) && !hasTyped();
  if (notice === "allow_ignored" && waits()) await sleep(SETTLE_MS);
  if (!seat.isInteractive || !waits()) return;
  const [source, { name, repo, branch }] = await Promise.all([
    openSource(profile.id, { ...flags, outageMs: OUTAGE_MS }),
    workplaceOf(where.folder),
  ]);
  // The call is not running. If it does run, its result replaces this one.
  if (typeof payload.allowed === "string") source.finished(payload.allowed, { failed: null });
  const id = randomUUID();
  let watch: NodeJS.Timeout | undefined;
  try {
    await source.ask({
      question: { text, options: [], freeText: false, notice },
      ...asideOf(payload, flags.sessions ? name : undefined),
      partOf: flags.sessions ? { session: where.session, repo, branch } : undefined,
      id,
      via: "hook",
      canHandBack: true,
      needsDevice: true,
      waitMs: WAIT_MS,
      onRaised() {
        watch ??= setInterval(() => waits() || source.handBack(id), TICK_MS);
      },
    });
  } finally {
    clearInterval(watch);
    await source.close();
  }
}
