import { loadIdentity } from "../src/identity.js";
import { HttpClient, ShoninError } from "../src/sdk.js";

export const worker = self as unknown as ServiceWorkerGlobalScope;

/** This device, for calls that are signed here with the key that the page stored. */
export async function connect(): Promise<{ client: HttpClient; device: string }> {
  const identity = await loadIdentity();
  if (!identity) throw new ShoninError("unauthenticated");
  return { client: new HttpClient(worker.location.origin, identity), device: identity.device };
}
