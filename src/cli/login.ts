import { generateKeyPairSync } from "node:crypto";
import { hostname } from "node:os";
import { type DeviceIdentity, pair } from "../client/index.js";
import { keyOf, saveLogin } from "../home/access.js";
import { localUrl } from "../home/address.js";

export function terminalName(): string {
  return `terminal on ${hostname()}`.slice(0, 80);
}

/** Makes this terminal a paired device: of this home's bridge, or of the one at `url`. */
export async function logIn(code: string, name: string, url?: string): Promise<DeviceIdentity> {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const identity = await pair(url ?? localUrl(), code, name, keyOf(privateKey));
  saveLogin(identity, privateKey, url);
  return identity;
}
