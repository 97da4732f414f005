import { createHash, randomBytes } from "node:crypto";
import { CEREMONY_MS } from "./webauthn.js";

/** The message names the bridge and all that is decided or changed, so an assertion serves for nothing else. */
export function decisionChallenge(device: string, message: string): string {
  return createHash("sha256").update(`shonin.passkey.v1\n${device}\n${message}`).digest("base64url");
}

/** Random challenges for changing the passkeys: the latest of each device, good for one try. */
export class Challenges {
  private readonly latest = new Map<string, { purpose: string; challenge: string; expiresAtMs: number }>();

  issue(device: string, purpose: string): string {
    const challenge = randomBytes(32).toString("base64url");
    this.latest.set(device, { purpose, challenge, expiresAtMs: Date.now() + CEREMONY_MS });
    return challenge;
  }

  take(device: string, purpose: string): string | undefined {
    const issued = this.latest.get(device);
    this.latest.delete(device);
    return issued?.purpose === purpose && issued.expiresAtMs > Date.now() ? issued.challenge : undefined;
  }
}
