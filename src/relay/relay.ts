import { randomUUID } from "node:crypto";
import type { Ask } from "../protocol/ask.js";
import { ShoninError } from "../protocol/errors.js";
import type { Source, Verdict } from "../queue/ports.js";
import type { AskQueue } from "../queue/queue.js";
import { type AskDraft, type AskRecord, type Decision, routeOf } from "../queue/record.js";
import { checkIntent, type Intent, lostTo, optionOf } from "./intent.js";

/** A decision whose author is established. `text` is raw, for the agent; `shownText` is for the log. */
export interface Proposal extends Intent, Pick<Decision, "by" | "proof"> {
  askId: string;
  shownText: string | null;
}

interface Claim {
  record: AskRecord;
  verdict: Verdict;
}

interface Flight {
  route: string;
  decisionId: string;
  overdue: ReturnType<typeof setTimeout>;
  refusal: ShoninError | null;
  landed: Promise<void>;
  land(): void;
}

/** How long a source may take to confirm. Hermes takes a few milliseconds. */
export const CONFIRM_MS = 10_000;

/** Carries each decision to the source of its own ask, and learns what became of it. */
export class Relay {
  private readonly sources = new Map<string, Source>();
  private readonly flights = new Map<string, Flight>();

  constructor(private readonly queue: AskQueue) {
    queue.on("changed", ({ ask }) => {
      const flight = this.flights.get(ask.id);
      if (!flight || ask.state === "relaying") return;
      clearTimeout(flight.overdue);
      this.flights.delete(ask.id);
      flight.land();
    });
  }

  /** `route` is the source's id, unless its asks name a route of their own. */
  attach(route: string, source: Source): void {
    this.sources.set(route, source);
  }

  /** The way to this source is lost, and with it any word on what was on its way. */
  detach(route: string, source: Source): void {
    if (this.sources.get(route) !== source) return;
    this.sources.delete(route);
    for (const [askId, flight] of this.flights) {
      if (flight.route === route) void this.queue.doubt(askId, flight.decisionId);
    }
  }

  /** Whether a decision for this ask could be sent now. */
  reaches(record: AskRecord): boolean {
    const source = this.sources.get(routeOf(record));
    return source !== undefined && (source.reaches?.(record) ?? true);
  }

  /** If a policy answers the ask, its decision is sent at once. */
  async raise(draft: AskDraft, checkRepeat?: (known: AskRecord) => void): Promise<AskRecord> {
    const { record, isNew } = await this.queue.raise(draft, checkRepeat);
    if (isNew && record.ask.state === "relaying") this.send(record, verdictOf(record));
    return record;
  }

  /** The source did not apply this decision, and says why. The ask waits again. */
  async refused(askId: string, decisionId: string, why: ShoninError): Promise<void> {
    const flight = this.flights.get(askId);
    if (flight?.decisionId === decisionId) flight.refusal = why;
    await this.queue.release(askId, decisionId);
  }

  /**
   * Resolves with the closed ask once the source has confirmed this decision, or an earlier copy of it.
   * Otherwise it throws, with the ask as it stands.
   */
  async decide(proposal: Proposal): Promise<Ask> {
    for (;;) {
      const claimed = await this.claim(proposal);
      const flight = this.flights.get(proposal.askId);
      await flight?.landed;
      if (claimed) return this.conclude(proposal, flight);
      // Another decision had the ask. If that one came to nothing, this one gets its turn.
      const { state } = this.queue.require(proposal.askId).ask;
      if (state !== "waiting" && state !== "relaying") return this.conclude(proposal);
      if (!flight) await this.queue.idle();
    }
  }

  /** One decision for each listed ask, oldest first, each with its own result. */
  async decideAll(proposals: Proposal[]): Promise<PromiseSettledResult<Ask>[]> {
    const records = new Map(proposals.map(({ askId }) => [askId, this.queue.require(askId)]));
    const [first] = records.values();
    if (
      !first ||
      [...records.values()].some(({ ask }) => ask.conversation.id !== first.ask.conversation.id)
    ) {
      throw new ShoninError("bad_request", "Asks that are answered together must be of one conversation.");
    }
    const source = this.sources.get(routeOf(first));
    if (source?.denyAll && proposals.every(({ choice }) => choice === "deny")) {
      return this.denyAtOnce(proposals, source);
    }
    const results = new Map<Proposal, Promise<Ask>>();
    const place = ({ askId }: Proposal): number => records.get(askId)?.ask.seq ?? 0;
    for (const proposal of proposals.toSorted((a, b) => place(a) - place(b))) {
      const result = this.decide(proposal);
      results.set(proposal, result);
      await result.catch(() => {});
    }
    return Promise.allSettled(proposals.map((proposal) => results.get(proposal) as Promise<Ask>));
  }

  /** Ends every wait, for a bridge that is stopping. */
  async stop(): Promise<void> {
    for (const [route, source] of this.sources) this.detach(route, source);
    await this.queue.idle();
  }

  private async denyAtOnce(proposals: Proposal[], source: Source): Promise<PromiseSettledResult<Ask>[]> {
    const claims = await Promise.allSettled(proposals.map((proposal) => this.claim(proposal, true)));
    const denials = claims.flatMap((claim) =>
      claim.status === "fulfilled" && claim.value ? [claim.value] : [],
    );
    const flights = new Map(
      denials.map(({ record, verdict }) => [record.ask.id, this.track(record, verdict)]),
    );
    if (denials.length > 0) source.denyAll?.(denials);
    return Promise.allSettled(
      proposals.map(async (proposal) => {
        if (!flights.has(proposal.askId)) return this.decide(proposal);
        const flight = flights.get(proposal.askId);
        await flight?.landed;
        return this.conclude(proposal, flight);
      }),
    );
  }

  private async claim(proposal: Proposal, together = false): Promise<Claim | null> {
    const { askId, choice, grant, by, proof } = proposal;
    if (choice === "retry")
      throw new ShoninError("not_offered", "Only a closed ask can be retried, by itself.");
    const { text, shownText, option } = wordsOf(this.queue.require(askId).ask, proposal);
    const decision: Decision = { id: randomUUID(), choice, grant, text: shownText, option, by, proof };
    const check = (waiting: AskRecord): void => {
      checkIntent(waiting.ask, proposal);
      if (!together) this.sources.get(routeOf(waiting))?.check?.(waiting, choice);
      if (!this.reaches(waiting)) throw new ShoninError("source_offline", undefined, { ask: waiting.ask });
    };
    let claimed: Claim | null = null;
    await this.queue.claim(askId, decision, check, (record) => {
      claimed = { record, verdict: { ...verdictOf(record), text } };
      if (!together) this.send(record, claimed.verdict);
    });
    return claimed;
  }

  private send(record: AskRecord, verdict: Verdict): void {
    if (!this.track(record, verdict)) return;
    const source = this.sources.get(routeOf(record));
    if (source) source.deliver(record, verdict);
    else void this.queue.doubt(record.ask.id, verdict.decision);
  }

  /** Starts the wait for the source's word, unless that word has come since the claim. */
  private track(record: AskRecord, { decision }: Verdict): Flight | undefined {
    const { id } = record.ask;
    const route = routeOf(record);
    if (this.queue.get(id)?.ask.state !== "relaying") return undefined;
    const overdue = setTimeout(() => {
      void this.queue.doubt(id, decision).then(() => this.sources.get(route)?.reread?.(record));
    }, CONFIRM_MS);
    let land = (): void => {};
    const landed = new Promise<void>((resolve) => {
      land = resolve;
    });
    const flight: Flight = {
      route,
      decisionId: decision,
      overdue,
      refusal: null,
      landed,
      land,
    };
    this.flights.set(id, flight);
    return flight;
  }

  private conclude(proposal: Proposal, flight?: Flight): Ask {
    const { ask, decisions, winner } = this.queue.require(proposal.askId);
    const won = decisions.find(({ id }) => id === winner);
    if (won && isSame(won, ask, proposal)) {
      // A repeat counts only if it would have been valid itself.
      checkIntent(ask, proposal);
      return ask;
    }
    if (flight?.refusal) throw new ShoninError(flight.refusal.code, flight.refusal.message, { ask });
    throw ask.settledAt ? lostTo(ask) : new ShoninError("outcome_unknown", undefined, { ask });
  }
}

/** What is sent is always the decision that was stored. */
function verdictOf({ decisions }: AskRecord): Verdict {
  const { id, choice, text, option = null } = decisions.at(-1) as Decision & Pick<Verdict, "choice">;
  return { decision: id, choice, text, option };
}

/** An answer that names its option has that option's words. */
function wordsOf(
  ask: Ask,
  proposal: Proposal,
): Pick<Proposal, "text" | "shownText"> & Pick<Decision, "option"> {
  const option = optionOf(ask, proposal) ?? undefined;
  const label = ask.card.options[proposal.option ?? -1];
  return { text: label ?? proposal.text, shownText: label ?? proposal.shownText, option };
}

function isSame(decision: Decision, ask: Ask, proposal: Proposal): boolean {
  const { shownText, option } = wordsOf(ask, proposal);
  return (
    decision.by.id === proposal.by.id &&
    decision.choice === proposal.choice &&
    JSON.stringify(decision.grant) === JSON.stringify(proposal.grant) &&
    (decision.choice !== "answer" || (decision.text === shownText && decision.option === option))
  );
}
