import { randomUUID } from "node:crypto";
import type { Ask } from "../../protocol/ask.js";
import { ShoninError } from "../../protocol/errors.js";
import type { AskQueue } from "../../queue/queue.js";
import type { AskRecord, Decision } from "../../queue/record.js";
import { changed } from "../../queue/transitions.js";
import type { Proposal } from "../../relay/relay.js";
import { checkIntent } from "../../relay/rules.js";
import type { HeldGrants } from "./held.js";

/** A source whose conversations can be given a follow-up turn. */
export interface Resumer {
  hasMovedOn(ask: Ask): boolean;
  /** Throws if a turn could not be started now. */
  check(ask: Ask): void;
  resume(ask: Ask): Promise<void>;
}

/** Allow & retry: a one-use grant for the exact call that went unanswered, and a turn that asks for it again. */
export class Retries {
  readonly resumers = new Map<string, Resumer>();

  constructor(
    private readonly queue: AskQueue,
    private readonly held: HeldGrants,
  ) {}

  /** The ask, offering a retry only while its conversation has not moved on. */
  current(ask: Ask): Ask {
    return ask.canRetry && this.resumers.get(ask.source.agent)?.hasMovedOn(ask)
      ? { ...ask, canRetry: false }
      : ask;
  }

  async retry(proposal: Proposal): Promise<Ask> {
    const { askId, by, proof } = proposal;
    const resumer = this.resumers.get(this.queue.require(askId).ask.source.agent);
    if (!resumer) throw new ShoninError("not_offered", "This agent's conversations cannot be resumed.");
    let grantId: string | undefined;
    const { ask } = await this.queue.amend(askId, (record): AskRecord => {
      const details = { ask: record.ask };
      if (record.ask.by || record.ask.retriedBy) throw new ShoninError("already_decided", undefined, details);
      checkIntent(record.ask, proposal);
      if (resumer.hasMovedOn(record.ask)) throw new ShoninError("moved_on", undefined, details);
      resumer.check(record.ask);
      grantId = this.held.makeRetry(record, by);
      const decision: Decision = { id: randomUUID(), choice: "retry", grant: null, text: null, by, proof };
      return {
        ...changed(record, { canRetry: false, retriedBy: by }),
        decisions: [...record.decisions, decision],
      };
    });
    try {
      await resumer.resume(ask);
    } catch (error) {
      if (grantId) this.held.revoke(grantId);
      throw error;
    }
    return ask;
  }
}
