import { createPublicKey, type KeyObject, verify } from "node:crypto";

/** Null unless it is a P-256 key, as SPKI in base64url. */
export function importPublicKey(spki: string): KeyObject | null {
  try {
    const key = createPublicKey({ key: Buffer.from(spki, "base64url"), format: "der", type: "spki" });
    return key.asymmetricKeyDetails?.namedCurve === "prime256v1" ? key : null;
  } catch {
    return null;
  }
}

export function isSignedBy(key: KeyObject, text: string, signature: string): boolean {
  const bytes = Buffer.from(signature, "base64url");
  // Decoding skips stray characters, and a lone surrogate encodes like U+FFFD: either would let altered text pass.
  if (bytes.length !== 64 || bytes.toString("base64url") !== signature || !text.isWellFormed()) return false;
  return verify("sha256", Buffer.from(text), { key, dsaEncoding: "ieee-p1363" }, bytes);
}
