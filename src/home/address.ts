import { existsSync, rmSync } from "node:fs";
import { ShoninError } from "../protocol/errors.js";
import { readIfPresent, writeAtomically } from "./files.js";
import { isLocked } from "./lock.js";
import { homeFiles, shoninHome } from "./paths.js";

export interface BridgeAddress {
  url: string;
  pid: number;
  /** A bridge of 0.1.0 may have written neither of these. */
  build?: string;
  /** How `shonin serve` was run, so that it can be run again. */
  started?: { flags: string[]; folder: string };
}

/** Writes the address, and writes it again whenever it is deleted or spoilt. It returns the way to remove it. */
export function publishAddress(home: string, address: BridgeAddress): () => void {
  const { address: path, lock } = homeFiles(home);
  const text = JSON.stringify(address);
  writeAtomically(path, text);
  const mending = setInterval(() => {
    try {
      // Without its lock file, the home itself has been deleted.
      if (existsSync(lock) && readIfPresent(path) !== text) writeAtomically(path, text);
    } catch {
      // The next round tries again.
    }
  }, 1000).unref();
  return () => {
    clearInterval(mending);
    rmSync(path, { force: true });
  };
}

/**
 * Where this home's bridge listens, or null if it is not running. Once a bridge has died, anybody may take its
 * port and its process id, and a token must not be sent there. So the address counts only while the lock is held.
 */
export function readAddress(home: string): BridgeAddress | null {
  const path = homeFiles(home).address;
  if (!existsSync(path) || !isLocked(home)) return null;
  try {
    const address: BridgeAddress = JSON.parse(readIfPresent(path) ?? "");
    return address.url ? address : null;
  } catch (error) {
    if (error instanceof ShoninError) throw error;
    return null;
  }
}

export function localUrl(home: string = shoninHome()): string {
  const address = readAddress(home);
  if (address) return address.url;
  throw new ShoninError(
    "bridge_unreachable",
    `No bridge is running in ${home}. Start one with \`shonin service start\`, or in this terminal with \`shonin serve\`.`,
  );
}
