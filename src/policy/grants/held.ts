import { randomBytes, randomUUID } from "node:crypto";
import { CONVERSATION_GRANT_MS, heldReach } from "../../consent/reach.js";
import type { Decider } from "../../protocol/ask.js";
import type { Grant } from "../../protocol/grants.js";
import type { AskRecord, Decision } from "../../queue/record.js";
import type { Database } from "../../store/database.js";

const RETRY_GRANT_MS = 5 * 60_000;

interface Row {
  id: string;
  uses: number;
  listing: string;
}

/** The grants that the bridge holds. Each covers one exact call of one source, and answers it with `once`. */
export class HeldGrants {
  /** The calls that have had a grant since this bridge began. Any other call needs no query. */
  private readonly fingerprints: Set<string>;

  constructor(private readonly db: Database) {
    this.fingerprints = new Set(
      db.all<{ fingerprint: string }>("SELECT fingerprint FROM held_grants").map((row) => row.fingerprint),
    );
  }

  list(): Grant[] {
    const sql = "SELECT id, uses, listing FROM held_grants WHERE expires_at > ? ORDER BY rowid";
    return this.db.all<Row>(sql, new Date().toISOString()).map(grantOf);
  }

  /** False if the bridge holds no such grant. */
  revoke(id: string): boolean {
    return this.db.run("DELETE FROM held_grants WHERE id = ?", id).changes > 0;
  }

  /** A session is over, and so are the grants for it. False if there were none. */
  endSession(sourceId: string, session: string): boolean {
    return (
      this.db.run("DELETE FROM held_grants WHERE source_id = ? AND session = ?", sourceId, session).changes >
      0
    );
  }

  spend({ ask, terms }: AskRecord): Decision | null {
    if (!terms || !this.fingerprints.has(terms.fingerprint) || !ask.offered.includes("once")) return null;
    const [grant] = this.db
      .all<Row>(
        `SELECT id, uses, listing FROM held_grants
         WHERE fingerprint = ? AND source_id = ? AND expires_at > ? AND (session IS NULL OR session = ?)
         ORDER BY session IS NULL`,
        terms.fingerprint,
        ask.source.id,
        new Date().toISOString(),
        terms.session,
      )
      .map(grantOf);
    if (!grant) return null;
    if (grant.scope === "retry") this.revoke(grant.id);
    else this.db.run("UPDATE held_grants SET uses = uses + 1 WHERE id = ?", grant.id);
    const by: Decider = { kind: "grant", id: grant.id, name: `a grant from ${grant.by?.name}` };
    return { id: randomUUID(), choice: "once", grant: null, text: null, by, proof: null };
  }

  /** Makes the grant, if any, that the decision which allowed this ask asked for. */
  makeFor(record: AskRecord): void {
    const { grant, choice, by, state } = record.ask;
    if (state !== "allowed" || !record.winner || !by) return;
    if (grant?.scope === "time") this.make(record, "time", grant.seconds * 1000, by);
    else if (grant) this.make(record, "conversation", CONVERSATION_GRANT_MS, by);
    else if (choice === "session" && record.terms?.holdsSession) {
      this.make(record, "session", CONVERSATION_GRANT_MS, by);
    }
  }

  makeRetry(record: AskRecord, by: Decider): string | undefined {
    return this.make(record, "retry", RETRY_GRANT_MS, by);
  }

  private make(
    { ask, terms }: AskRecord,
    scope: keyof typeof heldReach,
    lifeMs: number,
    by: Decider,
  ): string | undefined {
    // Without its session, a grant would cover every conversation.
    if (!terms || (scope !== "time" && terms.session === null)) return undefined;
    const now = new Date();
    const grant: Grant = {
      id: `g-${randomBytes(6).toString("hex")}`,
      scope,
      heldBy: "bridge",
      source: ask.source,
      subject: ask.card.tool,
      detail: ask.card.specifics,
      reach: heldReach[scope],
      askId: ask.id,
      by,
      createdAt: now.toISOString(),
      expiresAt: new Date(now.getTime() + lifeMs).toISOString(),
      uses: 0,
    };
    this.db.run("DELETE FROM held_grants WHERE expires_at <= ?", grant.createdAt);
    this.db.run(
      "INSERT INTO held_grants (id, source_id, fingerprint, session, expires_at, listing) VALUES (?, ?, ?, ?, ?, ?)",
      grant.id,
      ask.source.id,
      terms.fingerprint,
      scope === "time" ? null : terms.session,
      grant.expiresAt,
      JSON.stringify(grant),
    );
    this.fingerprints.add(terms.fingerprint);
    return grant.id;
  }
}

function grantOf({ listing, uses }: Row): Grant {
  return { ...JSON.parse(listing), uses };
}
