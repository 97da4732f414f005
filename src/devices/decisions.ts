import { setTimeout as sleep } from "node:timers/promises";
import type { Caller, Core, Feature } from "../bridge/core.js";
import { presentText } from "../consent/index.js";
import type { Ask } from "../protocol/ask.js";
import { DecisionMessage, type SignedDecision } from "../protocol/decision.js";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { isSignedBy } from "../protocol/signatures.js";
import { parseWith } from "../protocol/validate.js";
import type { Proposal } from "../relay/relay.js";

/** Longer than any source waits between two attempts to connect. */
const RETURN_MS = 4000;

/** What devices do with the queue: read it, and send signed decisions. */
export function decisionFeature(core: Core): Feature {
  const { queue, relay, store, db } = core;

  async function authenticate(signed: SignedDecision, caller: Caller): Promise<Proposal> {
    const { id, name, publicKey, key } = caller.credential;
    const { message, signature } = signed;
    const decision = parseWith(DecisionMessage, parseJson(message));
    if (!key || !publicKey || decision.bridge !== db.bridgeId || !isSignedBy(key, message, signature)) {
      throw new ShoninError("bad_signature");
    }
    const { ask } = queue.require(decision.ask);
    for (const guard of core.decisionGuards) await guard({ ask, decision, signed, caller });
    // A guard may take a while, and revoking is immediate.
    if (!core.credentials.get(id)) throw new ShoninError("unauthenticated");
    const { choice, digest, grant, text } = decision;
    return {
      askId: ask.id,
      choice,
      digest,
      grant,
      text,
      shownText: text ? presentText(text, db.secret, core.activity.secretsOf(ask.conversation.id)) : null,
      by: { kind: "device", id, name },
      proof: { message, signature, publicKey },
    };
  }

  /**
   * After a restart a device is often back before the source is. Nothing is recorded until the source is there,
   * so the decision can be tried again. This pauses, and then says whether to.
   */
  async function hasPatience(sinceMs: number, { by }: Proposal): Promise<boolean> {
    if (performance.now() - sinceMs > RETURN_MS) return false;
    await sleep(50);
    if (!core.credentials.get(by.id ?? "")) throw new ShoninError("unauthenticated");
    return true;
  }

  async function decide(proposal: Proposal): Promise<Ask> {
    for (const sinceMs = performance.now(); ; ) {
      try {
        return await relay.decide(proposal);
      } catch (error) {
        if (!isAway(error) || !(await hasPatience(sinceMs, proposal))) throw error;
      }
    }
  }

  async function decideAll(proposals: Proposal[], sinceMs: number): Promise<PromiseSettledResult<Ask>[]> {
    const results = await relay.decideAll(proposals);
    const missed = results.map((result) => result.status === "rejected" && isAway(result.reason));
    const left = proposals.filter((_, index) => missed[index]);
    if (!left[0] || !(await hasPatience(sinceMs, left[0]))) return results;
    const later = await decideAll(left, sinceMs);
    return results.map((result, index) => (missed[index] && later.shift()) || result);
  }

  return {
    handlers: {
      "asks.list": () => queue.list().map(({ ask }) => ask),
      "asks.get": ({ id }) => core.retries.current(queue.require(id).ask),
      "asks.decide": async (signed, caller) => {
        const proposal = await authenticate(signed, caller);
        return proposal.choice === "retry" ? core.retries.retry(proposal) : decide(proposal);
      },
      "asks.decideAll": async ({ decisions }, caller) => {
        const proposals = await Promise.all(decisions.map((signed) => authenticate(signed, caller)));
        const results = await decideAll(proposals, performance.now());
        return results.map((result, index) => {
          const id = proposals[index]?.askId ?? "";
          if (result.status === "fulfilled") return { id, ask: result.value, error: null };
          if (!(result.reason instanceof ShoninError)) throw result.reason;
          const { code, message, details } = result.reason;
          return { id, ask: details.ask ?? null, error: { code, message } };
        });
      },
      "log.list": (filter) => {
        const { asks, next } = store.page(filter);
        return { asks: asks.map((ask) => core.retries.current(ask)), next };
      },
      "log.chain": ({ after }) => ({ bridge: db.bridgeId, ...store.chain(after) }),
    },
  };
}

function isAway(error: unknown): boolean {
  return error instanceof ShoninError && error.code === "source_offline";
}
