// What the page and the service worker both know of the notification shade.
import type { Ask } from "../sdk.js";

/** The one notification about what waits. Each new one replaces the last. */
export const WAITING_TAG = "waiting";

export interface ShadeData {
  /** The ask that a tap opens. */
  ask: string;
  /** It stands for every waiting ask up to this `seq`. */
  through: number;
  /** Set only if the notification shows the whole command, and can allow it. */
  digest: string | null;
  /** It took the place of another ask's notification, where a finger may already have been on its way. */
  replaced: boolean;
}

export function isCurrent({ through }: ShadeData, openAsks: Ask[]): boolean {
  return openAsks.some(({ seq, holder }) => seq <= through && holder === "owner");
}

/** Safari draws no buttons on a notification. */
export function hasButtons(): boolean {
  return ((globalThis.Notification as { maxActions?: number } | undefined)?.maxActions ?? 0) >= 2;
}
