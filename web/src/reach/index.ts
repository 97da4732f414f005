// What the card needs of push and passkeys. The rest loads when it is used.
import type { Ask, Decision, ShoninClient } from "../sdk.js";
import { isCurrent, WAITING_TAG } from "./shade.js";

/** A burst of closed asks leads to one look at the shade. */
const GATHER_MS = 100;

/** Registers the service worker, closes the notifications of settled asks, and keeps push alive. */
export function startReach(client: ShoninClient): void {
  // A certificate that was clicked through allows no worker. The page works without one.
  navigator.serviceWorker?.register("/sw.js").then(
    (registration) => watch(client, registration),
    () => {},
  );
}

function watch(client: ShoninClient, registration: ServiceWorkerRegistration): void {
  let isDue = false;
  const tidy = (): void => {
    if (isDue) return;
    isDue = true;
    setTimeout(async () => {
      isDue = false;
      for (const notification of (await registration.getNotifications?.().catch(() => [])) ?? []) {
        if (client.connection !== "online" || notification.tag !== WAITING_TAG) continue;
        if (!isCurrent(notification.data, client.asks)) notification.close();
      }
    }, GATHER_MS);
  };
  const arrive = (): void => {
    if (client.connection !== "online" || globalThis.Notification?.permission !== "granted") return;
    tidy();
    // A failure shows on the devices screen, and the next connection tries again.
    import("./push.js")
      .then(({ renewPush }) => renewPush(client, client.me?.id, registration.pushManager))
      .catch(() => {});
  };
  client.on("closed", tidy);
  client.on("connection", arrive);
  arrive();
}

/** For a choice that may need a passkey. The bridge says whether it does, and only then is the person asked. */
export function passkeyFor(
  client: ShoninClient,
  ask: Ask,
  choice: Decision["choice"],
): Decision["passkey"] | undefined {
  if (choice === "deny" || choice === "hand_back") return undefined;
  if (choice !== "always" && !ask.card.warnings.includes("smart_denied")) return undefined;
  return async (message) =>
    (await (await import("./passkeys.js")).prove(client, { for: "decision", message })) ?? {};
}
