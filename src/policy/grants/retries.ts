import { randomUUID } from "node:crypto";
import type { Ask } from "../../protocol/ask.js";
import { type ErrorCode, ShoninError } from "../../protocol/errors.js";
import type { Resumer } from "../../queue/ports.js";
import type { AskQueue } from "../../queue/queue.js";
import type { AskRecord, Decision } from "../../queue/record.js";
import { changed } from "../../queue/transitions.js";
import { checkIntent } from "../../relay/intent.js";
import type { Proposal } from "../../relay/relay.js";
import type { HeldGrants } from "./held.js";

/** After these, the turn may have started. */
const UNCERTAIN: ErrorCode[] = ["outcome_unknown", "storage_failed"];

/** Allow & retry: a one-use grant for the exact call that went unanswered, and a turn that asks for it again. */
export class Retries {
  constructor(
    private readonly queue: AskQueue,
    private readonly held: HeldGrants,
    private readonly resumer: Resumer,
  ) {}

  /** The ask, offering a retry only while its conversation has not moved on. */
  current(ask: Ask): Ask {
    return ask.canRetry && this.resumer.hasMovedOn(ask) ? { ...ask, canRetry: false, movedOn: true } : ask;
  }

  async retry(proposal: Proposal): Promise<Ask> {
    const { queue, held, resumer } = this;
    const { askId, by, proof } = proposal;
    const decision: Decision = { id: randomUUID(), choice: "retry", grant: null, text: null, by, proof };
    let grantId: string | undefined;
    const { ask } = await queue.amend(askId, (record): AskRecord => {
      const details = { ask: record.ask };
      queue.checkDecider(decision, record);
      if (record.ask.by || record.ask.retriedBy) throw new ShoninError("already_decided", undefined, details);
      checkIntent(record.ask, proposal);
      if (resumer.hasMovedOn(record.ask)) throw new ShoninError("moved_on", undefined, details);
      resumer.check(record.ask);
      grantId = held.makeRetry(record, by);
      return {
        ...changed(record, { canRetry: false, retriedBy: by }),
        decisions: [...record.decisions, decision],
      };
    });
    try {
      await resumer.resume(ask);
    } catch (error) {
      if (!(error instanceof ShoninError) || UNCERTAIN.includes(error.code)) throw error;
      await queue.amend(askId, (record) => {
        if (grantId) held.revoke(grantId);
        const decisions = record.decisions.filter(({ id }) => id !== decision.id);
        return { ...changed(record, { canRetry: true, retriedBy: null }), decisions };
      });
      throw error;
    }
    return ask;
  }
}
