import type { MethodName, Params, Result } from "../protocol/catalogue.js";
import { type ErrorBody, ShoninError } from "../protocol/errors.js";
import { pairingText, requestText } from "../protocol/signed-text.js";
import { Caller } from "./caller.js";
import type { DeviceIdentity, DeviceKey, Identity } from "./identity.js";

/** Calls with no standing connection: for a service worker, or a script that makes one call. */
export class HttpClient extends Caller {
  constructor(
    private readonly url: string,
    identity: Identity,
  ) {
    super(identity);
  }

  async call<M extends MethodName>(method: M, params: Params<M>): Promise<Result<M>> {
    const body = JSON.stringify(params);
    return post(this.url, method, body, await this.authorization(method, body));
  }

  private async authorization(method: string, body: string): Promise<string> {
    if ("token" in this.identity) return `Bearer ${this.identity.token}`;
    const { nonce } = await postRepeatable(this.url, "auth.challenge", {});
    const { bridge, device, key } = this.identity;
    return `Shonin ${device} ${nonce} ${await key.sign(requestText(bridge, nonce, method, body))}`;
  }
}

/** Spends a pairing code. It is safe to repeat with the same key. */
export async function pair(url: string, code: string, name: string, key: DeviceKey): Promise<DeviceIdentity> {
  const { publicKey } = key;
  const signature = await key.sign(pairingText(code));
  const { bridge, device } = await postRepeatable(url, "pairing.redeem", {
    code,
    name,
    publicKey,
    signature,
  });
  return { bridge, device: device.id, key };
}

/** For a call that can simply be made again, a lost reply is only a bridge that did not answer. */
export async function postRepeatable<M extends MethodName>(
  url: string,
  method: M,
  params: Params<M>,
): Promise<Result<M>> {
  try {
    return await post(url, method, JSON.stringify(params));
  } catch (error) {
    if (!(error instanceof ShoninError) || error.code !== "outcome_unknown") throw error;
    throw new ShoninError("bridge_unreachable", `No bridge answers at ${url}.`);
  }
}

async function post<T>(url: string, method: string, body: string, authorization?: string): Promise<T> {
  let refusal: ErrorBody | undefined;
  try {
    const response = await fetch(new URL(`/v1/${method}`, url), {
      method: "POST",
      headers: { "content-type": "application/json", ...(authorization ? { authorization } : {}) },
      body,
      signal: AbortSignal.timeout(45_000),
    });
    const reply = await response.json();
    if (response.ok) return reply;
    refusal = reply.error;
  } catch {
    // No reply, or a proxy's error page: neither says whether the bridge acted.
  }
  throw typeof refusal?.code === "string"
    ? ShoninError.fromBody(refusal)
    : new ShoninError("outcome_unknown");
}
