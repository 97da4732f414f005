import type { Database } from "../store/database.js";

/** A Hermes home that stays away this long is taken to be gone for good. */
const REMEMBERED_MS = 30 * 86_400_000;

export interface RosterEntry {
  id: string;
  /** Escaped. */
  name: string;
  credential: string;
}

/** The Hermes homes that have linked. It outlasts the bridge, since one that is away may still hold grants. */
export class Roster {
  constructor(private readonly db: Database) {}

  /** The one that has been away longest comes first. */
  list(): RosterEntry[] {
    const sql = "SELECT id, name, credential FROM gateways WHERE seen_at > ? ORDER BY seen_at";
    return this.db.all<RosterEntry>(sql, new Date(Date.now() - REMEMBERED_MS).toISOString());
  }

  seen({ id, name, credential }: RosterEntry): void {
    this.db.run(
      "INSERT OR REPLACE INTO gateways VALUES (?, ?, ?, ?)",
      id,
      name,
      credential,
      new Date().toISOString(),
    );
  }

  remove(id: string): void {
    this.db.run("DELETE FROM gateways WHERE id = ?", id);
  }
}
