// The two WebAuthn ceremonies. The library is large, so it loads only when a passkey is used.
import type { AuthenticationResponseJSON, RegistrationResponseJSON } from "@simplewebauthn/server";
import { messageOf, ShoninError } from "../../protocol/errors.js";
import type { StoredPasskey } from "./keyring.js";

type Json = Record<string, unknown>;

/** Long enough to fetch a phone and scan the browser's QR code. */
export const CEREMONY_MS = 5 * 60_000;
/** ES256, EdDSA and RS256. */
const supportedAlgorithmIDs = [-7, -8, -257];

const library = () => import("@simplewebauthn/server");
const hostOf = (origin: string): string => new URL(origin).hostname;
const bytesOf = (challenge: string) => new Uint8Array(Buffer.from(challenge, "base64url"));
const descriptorOf = ({ id, transports }: StoredPasskey) => ({
  id,
  transports: transports.split(" ").filter(Boolean),
});

export async function creationOptions(
  origin: string,
  challenge: string,
  existing: StoredPasskey[],
): Promise<Json> {
  const options = await (await library()).generateRegistrationOptions({
    rpName: "Shōnin",
    rpID: hostOf(origin),
    userName: "Shōnin",
    challenge: bytesOf(challenge),
    timeout: CEREMONY_MS,
    excludeCredentials: existing.map(descriptorOf),
    authenticatorSelection: { residentKey: "preferred", userVerification: "required" },
    supportedAlgorithmIDs,
  });
  return { ...options };
}

export async function checkCreation(
  response: Json,
  origin: string,
  challenge: string,
): Promise<Pick<StoredPasskey, "id" | "publicKey" | "transports">> {
  const { verifyRegistrationResponse } = await library();
  try {
    const { registrationInfo } = await verifyRegistrationResponse({
      response: response as unknown as RegistrationResponseJSON,
      expectedChallenge: challenge,
      expectedOrigin: origin,
      expectedRPID: hostOf(origin),
      requireUserVerification: true,
      supportedAlgorithmIDs,
    });
    if (!registrationInfo) throw new Error("its signature does not match");
    const { id, publicKey, transports = [] } = registrationInfo.credential;
    return { id, publicKey, transports: transports.join(" ") };
  } catch (error) {
    throw new ShoninError("bad_request", `The new passkey was not accepted: ${reasonOf(error)}`);
  }
}

export async function requestOptions(
  origin: string,
  challenge: string,
  usable: StoredPasskey[],
): Promise<Json> {
  const options = await (await library()).generateAuthenticationOptions({
    rpID: hostOf(origin),
    challenge: bytesOf(challenge),
    timeout: CEREMONY_MS,
    allowCredentials: usable.map(descriptorOf),
    userVerification: "required",
  });
  return { ...options };
}

/** Throws unless this passkey signed this challenge, with its user verified. */
export async function checkAssertion(proof: Json, passkey: StoredPasskey, challenge: string): Promise<void> {
  const { verifyAuthenticationResponse } = await library();
  try {
    const { verified } = await verifyAuthenticationResponse({
      response: proof as unknown as AuthenticationResponseJSON,
      expectedChallenge: challenge,
      expectedOrigin: passkey.origin,
      expectedRPID: hostOf(passkey.origin),
      requireUserVerification: true,
      // No counter is kept: synced passkeys have none, and a decision must be safe to send twice.
      credential: { id: passkey.id, publicKey: new Uint8Array(passkey.publicKey), counter: 0 },
    });
    if (!verified) throw new Error("its signature does not match");
  } catch (error) {
    throw new ShoninError("passkey_required", `The passkey was not accepted: ${reasonOf(error)}`);
  }
}

function reasonOf(error: unknown): string {
  return `${messageOf(error).slice(0, 200)}.`;
}
