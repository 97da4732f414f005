import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../protocol/ask.js";
import { DecisionMessage, type SignedDecision } from "../protocol/decision.js";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { isSignedBy } from "../protocol/signatures.js";
import { parseWith } from "../protocol/validate.js";
import type { AskQueue } from "../queue/queue.js";
import type { Proposal, Relay } from "../relay/relay.js";
import type { Secrets } from "../relay/secrets.js";
import type { Caller, Feature } from "../server/feature.js";
import type { SqliteAskStore } from "../store/ask-store.js";

/** Longer than any source waits between two attempts to connect. */
const RETURN_MS = 4000;

/** Runs for each decision of a device, after its signature is checked. It throws to refuse. */
export type DecisionGuard = (request: {
  ask: Ask;
  decision: DecisionMessage;
  signed: SignedDecision;
  caller: Caller;
}) => Promise<void>;

interface DecisionNeeds {
  bridgeId: string;
  queue: AskQueue;
  relay: Relay;
  store: SqliteAskStore;
  secrets: Secrets;
  guard: DecisionGuard;
  retries: {
    /** The ask, offering a retry only if one is still possible. */
    current(ask: Ask): Ask;
    retry(proposal: Proposal): Promise<Ask>;
  };
}

/** What devices do with the queue: read it, and send signed decisions. */
export function decisionFeature({
  bridgeId,
  queue,
  relay,
  store,
  secrets,
  guard,
  retries,
}: DecisionNeeds): Feature {
  async function authenticate(signed: SignedDecision, caller: Caller): Promise<Proposal> {
    const { id, name, publicKey, key } = caller.credential;
    const { message, signature } = signed;
    const decision = parseWith(DecisionMessage, parseJson(message));
    if (!key || !publicKey || decision.bridge !== bridgeId || !isSignedBy(key, message, signature)) {
      throw new ShoninError("bad_signature");
    }
    const { ask } = queue.require(decision.ask);
    await guard({ ask, decision, signed, caller });
    const { choice, digest, grant, text, option } = decision;
    return {
      askId: ask.id,
      choice,
      digest,
      grant,
      text,
      option,
      shownText: text ? secrets.present(ask.conversation.id, text) : null,
      by: { kind: "device", id, name },
      proof: { message, signature, publicKey },
    };
  }

  /**
   * After a restart a device is often back before the source is. Nothing is recorded until the source is there,
   * so the decision can be tried again. This pauses, and then says whether to.
   */
  async function hasPatience(sinceMs: number): Promise<boolean> {
    if (performance.now() - sinceMs > RETURN_MS) return false;
    await sleep(50);
    return true;
  }

  async function decide(proposal: Proposal): Promise<Ask> {
    for (const sinceMs = performance.now(); ; ) {
      try {
        return await relay.decide(proposal);
      } catch (error) {
        if (!isAway(error) || !(await hasPatience(sinceMs))) throw error;
      }
    }
  }

  async function decideAll(proposals: Proposal[], sinceMs: number): Promise<PromiseSettledResult<Ask>[]> {
    const results = await relay.decideAll(proposals);
    const missed = results.map((result) => result.status === "rejected" && isAway(result.reason));
    const left = proposals.filter((_, index) => missed[index]);
    if (left.length === 0 || !(await hasPatience(sinceMs))) return results;
    const later = await decideAll(left, sinceMs);
    return results.map((result, index) => (missed[index] && later.shift()) || result);
  }

  const openAsks = (): Ask[] => queue.list().map(({ ask }) => ask);
  return {
    snapshot: () => ({ asks: openAsks() }),
    isBusy: () => queue.list().length > 0,
    handlers: {
      "asks.list": openAsks,
      "asks.get": ({ id }) => retries.current(queue.requireByStart(id).ask),
      "asks.decide": async (signed, caller) => {
        const proposal = await authenticate(signed, caller);
        return proposal.choice === "retry" ? retries.retry(proposal) : decide(proposal);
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
        return { asks: asks.map((ask) => retries.current(ask)), next };
      },
      "log.chain": ({ after }) => ({ bridge: bridgeId, ...store.chain(after) }),
    },
  };
}

function isAway(error: unknown): boolean {
  return error instanceof ShoninError && error.code === "source_offline";
}
