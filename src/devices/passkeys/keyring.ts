import type { Passkey } from "../../protocol/passkeys.js";
import type { Database } from "../../store/database.js";

export interface StoredPasskey extends Passkey {
  /** COSE. */
  publicKey: Uint8Array;
  /** How a browser can reach it, separated by spaces. */
  transports: string;
}

/** The passkeys in force, oldest first. */
export class Keyring {
  constructor(private readonly db: Database) {}

  all(): StoredPasskey[] {
    return this.db.all(
      `SELECT id, name, origin, public_key AS publicKey, transports, created_at AS createdAt
       FROM passkeys ORDER BY rowid`,
    );
  }

  describe(): Passkey[] {
    return this.all().map(({ id, name, origin, createdAt }) => ({ id, name, origin, createdAt }));
  }

  has(id: string): boolean {
    return this.all().some((passkey) => passkey.id === id);
  }

  add(passkey: StoredPasskey): void {
    this.db.run(
      `INSERT INTO passkeys (id, name, origin, public_key, transports, created_at)
       VALUES (@id, @name, @origin, @publicKey, @transports, @createdAt)`,
      passkey,
    );
  }

  remove(id: string): void {
    this.db.run("DELETE FROM passkeys WHERE id = ?", id);
  }

  /** Gives how many there were. */
  clear(): number {
    return this.db.run("DELETE FROM passkeys").changes;
  }
}
