import { ShoninError } from "../protocol/errors.js";

const BURST = 10;
/** Quicker than a phone that retries every 5 s, so that such a phone never locks anybody out. */
const REFILL_MS = 4000;
const ADDRESSES_KEPT = 10_000;

/** Limits wrong pairing codes from each address: ten at once, then one every four seconds. */
export class GuessLimit {
  /** When each address will have all of its guesses back. */
  private readonly restoredAt = new Map<string, number>();

  check(address: string, nowMs: number): void {
    const waitMs = (this.restoredAt.get(address) ?? 0) - nowMs - (BURST - 1) * REFILL_MS;
    if (waitMs <= 0) return;
    const retryAfterSeconds = Math.ceil(waitMs / 1000);
    throw new ShoninError("rate_limited", `Too many wrong codes. Try again in ${retryAfterSeconds} s.`, {
      retryAfterSeconds,
    });
  }

  missed(address: string, nowMs: number): void {
    const restoredAt = Math.max(this.restoredAt.get(address) ?? 0, nowMs) + REFILL_MS;
    this.restoredAt.delete(address);
    this.restoredAt.set(address, restoredAt);
    if (this.restoredAt.size > ADDRESSES_KEPT)
      this.restoredAt.delete(this.restoredAt.keys().next().value as string);
  }
}
