import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Ask, Cause } from "../protocol/ask.js";
import { ShoninError } from "../protocol/errors.js";
import { OpenAsks } from "./open-asks.js";
import type { AskStore, StandingGrants } from "./ports.js";
import type { AskDraft, AskRecord, Decision, Outcome, Progress } from "./record.js";
import { abandoned, changed, isProvisional, raised, relaying, settled } from "./transitions.js";
import { Writer } from "./writer.js";

interface QueueEvents {
  /** A new open ask. `changed` follows at once. */
  raised: [AskRecord];
  /** Every committed change, in order. The ask is closed when it has a `settledAt`. */
  changed: [AskRecord];
}

interface Change {
  record: AskRecord;
  before: AskRecord | undefined;
  /** Runs once the change is committed, ahead of the listeners. */
  first: ((record: AskRecord) => void) | undefined;
}

/** Arrivals kept for asks whose report has not come yet. */
const EARLY_ARRIVALS = 1000;

/**
 * The one ordered queue. Every change goes through one writer, is committed, and only then becomes
 * visible and is announced. Listeners run straight after the commit: they must not throw or block.
 */
export class AskQueue extends EventEmitter<QueueEvents> {
  private readonly writer = new Writer({
    commit: (steps) => this.store.transaction(steps),
    undo: () => this.open.restore(this.uncommitted.splice(0).reverse()),
    announce: () => this.announce(),
  });
  private readonly uncommitted: Change[] = [];
  private readonly open = new OpenAsks();
  private readonly early = new Map<string, string[]>();

  constructor(
    private readonly store: AskStore,
    private readonly grants: StandingGrants,
    private readonly now: () => number = Date.now,
  ) {
    super();
    this.setMaxListeners(0);
    // A decision that the last process was relaying may or may not have arrived.
    for (const record of store.openRecords()) {
      this.open.put(record.ask.state === "relaying" ? changed(record, { state: "unknown" }) : record);
    }
  }

  /** Open asks, oldest first: all of them, or one source's. */
  list(sourceId?: string): AskRecord[] {
    return sourceId === undefined ? this.open.all() : this.open.ofSource(sourceId);
  }

  get(id: string): AskRecord | undefined {
    return this.open.get(id) ?? this.store.closedById(id);
  }

  require(id: string): AskRecord {
    const record = this.get(id);
    if (!record) throw new ShoninError("not_found", "There is no ask with that id.");
    return record;
  }

  findOpen(sourceId: string, key: string): AskRecord | undefined {
    return this.open.find(sourceId, key);
  }

  find(sourceId: string, key: string): AskRecord | undefined {
    return this.open.find(sourceId, key) ?? this.store.closedByKey(sourceId, key);
  }

  /**
   * The source says that this ask waits. A repeat changes nothing, except that an `unknown` ask waits
   * again: its decision never arrived. A new ask that a grant covers starts out as `relaying`.
   * `checkRepeat` may throw to refuse a key that is known.
   */
  raise(
    draft: AskDraft,
    checkRepeat?: (known: AskRecord) => void,
  ): Promise<{ record: AskRecord; isNew: boolean }> {
    return this.writer.add(() => {
      const known = this.find(draft.source.id, draft.key);
      if (known) checkRepeat?.(known);
      if (known && !known.ask.settledAt) {
        const state = known.ask.state === "unknown" ? "waiting" : known.ask.state;
        return { record: this.update(known, { state, via: union(known.ask.via, draft.via) }), isNew: false };
      }
      // An ask that was given up for lost, and waits after all, needs a new card.
      if (known && !isProvisional(known)) return { record: known, isNew: false };
      this.open.checkRoomFor(draft);
      const fresh = this.create(draft);
      const decision = this.grants.answer(fresh);
      return { record: this.save(decision ? relaying(fresh, decision) : fresh), isNew: true };
    });
  }

  /** The source reports an ask that is already over. It goes to the log without ever waiting. */
  raiseClosed(draft: AskDraft, outcome: Outcome): Promise<AskRecord> {
    return this.writer.add(() => {
      const known = this.find(draft.source.id, draft.key);
      if (known) return this.close(known, outcome);
      return this.save(settled(this.create(draft), outcome, this.now()));
    });
  }

  /** The same ask arrived by another way, before or after its report. */
  arrive(sourceId: string, key: string, via: string): Promise<void> {
    return this.writer.add(() => {
      const known = this.open.find(sourceId, key);
      if (known) return void this.update(known, { via: union(known.ask.via, [via]) });
      const name = `${sourceId}\n${key}`;
      this.early.set(name, union(this.early.get(name) ?? [], [via]));
      if (this.early.size > EARLY_ARRIVALS) this.early.delete(this.early.keys().next().value as string);
    });
  }

  /**
   * Gives a waiting ask to a decision, unless `check` throws. Null if the ask is not waiting.
   * `send` runs straight after the commit, so that the agent does not wait while devices are told.
   */
  claim(
    id: string,
    decision: Decision,
    check: (record: AskRecord) => void,
    send?: (record: AskRecord) => void,
  ): Promise<AskRecord | null> {
    return this.writer.add(() => {
      const record = this.open.get(id);
      if (record?.ask.state !== "waiting") return null;
      check(record);
      return this.save(relaying(record, decision), send);
    });
  }

  /** The source did not take this decision, so the ask waits again. */
  release(id: string, decisionId: string): Promise<void> {
    return this.writer.add(() => {
      const record = this.carrying(id, decisionId);
      if (record) this.update(record, { state: "waiting" });
    });
  }

  /** There is no word on this decision. It needs no commit: a stored `relaying` is read as `unknown`. */
  doubt(id: string, decisionId: string): Promise<void> {
    return this.writer.add(() => {
      const record = this.carrying(id, decisionId);
      if (record?.ask.state === "relaying") this.stage(changed(record, { state: "unknown" }));
    });
  }

  /** The source says what became of an ask. Only its first word counts. */
  settle(sourceId: string, key: string, outcome: Outcome): Promise<AskRecord | undefined> {
    return this.writer.add(() => {
      const known = this.find(sourceId, key);
      return known && this.close(known, outcome);
    });
  }

  /** Closes an ask that its source no longer knows, or whose source is gone. */
  abandon(id: string, cause: Cause): Promise<void> {
    return this.writer.add(() => {
      const record = this.open.get(id);
      if (record) this.save(abandoned(record, cause, this.now()));
    });
  }

  /** Changes what stands beside an open ask. Its content cannot change, and `offered` can only shrink. */
  annotate(id: string, { holder, offered }: Partial<Pick<Ask, "holder" | "offered">>): Promise<void> {
    return this.writer.add(() => {
      const record = this.open.get(id);
      if (!record) return;
      this.update(record, {
        holder: holder ?? record.ask.holder,
        offered: record.ask.offered.filter((choice) => offered?.includes(choice) ?? true),
      });
    });
  }

  /** Appends to the log what was learnt, or done, after an ask closed. `revise` may throw to refuse. */
  amend(id: string, revise: (record: AskRecord) => AskRecord): Promise<AskRecord> {
    return this.writer.add(() => {
      const record = this.require(id);
      if (!record.ask.settledAt) throw new ShoninError("not_offered", "This ask is still open.");
      return this.save(revise(record));
    });
  }

  idle(): Promise<void> {
    return this.writer.idle();
  }

  private create(draft: AskDraft): AskRecord {
    const name = `${draft.source.id}\n${draft.key}`;
    const via = union(draft.via, this.early.get(name) ?? []);
    this.early.delete(name);
    // The place makes the id unique here; the random part keeps it so after a backup is restored.
    const seq = this.store.nextSeq();
    return raised({ ...draft, via }, `a${seq}-${randomUUID().slice(0, 8)}`, seq, this.now());
  }

  private close(known: AskRecord, outcome: Outcome): AskRecord {
    if (known.ask.settledAt && !isProvisional(known)) return known;
    const record = settled(known, outcome, this.now());
    this.grants.record(record);
    return this.save(record);
  }

  private carrying(id: string, decisionId: string): AskRecord | undefined {
    const record = this.open.get(id);
    return record?.ask.state !== "waiting" && record?.decisions.at(-1)?.id === decisionId
      ? record
      : undefined;
  }

  private update(record: AskRecord, changes: Partial<Progress>): AskRecord {
    const differs = Object.entries(changes).some(
      ([name, value]) => String(value) !== String(record.ask[name as keyof Progress]),
    );
    return differs ? this.save(changed(record, changes)) : record;
  }

  private save(record: AskRecord, first?: Change["first"]): AskRecord {
    if (record.ask.settledAt) this.store.saveClosed(record);
    else if (this.open.get(record.ask.id)) this.store.saveProgress(record);
    else this.store.saveRaised(record);
    return this.stage(record, first);
  }

  /** Later steps of the same commit see it at once; everybody else, only after the commit. */
  private stage(record: AskRecord, first?: Change["first"]): AskRecord {
    this.uncommitted.push({ record, before: this.open.get(record.ask.id), first });
    if (record.ask.settledAt) this.open.remove(record);
    else this.open.put(record);
    return record;
  }

  private announce(): void {
    for (const { record, before, first } of this.uncommitted.splice(0)) {
      first?.(record);
      if (!before && !record.ask.settledAt) this.emit("raised", record);
      this.emit("changed", record);
    }
  }
}

function union(first: string[], second: string[]): string[] {
  return [...new Set([...first, ...second])];
}
