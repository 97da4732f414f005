import type { Decider } from "../../protocol/ask.js";
import { ShoninError } from "../../protocol/errors.js";
import { type Rule, type RuleBook, type RuleChange, RuleMessage } from "../../protocol/rules.js";
import { importPublicKey, isSignedBy } from "../../protocol/signatures.js";
import type { SqliteAskStore } from "../../store/ask-store.js";
import type { Database } from "../../store/database.js";
import { type ChangeRecord, ruleIdOf } from "../../store/log/chain.js";
import { type Compiled, compile } from "./compile.js";
import { type RuleSet, ruleSetOf } from "./judge.js";
import { reachOf } from "./reach.js";

const MOST_RULES = 5000;
const PAUSED = "paused";

interface Kept extends Compiled {
  by: Decider;
  createdAt: string;
  expiresAtMs: number;
}

export interface BookNeeds {
  db: Database;
  store: Pick<SqliteAskStore, "saveChange">;
  isInForce(credentialId: string): boolean;
}

/** The rules in force. Each is read back from the message that its device signed, so an edited row is no rule. */
export class Book {
  paused: RuleBook["paused"] = null;
  unreadable: string[] = [];
  private kept: Kept[] = [];
  private current: { rules: RuleSet; sinceMs: number; untilMs: number } | undefined;

  constructor(private readonly needs: BookNeeds) {
    this.load();
  }

  inForce(): RuleSet {
    const now = Date.now();
    // A clock that is set back can put a rule in force again.
    if (!this.current || now < this.current.sinceMs || now >= this.current.untilMs) {
      const live = this.live();
      const untilMs = live.reduce(
        (first, { expiresAtMs }) => Math.min(first, expiresAtMs),
        Number.POSITIVE_INFINITY,
      );
      this.current = { rules: ruleSetOf(live), sinceMs: now, untilMs };
    }
    return this.current.rules;
  }

  list(): Rule[] {
    const rows = this.needs.db.all<Pick<Rule, "id" | "uses" | "lastUsedAt">>(
      "SELECT id, uses, last_used_at AS lastUsedAt FROM rules",
    );
    const usage = new Map(rows.map((row) => [row.id, row]));
    return this.live().map(({ id, terms, by, createdAt, expiresAtMs }) => ({
      id,
      ...terms,
      reach: reachOf(terms),
      by,
      createdAt,
      expiresAt: Number.isFinite(expiresAtMs) ? new Date(expiresAtMs).toISOString() : null,
      uses: usage.get(id)?.uses ?? 0,
      lastUsedAt: usage.get(id)?.lastUsedAt ?? null,
    }));
  }

  /** It runs in the commit that raises the ask. */
  countUse(rules: readonly Compiled[]): void {
    const now = new Date().toISOString();
    for (const { id } of rules)
      this.needs.db.run("UPDATE rules SET uses = uses + 1, last_used_at = ? WHERE id = ?", now, id);
  }

  /** A device has been revoked, and its allow rules end with it. */
  forget(): void {
    this.current = undefined;
  }

  /** Whether a change could let more run unasked, and so needs a passkey if there is one. */
  widens(change: RuleChange): boolean {
    if (change.op === "pause" || change.op === "resume") return change.op === "resume";
    const goneId = change.op === "remove" ? change.id : change.replaces;
    const gone = this.live().find(({ id }) => id === goneId);
    if (goneId !== undefined && gone?.terms.action !== "allow") return true;
    return (
      change.op === "add" &&
      change.rules.some((terms) => terms.action === "allow" && !(gone && narrows(compile("", terms), gone)))
    );
  }

  /** Commits a change together with its entry in the log. Returns the ids of the rules that it asks for. */
  apply({ change, nonce }: RuleMessage, record: ChangeRecord): string[] {
    const { db, store } = this.needs;
    const key = `${record.by.id} ${nonce}`;
    const wanted = change.op === "add" ? keptFrom(change.rules, record) : [];
    const goneId = change.op === "remove" ? change.id : change.op === "add" ? change.replaces : undefined;
    const lasting = new Map(
      this.live().flatMap(({ id, terms }) =>
        terms.seconds || id === goneId ? [] : [[JSON.stringify(terms), id]],
      ),
    );
    const ids = wanted.map(({ id, terms }) => lasting.get(JSON.stringify(terms)) ?? id);
    if (db.get("SELECT 1 FROM rule_changes WHERE id = ?", key)) return ids;
    if (
      goneId !== undefined &&
      !this.unreadable.includes(goneId) &&
      !this.live().some(({ id }) => id === goneId)
    ) {
      throw new ShoninError("not_found", "No rule with that id is in force.");
    }
    const added = wanted.filter(({ id }, index) => ids[index] === id);
    if (added.length > 0 && this.live().length + added.length > MOST_RULES) {
      throw new ShoninError("limit_reached", `There can be at most ${MOST_RULES} rules. Remove some first.`);
    }
    const paused =
      change.op === "pause"
        ? (this.paused ?? { by: record.by, at: record.at })
        : change.op === "resume"
          ? null
          : this.paused;
    db.transaction(() => {
      db.run("INSERT INTO rule_changes (id, record) VALUES (?, ?)", key, JSON.stringify(record));
      db.run("DELETE FROM rules WHERE id = ?", goneId ?? null);
      for (const { id } of added) db.run("INSERT INTO rules (id, change) VALUES (?, ?)", id, key);
      db.setMeta(PAUSED, JSON.stringify(paused));
      store.saveChange(record);
    });
    this.paused = paused;
    this.kept = [...this.kept.filter(({ id }) => id !== goneId), ...added];
    this.unreadable = this.unreadable.filter((id) => id !== goneId);
    this.forget();
    return ids;
  }

  private live(): Kept[] {
    const now = Date.now();
    // A deny or an ask rule outlasts its device, since ending it would let more run.
    return this.kept.filter(
      ({ expiresAtMs, terms, by }) =>
        now < expiresAtMs && (terms.action !== "allow" || this.needs.isInForce(by.id ?? "")),
    );
  }

  private load(): void {
    const { db } = this.needs;
    const rows = db.all<{ id: string; change: string }>("SELECT id, change FROM rules ORDER BY rowid");
    const signed = new Map(
      [...new Set(rows.map(({ change }) => change))].flatMap((change) =>
        this.read(change).map((rule) => [rule.id, rule]),
      ),
    );
    this.kept = rows.flatMap(({ id }) => signed.get(id) ?? []);
    this.unreadable = rows.flatMap(({ id }) => (signed.has(id) ? [] : id));
    this.paused = JSON.parse(db.meta(PAUSED) ?? "null");
  }

  /** Empty unless the stored change is whole, and is signed by the device that it names. */
  private read(changeId: string): Kept[] {
    const { db } = this.needs;
    try {
      const record: ChangeRecord = JSON.parse(
        db.get<{ record: string }>("SELECT record FROM rule_changes WHERE id = ?", changeId)?.record ?? "",
      );
      const device = db.get<{ key: string }>(
        "SELECT public_key AS key FROM credentials WHERE id = ?",
        record.by.id,
      );
      const key = importPublicKey(device?.key ?? "");
      const { change, bridge } = RuleMessage.parse(JSON.parse(record.proof.message));
      const isSigned =
        key && bridge === db.bridgeId && isSignedBy(key, record.proof.message, record.proof.signature);
      return isSigned && change.op === "add" ? keptFrom(change.rules, record) : [];
    } catch {
      return [];
    }
  }
}

function keptFrom(rules: Compiled["terms"][], { proof, by, at }: ChangeRecord): Kept[] {
  return rules.map((terms, index) => ({
    ...compile(ruleIdOf(proof, index), terms),
    by,
    createdAt: at,
    expiresAtMs: Date.parse(at) + (terms.seconds ?? Number.POSITIVE_INFINITY) * 1000,
  }));
}

/** Whether `next` is the same allow rule with no less of a limit on its folder, its agent and its time. */
function narrows(next: Compiled, old: Kept): boolean {
  const rest = ({ folder, agent, seconds, ...terms }: Compiled["terms"]): string => JSON.stringify(terms);
  // A relative glob starts at the folder, and a rule that names an agent also covers that agent's scripts.
  const keepsPaths = next.folder === old.folder || old.path?.from !== "base";
  const keepsAgent =
    next.terms.agent === old.terms.agent || (old.terms.agent === undefined && next.terms.agent === "hermes");
  return (
    rest(next.terms) === rest(old.terms) &&
    keepsPaths &&
    keepsAgent &&
    (old.folder === undefined || `${next.folder}/`.startsWith(`${old.folder}/`)) &&
    Date.now() + (next.terms.seconds ?? Number.POSITIVE_INFINITY) * 1000 <= old.expiresAtMs
  );
}
