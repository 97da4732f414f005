// The notifications that are showing. Only the worker touches them, and only through here.
import type { Ask } from "../src/sdk.js";
import { worker } from "./scope.js";

/** The one notification about what waits. Each new one replaces the last. */
export const WAITING_TAG = "waiting";
/** Before a session's id, the tag of the notification that its turn is over. */
export const TURN_TAG = "turn ";

/** `allow` allows on one press. `confirm` only brings up a notification that has `allow`. */
export type AllowKey = "allow" | "confirm";

export interface NotificationData {
  /** The ask that a tap opens. */
  ask: string;
  /** It stands for every waiting ask up to this `seq`. */
  through: number;
  /** Set only if the notification shows the whole command, and can allow it. */
  digest: string | null;
  key: AllowKey | null;
  /** Until this time in ms, a press is the second half of a double tap, and allows nothing. */
  settlesAt?: number;
}

export interface ShowOptions extends NotificationOptions {
  renotify?: boolean;
  actions?: { action: AllowKey | "deny"; title: string }[];
}

let lastTurn: Promise<unknown> = Promise.resolve();

/**
 * Runs `work` alone, with the notifications about what waits, and with all. What is shown depends on what it replaces,
 * and Chromium can lose a notification if the list is read while one is being shown. `work` must not wait
 * for the network, which would hold up a push.
 */
export function inTurn<T>(
  work: (standing: Notification[], all: Notification[]) => T | Promise<T>,
): Promise<T> {
  const turn = lastTurn
    .then(() => worker.registration.getNotifications().catch(() => []))
    .then((all) =>
      work(
        all.filter(({ tag }) => tag.startsWith(WAITING_TAG)),
        all,
      ),
    );
  lastTurn = turn.catch(() => {});
  return turn;
}

/** Only inside `inTurn`. */
export function show(title: string, options: ShowOptions): Promise<void> {
  return worker.registration.showNotification(title, {
    icon: "/icon-192.png",
    badge: "/badge-96.png",
    ...options,
  });
}

export function isCurrent({ through }: NotificationData, openAsks: Ask[]): boolean {
  return openAsks.some(({ seq, holder }) => seq <= through && holder === "owner");
}
