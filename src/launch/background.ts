// Starts a bridge that outlives whoever needed it.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type BridgeAddress, readAddress } from "../home/address.js";
import { isLocked, tryLock } from "../home/lock.js";
import { cliPath, homeFiles } from "../home/paths.js";
import { ShoninError } from "../protocol/errors.js";
import { bridgeEnvironment } from "./environment.js";

export const START_MS = 20_000;

/** Whether it came true in time. */
export async function waitFor(isSo: () => unknown, timeoutMs: number): Promise<boolean> {
  const giveUpAt = performance.now() + timeoutMs;
  while (!isSo()) {
    if (performance.now() > giveUpAt) return false;
    await sleep(25);
  }
  return true;
}

/**
 * Only one process at a time starts or replaces a bridge, or a hook could start its own in the gap. If another
 * keeps its turn for too long, `work` is told so. It must not be called within itself.
 */
export async function inTurn(home: string, work: (hasTurn: boolean) => Promise<void>): Promise<void> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  let release: (() => void) | null | undefined;
  const hasTurn = await waitFor(() => {
    release = tryLock(homeFiles(home).startLock);
    return release;
  }, START_MS);
  try {
    await work(hasTurn);
  } finally {
    release?.();
  }
}

/** Resolves once a bridge serves in this home. Otherwise it throws with what the bridge said. */
export async function startInBackground(
  home: string,
  { flags, folder }: NonNullable<BridgeAddress["started"]> = { flags: ["--managed"], folder: home },
): Promise<void> {
  // An agent kills all descendants of its hook, detached or not. This shell exits at once, so the bridge is none.
  const shell = spawn("/bin/sh", ["-c", '"$0" "$@" &', process.execPath, cliPath, "serve", ...flags], {
    cwd: existsSync(folder) ? folder : home,
    env: bridgeEnvironment(home),
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let said = "";
  let hasEnded = false;
  shell.on("error", ({ message }) => {
    said = message;
  });
  shell.stderr.setEncoding("utf8").on("data", (text: string) => {
    said += text;
  });
  shell.stderr.on("close", () => {
    hasEnded = true;
  });
  (shell.stderr as Socket).unref();
  // One that has ended may have lost the lock to another, which is about to serve.
  await waitFor(() => readAddress(home) || (hasEnded && !isLocked(home)), START_MS);
  shell.stderr.destroy();
  if (readAddress(home)) return;
  const reason = said.trim().replace(/^shonin: /m, "") || `See ${homeFiles(home).log}.`;
  throw new ShoninError("bridge_unreachable", `The bridge did not start. ${reason}`);
}
