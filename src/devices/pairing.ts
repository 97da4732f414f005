import { randomInt } from "node:crypto";
import type { ParsedParams } from "../protocol/catalogue.js";
import { ShoninError } from "../protocol/errors.js";
import { importPublicKey, isSignedBy } from "../protocol/signatures.js";
import { normaliseCode, pairingText } from "../protocol/signed-text.js";
import type { Credential } from "../server/credential.js";
import type { Database } from "../store/database.js";
import { type Credentials, hashToken } from "./credentials.js";
import { GuessLimit } from "./guess-limit.js";

/** Crockford's base 32. Ten of them are 50 bits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_MS = 10 * 60_000;

interface Offer {
  hash: string;
  expiresAtMs: number;
  /** The device that made it. Revoking that device voids it. */
  by: string | null;
  spentOn?: string;
}

/** The one live pairing code. It is stored, so it outlasts a restart of the bridge. */
export class Pairing {
  private readonly guesses = new GuessLimit();

  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
  ) {}

  offer(by: string | null): { code: string; expiresAt: string } {
    const letters = Array.from({ length: 10 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
    const expiresAtMs = Date.now() + CODE_MS;
    this.save({ hash: hashToken(letters), expiresAtMs, by });
    return {
      code: `${letters.slice(0, 5)}-${letters.slice(5)}`,
      expiresAt: new Date(expiresAtMs).toISOString(),
    };
  }

  redeem({ code, name, publicKey, signature }: ParsedParams<"pairing.redeem">, address: string): Credential {
    this.guesses.check(address, Date.now());
    const key = importPublicKey(publicKey);
    if (!key) throw new ShoninError("bad_request", "publicKey is not a P-256 key as SPKI in base64url.");
    if (!isSignedBy(key, pairingText(code), signature)) throw new ShoninError("bad_signature");
    const live = this.live();
    const offer = live?.hash === hashToken(normaliseCode(code)) ? live : undefined;
    if (offer && !offer.spentOn) {
      return this.credentials.pair(name, publicKey, offer.by, (spentOn) => this.save({ ...offer, spentOn }));
    }
    // A device whose reply was lost sends the same key again.
    const paired = offer?.spentOn ? this.credentials.get(offer.spentOn) : undefined;
    if (paired?.publicKey === publicKey) return paired;
    this.guesses.missed(address, Date.now());
    throw new ShoninError("invalid_code");
  }

  /** When the code that is out expires, unless it has been used. */
  awaitedUntil(): string | null {
    const offer = this.live();
    return offer && !offer.spentOn ? new Date(offer.expiresAtMs).toISOString() : null;
  }

  private live(): Offer | undefined {
    const offer: Offer | null = JSON.parse(this.db.meta("pairing") ?? "null");
    if (!offer || offer.expiresAtMs <= Date.now()) return undefined;
    return offer.by === null || this.credentials.get(offer.by) ? offer : undefined;
  }

  private save(offer: Offer): void {
    this.db.setMeta("pairing", JSON.stringify(offer));
  }
}
