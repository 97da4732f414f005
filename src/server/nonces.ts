import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";

const LIFE_MS = 60_000;

/** One-use nonces for signed HTTP requests. Issuing keeps no state, so strangers cannot fill anything. */
export class Nonces {
  private readonly key = randomBytes(32);
  private readonly spent = new Map<string, number>();

  issue(): string {
    const stem = `${Math.round(performance.now())}.${randomBytes(12).toString("base64url")}`;
    return `${stem}.${this.seal(stem)}`;
  }

  /** True the first time that a fresh nonce of ours is spent. Call it only after the signature is checked. */
  spend(nonce: string): boolean {
    const now = performance.now();
    for (const [old, spentAt] of this.spent) {
      if (now - spentAt < LIFE_MS) break;
      this.spent.delete(old);
    }
    const stem = nonce.slice(0, nonce.lastIndexOf("."));
    const [given, expected] = [Buffer.from(nonce), Buffer.from(`${stem}.${this.seal(stem)}`)];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return false;
    if (now - Number.parseInt(stem, 10) >= LIFE_MS || this.spent.has(nonce)) return false;
    this.spent.set(nonce, now);
    return true;
  }

  private seal(stem: string): string {
    return createHmac("sha256", this.key).update(stem).digest("base64url");
  }
}
