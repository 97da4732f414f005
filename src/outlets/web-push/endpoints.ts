import { ECDH } from "node:crypto";
import { ShoninError } from "../../protocol/errors.js";
import { isListed } from "../../server/hosts.js";

const APPLE = "*.push.apple.com";
/** Those of Chrome, Firefox, Safari and Edge. */
const PUSH_HOSTS = [
  "fcm.googleapis.com",
  "jmt17.google.com",
  "updates.push.services.mozilla.com",
  APPLE,
  "*.notify.windows.com",
];

/** The bridge posts to whatever a device names here, so it must be a known push service. */
export function checkEndpoint(endpoint: string, hosts: readonly string[] = PUSH_HOSTS): void {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : null;
  if (url?.protocol !== "https:" || url.username || url.password) {
    throw new ShoninError("bad_request", "A push endpoint must be an https: URL, with no user name.");
  }
  if (!isListed(url.hostname, hosts)) {
    throw new ShoninError(
      "forbidden",
      `${url.hostname} is not a known push service. To use it, list it under pushHosts in settings.json.`,
    );
  }
}

export function isApple(endpoint: string): boolean {
  return isListed(new URL(endpoint).hostname, [APPLE]);
}

export function checkKeys({ p256dh, auth }: { p256dh: string; auth: string }): void {
  if (Buffer.from(auth, "base64url").length !== 16 || !isPoint(Buffer.from(p256dh, "base64url"))) {
    throw new ShoninError(
      "bad_request",
      "keys needs p256dh, a P-256 point, and auth, 16 bytes, in base64url.",
    );
  }
}

function isPoint(bytes: Buffer): boolean {
  try {
    ECDH.convertKey(bytes, "prime256v1");
    return bytes.length === 65;
  } catch {
    return false;
  }
}
