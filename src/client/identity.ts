/** A device's key. Both members give base64url. */
export interface DeviceKey {
  /** SPKI. */
  publicKey: string;
  /** ECDSA P-256 with SHA-256 over the text in UTF-8: r and s. */
  sign(text: string): Promise<string> | string;
}

export interface DeviceIdentity {
  bridge: string;
  device: string;
  key: DeviceKey;
}

/** A paired device, or the token of a source, a supervisor or the bridge's host. */
export type Identity = DeviceIdentity | { token: string };

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** The private half cannot be exported. A browser keeps the pair in IndexedDB. */
export function generateKeyPair(): Promise<CryptoKeyPair> {
  return crypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);
}

export async function deviceKeyOf(pair: CryptoKeyPair): Promise<DeviceKey> {
  return {
    publicKey: base64url(await crypto.subtle.exportKey("spki", pair.publicKey)),
    sign: async (text) =>
      base64url(await crypto.subtle.sign(ALGORITHM, pair.privateKey, new TextEncoder().encode(text))),
  };
}

function base64url(bytes: ArrayBuffer): string {
  return btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replace(/=+$/, "")
    .replaceAll("+", "-")
    .replaceAll("/", "_");
}
