// The notifications that are showing. Only the worker touches them, and only through here.
import type { Ask } from "../src/sdk.js";
import { worker } from "./scope.js";

/** The one notification about what waits. Each new one replaces the last. */
export const WAITING_TAG = "waiting";

export interface NotificationData {
  /** The ask that a tap opens. */
  ask: string;
  /** It stands for every waiting ask up to this `seq`. */
  through: number;
  /** Set only if the notification shows the whole command, and can allow it. */
  digest: string | null;
  /** It took the place of another ask's notification, where a finger may already have been on its way. */
  replaced: boolean;
}

export interface ShowOptions extends NotificationOptions {
  renotify?: boolean;
  actions?: { action: "allow" | "deny"; title: string }[];
}

let lastTurn: Promise<unknown> = Promise.resolve();

/**
 * Runs `work` alone, with the notifications about what waits. What is shown depends on what it replaces,
 * and Chromium can lose a notification if the list is read while one is being shown. `work` must not wait
 * for the network, which would hold up a push.
 */
export function inTurn<T>(work: (standing: Notification[]) => T | Promise<T>): Promise<T> {
  const turn = lastTurn
    .then(() => worker.registration.getNotifications({ tag: WAITING_TAG }).catch(() => []))
    .then(work);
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
