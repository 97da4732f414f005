import { createHash } from "node:crypto";
import type { Result } from "../../protocol/catalogue.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Grant } from "../../protocol/grants.js";
import type { GrantKeeper, Policy, Ruling, SourceGrant } from "../../queue/ports.js";
import type { AskRecord } from "../../queue/record.js";
import type { Database } from "../../store/database.js";
import { givenFor } from "./given-for.js";
import type { HeldGrants } from "./held.js";

type Origin = Pick<Grant, "askId" | "by" | "createdAt" | "givenFor">;

/** Every standing grant in one list: those that the bridge holds, and those that its sources do. */
export class Grants implements Policy {
  constructor(
    private readonly db: Database,
    private readonly held: HeldGrants,
    private readonly keepers: () => GrantKeeper[],
  ) {}

  consider(record: AskRecord): Ruling | null {
    return this.held.covering(record);
  }

  /** Makes the grant that the ask's decision asked for, or notes where the source's own came from. */
  closed(record: AskRecord): void {
    this.held.makeFor(record);
    const { ask, sourceGrant } = record;
    if (!sourceGrant || (ask.choice !== "session" && ask.choice !== "always")) return;
    const origin: Origin = { askId: ask.id, by: ask.by, createdAt: ask.settledAt, givenFor: givenFor(ask) };
    for (const granted of sourceGrant.classes) {
      const id = idOf(ask.source.id, {
        class: granted,
        session: ask.choice === "always" ? null : sourceGrant.session,
      });
      this.db.run(
        "INSERT OR REPLACE INTO grant_origins (id, origin) VALUES (?, ?)",
        id,
        JSON.stringify(origin),
      );
    }
  }

  /** Oldest first. Those that were not made here have no time, and come first. */
  async list(): Promise<Result<"grants.list">> {
    const { found, unreachable } = await this.atSources();
    const theirs = found.map(({ id, keeper, grant: { subject, reach, session } }): Grant => {
      const row = this.db.get<{ origin: string }>("SELECT origin FROM grant_origins WHERE id = ?", id);
      const origin: Origin = row ? JSON.parse(row.origin) : { askId: null, by: null, createdAt: null };
      const scope = session === null ? "always" : "session";
      const { source } = keeper;
      return {
        id,
        scope,
        heldBy: "source",
        source,
        subject,
        detail: null,
        reach,
        ...origin,
        expiresAt: null,
        uses: null,
      };
    });
    const grants = [...theirs, ...this.held.list()];
    return {
      grants: grants.sort((a, b) => (a.createdAt ?? "").localeCompare(b.createdAt ?? "")),
      unreachable,
    };
  }

  async revoke(id: string): Promise<void> {
    if (this.held.revoke(id)) return;
    const { found, unreachable } = await this.atSources();
    const match = found.find((candidate) => candidate.id === id);
    if (!match && unreachable.length > 0) {
      throw new ShoninError("source_offline", `Not revoked: ${unreachable.join(", ")} cannot be reached.`);
    }
    if (!match) throw new ShoninError("not_found", "No grant with that id is in force.");
    await match.keeper.revoke(match.grant);
    this.db.run("DELETE FROM grant_origins WHERE id = ?", id);
  }

  private async atSources() {
    const unreachable: string[] = [];
    const lists = await Promise.all(
      this.keepers().map(async (keeper) => {
        const grants = await keeper.list().catch(() => void unreachable.push(keeper.source.name));
        return (grants ?? []).map((grant) => ({ id: idOf(keeper.source.id, grant), keeper, grant }));
      }),
    );
    return { found: lists.flat(), unreachable };
  }
}

function idOf(sourceId: string, grant: SourceGrant): string {
  const hash = createHash("sha256").update(JSON.stringify([sourceId, grant.class, grant.session]));
  return `g-${hash.digest("hex").slice(0, 12)}`;
}
