import { randomBytes } from "node:crypto";
import { CONVERSATION_GRANT_MS, heldReachOf } from "../../consent/index.js";
import type { Decider } from "../../protocol/ask.js";
import type { Grant } from "../../protocol/grants.js";
import type { Ruling } from "../../queue/ports.js";
import type { AskRecord } from "../../queue/record.js";
import type { Database } from "../../store/database.js";
import { givenFor } from "./given-for.js";

const RETRY_GRANT_MS = 5 * 60_000;

interface Row {
  id: string;
  uses: number;
  listing: string;
}

/** The grants that the bridge holds. Each covers one exact call of one source, and answers it with `once`. */
export class HeldGrants {
  constructor(private readonly db: Database) {}

  list(): Grant[] {
    const sql = "SELECT id, uses, listing FROM unrevoked_grants WHERE expires_at > ? ORDER BY place";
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

  /** A write is covered only while its files are as the grant's diff showed them, or as it would leave them. */
  covering({ ask, terms }: AskRecord): Ruling | null {
    if (!terms) return null;
    const row = this.db.get<Row>(
      `SELECT id, uses, listing FROM unrevoked_grants
       WHERE fingerprint = @fingerprint AND source_id = @source AND expires_at > @now
         AND (session IS NULL OR session = @session) AND (@changesNothing OR files IS @files)
       ORDER BY session IS NULL`,
      {
        fingerprint: terms.fingerprint,
        source: ask.source.id,
        now: new Date().toISOString(),
        session: terms.session,
        changesNothing: Number(terms.changesNothing ?? false),
        files: terms.files ?? null,
      },
    );
    if (!row) return null;
    const { id, scope, by } = grantOf(row);
    return {
      does: "allow",
      by: { kind: "grant", id, name: `a grant from ${by?.name}` },
      spend: () => {
        if (scope === "retry") this.revoke(id);
        else this.db.run("UPDATE held_grants SET uses = uses + 1 WHERE id = ?", id);
      },
    };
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
    scope: Exclude<Grant["scope"], "always">,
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
      givenFor: givenFor(ask),
      reach: heldReachOf(terms.sandbox)[scope],
      askId: ask.id,
      by,
      createdAt: now.toISOString(),
      expiresAt: new Date(now.getTime() + lifeMs).toISOString(),
      uses: 0,
    };
    this.db.run("DELETE FROM held_grants WHERE expires_at <= ?", grant.createdAt);
    this.db.run(
      "INSERT INTO held_grants (id, source_id, fingerprint, session, expires_at, files, listing) VALUES (?, ?, ?, ?, ?, ?, ?)",
      grant.id,
      ask.source.id,
      terms.fingerprint,
      scope === "time" ? null : terms.session,
      grant.expiresAt,
      terms.files ?? null,
      JSON.stringify(grant),
    );
    return grant.id;
  }
}

function grantOf({ listing, uses }: Row): Grant {
  return { ...JSON.parse(listing), uses };
}
