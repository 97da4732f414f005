import { ShoninError } from "../protocol/errors.js";
import type { QuietHours } from "../protocol/push.js";

export function isQuietAt({ from, to, timeZone }: QuietHours, now: Date): boolean {
  const time = now.toLocaleTimeString("en-GB", {
    timeZone,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  return from < to ? from <= time && time < to : from <= time || time < to;
}

export function checkQuietHours(hours: QuietHours): void {
  if (hours.from === hours.to)
    throw new ShoninError("bad_request", "Quiet hours must start and end at different times.");
  try {
    isQuietAt(hours, new Date());
  } catch {
    throw new ShoninError("bad_request", "The quiet hours need a time zone such as Asia/Tokyo.");
  }
}
