/** Safari draws no buttons on a notification. */
export function hasButtons(): boolean {
  return ((globalThis.Notification as { maxActions?: number } | undefined)?.maxActions ?? 0) >= 2;
}
