import { ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent, writeAtomically } from "./files.js";
import { homeFiles, shoninHome } from "./paths.js";

export interface BridgeAddress {
  url: string;
  pid: number;
}

export function writeAddress(home: string, url: string): void {
  writeAtomically(homeFiles(home).address, JSON.stringify({ url, pid: process.pid }));
}

/**
 * Where this home's bridge listens, or null if it is not running. The process must be alive and ours:
 * once a bridge has died, anybody may take its port, and a token must not be sent there.
 */
export function readAddress(home: string): BridgeAddress | null {
  const address = readJsonIfPresent<BridgeAddress>(homeFiles(home).address);
  if (!address) return null;
  try {
    process.kill(address.pid, 0);
    return address;
  } catch {
    return null;
  }
}

export function localUrl(home: string = shoninHome()): string {
  const address = readAddress(home);
  if (address) return address.url;
  throw new ShoninError(
    "bridge_unreachable",
    `No bridge is running in ${home}. Start the Hermes gateway, or run \`shonin serve\`.`,
  );
}
