// This browser's push subscription. The service worker renews it too, so nothing here needs a window.
import type { Caller, Params, Result } from "../sdk.js";
import { load, save } from "../storage.js";

export type PushChoices = Omit<Params<"push.subscribe">, "endpoint" | "keys">;
export type PushStatus = Result<"push.subscribe">;

/** Where the endpoint that the bridge was last given is kept, since the bridge never tells it back. */
const GIVEN = "push-endpoint";

export async function pushStatus(client: Caller, device: string | undefined): Promise<PushStatus | null> {
  return (await client.call("push.status", {})).find((status) => status.device === device) ?? null;
}

/** Gives the bridge this browser's subscription, which is made first if there is none for the bridge's key. */
export async function subscribe(
  client: Caller,
  manager: PushManager,
  { showText, showAllow, onFinished, quietHours }: PushChoices,
): Promise<PushStatus> {
  const { publicKey } = await client.call("push.key", {});
  const key = Uint8Array.from(atob(publicKey.replaceAll("-", "+").replaceAll("_", "/")), (c) =>
    c.charCodeAt(0),
  );
  const old = await manager.getSubscription();
  const fits =
    old && new Uint8Array(old.options.applicationServerKey ?? new ArrayBuffer(0)).join() === key.join();
  if (!fits) await old?.unsubscribe();
  const subscription = fits
    ? old
    : await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  const { endpoint, keys } = subscription.toJSON() as Pick<Params<"push.subscribe">, "endpoint" | "keys">;
  const status = await client.call("push.subscribe", {
    endpoint,
    keys,
    showText,
    showAllow,
    onFinished,
    quietHours,
  });
  await save(GIVEN, endpoint);
  return status;
}

export async function unsubscribe(client: Caller, manager: PushManager): Promise<void> {
  await client.call("push.unsubscribe", {});
  await (await manager.getSubscription())?.unsubscribe();
}

/** Browsers and push services both end subscriptions. A device that turned push on gets a working one again. */
export async function renewPush(
  client: Caller,
  device: string | undefined,
  manager: PushManager,
): Promise<void> {
  const [subscription, given] = await Promise.all([manager.getSubscription(), load<string>(GIVEN)]);
  const status = await pushStatus(client, device);
  if (!status || (status.service && subscription?.toJSON().endpoint === given)) return;
  if (!status.service) await subscription?.unsubscribe();
  await subscribe(client, manager, status);
}
