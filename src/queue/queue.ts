import { randomUUID } from "node:crypto";
import type { Ask, Cause, Caution, Decider } from "../protocol/ask.js";
import { Emitter } from "../protocol/emitter.js";
import { ShoninError } from "../protocol/errors.js";
import { mayAnswer } from "./may-answer.js";
import { OpenAsks } from "./open-asks.js";
import type { AskStore, Insight, Policy, Ruling } from "./ports.js";
import type { AskDraft, AskRecord, Decision, Outcome, Progress } from "./record.js";
import { sessionName } from "./sessions.js";
import { abandoned, changed, isProvisional, raised, relaying, settled } from "./transitions.js";
import { Writer } from "./writer.js";

interface QueueEvents {
  /** Every committed change, in order. The ask is closed when it has a `settledAt`. */
  changed: [AskRecord];
}

interface QueueNeeds {
  store: AskStore;
  /** In the order in which they are consulted. */
  policies: readonly Policy[];
  /** False for a credential that has been revoked. */
  isInForce(credentialId: string): boolean;
  /** Takes what a listener throws. */
  report(error: unknown): void;
}

interface Change {
  record: AskRecord;
  before: AskRecord | undefined;
  /** Runs once the change is committed, ahead of the listeners. */
  first: ((record: AskRecord) => void) | undefined;
}

export const NEEDS_PERSON = "No rule or grant answers this at once, so it was not raised.";

/** Arrivals kept for asks whose report has not come yet. */
const EARLY_ARRIVALS = 1000;

/**
 * The one ordered queue. Every change goes through one writer, is committed, and only then becomes
 * visible and is announced. Listeners run straight after the commit: they must not block.
 */
export class AskQueue extends Emitter<QueueEvents> {
  private readonly writer = new Writer({
    commit: (steps) => this.store.transaction(steps),
    undo: () => this.open.restore(this.uncommitted.splice(0).reverse()),
    announce: () => this.announce(),
  });
  private readonly uncommitted: Change[] = [];
  private readonly open = new OpenAsks();
  private readonly early = new Map<string, string[]>();

  private readonly store: AskStore;

  constructor(private readonly needs: QueueNeeds) {
    super(needs.report);
    this.store = needs.store;
    // A decision that the last process was relaying may or may not have arrived.
    for (const record of this.store.openRecords()) {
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

  /** Like `require`, but the start of an id will do. Its number counts whole, so `a1` is never ask 12. */
  requireByStart(start: string): AskRecord {
    const exact = this.get(start);
    if (exact) return exact;
    const seq = Number(/^a(\d{1,15})(?:-|$)/.exec(start)?.[1] ?? -1);
    const record = this.list().find(({ ask }) => ask.seq === seq) ?? this.store.closedBySeq(seq);
    return this.require(record?.ask.id.startsWith(start) ? record.ask.id : start);
  }

  findOpen(sourceId: string, key: string): AskRecord | undefined {
    return this.open.find(sourceId, key);
  }

  find(sourceId: string, key: string): AskRecord | undefined {
    return this.open.find(sourceId, key) ?? this.store.closedByKey(sourceId, key);
  }

  /**
   * The source says that this ask waits. A repeat changes nothing, except that an ask whose decision never
   * arrived waits again. A new ask that a policy answers starts out as `relaying`.
   * `checkRepeat` may throw to refuse a key that is known.
   */
  raise(
    draft: AskDraft & { insight?: Insight; onlyAtOnce?: boolean },
    checkRepeat?: (known: AskRecord) => void,
  ): Promise<{ record: AskRecord; isNew: boolean }> {
    return this.writer.add(() => {
      const known = this.find(draft.source.id, draft.key);
      if (known) checkRepeat?.(known);
      if (known && !known.ask.settledAt) {
        // A source that confirms on delivery would not ask again if it had the decision.
        const isLost = known.ask.state === "unknown" || known.ask.confirmation === "delivered";
        const state = isLost ? "waiting" : known.ask.state;
        return { record: this.update(known, { state, via: union(known.ask.via, draft.via) }), isNew: false };
      }
      // An ask that was given up for lost, and waits after all, needs a new card.
      if (known && !isProvisional(known)) return { record: known, isNew: false };
      this.open.checkRoomFor(draft);
      // It is tried with no place in the order, so that a refusal uses none up.
      const does = draft.onlyAtOnce && this.rulingOn(raised(draft, "", 0, Date.now()), draft.insight)?.does;
      if (draft.onlyAtOnce && does !== "allow" && does !== "deny")
        throw new ShoninError("not_possible", NEEDS_PERSON);
      return { record: this.saveNew(this.create(draft), draft.insight), isNew: true };
    });
  }

  /** The source reports an ask that is already over. It goes to the log without ever waiting. */
  raiseClosed(draft: AskDraft, outcome: Outcome): Promise<AskRecord> {
    return this.writer.add(() => {
      const known = this.find(draft.source.id, draft.key);
      if (known) return this.close(known, outcome);
      return this.save(settled(this.create(draft), outcome, Date.now()));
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
      this.checkDecider(decision, record);
      check(record);
      return this.save(relaying(record, decision), send);
    });
  }

  /** For the commit that records a decision, since its author may have been revoked while it waited its turn. */
  checkDecider({ by, choice }: Pick<Decision, "by" | "choice">, record: AskRecord): void {
    if (!this.isInForce(by)) throw new ShoninError("unauthenticated");
    if (!mayAnswer(by, record, choice))
      throw new ShoninError("forbidden", `A ${by.kind} may not answer this ask.`);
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
      if (record) this.save(abandoned(record, cause, Date.now()));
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

  /** The source has noticed something about an open ask. */
  caution(sourceId: string, key: string, caution: Caution): Promise<void> {
    return this.writer.add(() => {
      const record = this.open.find(sourceId, key);
      if (record) this.update(record, { cautions: [...new Set([...(record.ask.cautions ?? []), caution])] });
    });
  }

  /** An ask can arrive before the prompt that names its task. */
  nameTask(id: string, task: string): Promise<void> {
    return this.writer.add(() => {
      const record = this.open.get(id);
      if (record?.ask.session?.task !== null) return;
      const session = { ...record.ask.session, task };
      const { conversation } = record.ask;
      this.save(
        changed(record, {
          session,
          conversation: { ...conversation, name: sessionName(conversation.name, session) },
        }),
      );
    });
  }

  /** The clock was set back. Moves the open asks' times with it, so that each keeps its age and the time it has left. */
  shiftTimes(byMs: number): Promise<void> {
    const shifted = (time: string): string => new Date(Date.parse(time) + byMs).toISOString();
    return this.writer.add(() => {
      for (const record of this.open.all()) {
        const { createdAt, expiresAt } = record.ask;
        this.update(record, { createdAt: shifted(createdAt), expiresAt: shifted(expiresAt) });
      }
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
    return raised({ ...draft, via }, `a${seq}-${randomUUID().slice(0, 8)}`, seq, Date.now());
  }

  /** The first ruling that stands. It changes nothing. */
  private rulingOn(record: AskRecord, insight: Insight | undefined): Ruling | undefined {
    for (const policy of this.needs.policies) {
      const ruling = policy.consider(record, insight?.facts);
      if (ruling?.does === "ask") return ruling;
      const choice = ruling?.does === "deny" ? "deny" : "once";
      if (!ruling || !this.isInForce(ruling.by) || !mayAnswer(ruling.by, record, choice)) continue;
      if (ruling.does === "hold" || record.ask.offered.includes(choice)) return ruling;
    }
    return undefined;
  }

  /** Saves a new ask as its ruling leaves it. */
  private saveNew(record: AskRecord, insight: Insight | undefined): AskRecord {
    const ruling = this.rulingOn(record, insight);
    if (ruling?.does === "hold")
      return this.save(changed(this.advised(record, insight), { holder: "supervisor" }), ruling.take);
    ruling?.spend?.();
    if (!ruling || ruling.does === "ask") return this.save(this.advised(record, insight));
    const { by, rules, text = null } = ruling;
    const choice = ruling.does === "deny" ? "deny" : "once";
    return this.save(
      relaying(record, { id: randomUUID(), choice, grant: null, text, by, rules, proof: null }),
    );
  }

  private advised(record: AskRecord, insight: Insight | undefined): AskRecord {
    const advice =
      insight && this.needs.policies.find((policy) => policy.advise)?.advise?.(record, insight.facts);
    if (!advice) return record;
    return changed(record, {
      suggestedRules: advice.suggestedRules,
      whyAsked: advice.why && insight.word(advice.why),
    });
  }

  private isInForce({ kind, id }: Decider): boolean {
    const hasCredential = kind === "device" || kind === "chat" || kind === "supervisor";
    return !hasCredential || this.needs.isInForce(id ?? "");
  }

  private close(known: AskRecord, outcome: Outcome): AskRecord {
    if (known.ask.settledAt && !isProvisional(known)) return known;
    const record = settled(known, outcome, Date.now());
    for (const policy of this.needs.policies) policy.closed?.(record);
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
    for (const { record, first } of this.uncommitted.splice(0)) {
      this.safely(() => first?.(record));
      this.emit("changed", record);
    }
  }
}

function union(first: string[], second: string[]): string[] {
  return [...new Set([...first, ...second])];
}
