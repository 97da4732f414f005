import { existsSync } from "node:fs";
import { ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent, writeAtomically } from "./files.js";
import { isLocked } from "./lock.js";
import { homeFiles, shoninHome } from "./paths.js";

export interface BridgeAddress {
  url: string;
  pid: number;
}

export function writeAddress(home: string, url: string): void {
  writeAtomically(homeFiles(home).address, JSON.stringify({ url, pid: process.pid }));
}

/**
 * Where this home's bridge listens, or null if it is not running. Once a bridge has died, anybody may take its
 * port and its process id, and a token must not be sent there. So the address counts only while the lock is held.
 */
export function readAddress(home: string): BridgeAddress | null {
  const path = homeFiles(home).address;
  return existsSync(path) && isLocked(home) ? readJsonIfPresent<BridgeAddress>(path) : null;
}

export function localUrl(home: string = shoninHome()): string {
  const address = readAddress(home);
  if (address) return address.url;
  throw new ShoninError(
    "bridge_unreachable",
    `No bridge is running in ${home}. Start the Hermes gateway, or run \`shonin serve\`.`,
  );
}
