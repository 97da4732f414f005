// How a command reaches the bridge: as this terminal's device, or as the bridge's host.
import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import {
  type DeviceIdentity,
  type DeviceKey,
  type Identity,
  ShoninClient,
  ShoninError,
} from "../client/index.js";
import { localUrl } from "./address.js";
import { readIfPresent, readJsonIfPresent, writeAtomically } from "./files.js";
import { homeFiles, shoninHome } from "./paths.js";

/** How long some commands wait for a bridge, which the gateway may be about to start. */
export const BRIDGE_WAIT_MS = 15_000;

interface Login {
  bridge: string;
  device: string;
  privateKey: string;
  /** Absent for the bridge of this SHONIN_HOME, whose address may change. */
  url?: string;
}

export function keyOf(privateKey: KeyObject): DeviceKey {
  return {
    publicKey: createPublicKey(privateKey).export({ type: "spki", format: "der" }).toString("base64url"),
    sign: (text) =>
      sign("sha256", Buffer.from(text), { key: privateKey, dsaEncoding: "ieee-p1363" }).toString("base64url"),
  };
}

export function saveLogin({ bridge, device }: DeviceIdentity, key: KeyObject, url: string | undefined): void {
  const privateKey = key.export({ type: "pkcs8", format: "pem" }).toString();
  const login: Login = { bridge, device, privateKey, url };
  writeAtomically(homeFiles(shoninHome()).device, JSON.stringify(login));
}

export interface Access {
  url: string | (() => string);
  identity: Identity;
}

export function deviceAccess(): Access {
  const login = readJsonIfPresent<Login>(homeFiles(shoninHome()).device);
  if (!login) throw new ShoninError("not_logged_in");
  const { bridge, device, privateKey, url } = login;
  return { url: url ?? localUrl, identity: { bridge, device, key: keyOf(createPrivateKey(privateKey)) } };
}

/** The host's token where the bridge lives in this SHONIN_HOME; elsewhere, this terminal's device. */
export function hostAccess(): Access {
  const files = homeFiles(shoninHome());
  const token = readIfPresent(files.hostToken);
  if (token === null && readIfPresent(files.device) !== null) return deviceAccess();
  return { url: localUrl, identity: { token: token?.trim() ?? "" } };
}

/** Connects, does the work and disconnects. With `waitMs`, it waits that long for the bridge to come up. */
export async function withBridge<T>(
  access: Access,
  work: (client: ShoninClient) => Promise<T>,
  waitMs = 0,
): Promise<T> {
  const client = new ShoninClient({ ...access, watch: false, reconnect: waitMs > 0 });
  const patience = waitMs > 0 ? setTimeout(() => client.close(), waitMs) : undefined;
  try {
    await client.connect().finally(() => clearTimeout(patience));
    return await work(client);
  } finally {
    client.close();
  }
}
