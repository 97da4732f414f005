// What the card needs of push and passkeys. The rest loads when it is used.
import type { Ask, Decision, ShoninClient } from "../sdk.js";

/** A burst of closed asks leads to one look at the notifications. */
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
  const isPermitted = (): boolean => globalThis.Notification?.permission === "granted";
  let isDue = false;
  const tidy = (): void => {
    if (isDue || !isPermitted()) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      registration.active?.postMessage({ type: "tidy" });
    }, GATHER_MS);
  };
  const arrive = (): void => {
    if (client.connection !== "online" || !isPermitted()) return;
    tidy();
    // A failure shows on the devices screen, and the next connection tries again.
    import("./push.js")
      .then(({ renewPush }) => renewPush(client, client.me?.id, registration.pushManager))
      .catch(() => {});
  };
  client.on("closed", tidy);
  client.on("session", ({ state }) => state === "working" && tidy());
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
