import type { Ask } from "../protocol/ask.js";
import { DecisionMessage, type SignedDecision } from "../protocol/decision.js";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { isSignedBy } from "../protocol/signatures.js";
import { parseWith } from "../protocol/validate.js";
import type { AskQueue } from "../queue/queue.js";
import { decideAllPatiently, decidePatiently } from "../relay/patience.js";
import type { Proposal, Relay } from "../relay/relay.js";
import type { Secrets } from "../relay/secrets.js";
import type { Caller, Feature } from "../server/feature.js";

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
  secrets: Secrets;
  guard: DecisionGuard;
  retries: {
    /** The ask, offering a retry only if one is still possible. */
    current(ask: Ask): Ask;
    retry(proposal: Proposal): Promise<Ask>;
  };
}

/** What devices do with the queue: read it, and send signed decisions. */
export function decisionFeature({ bridgeId, queue, relay, secrets, guard, retries }: DecisionNeeds): Feature {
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

  const openAsks = (): Ask[] => queue.list().map(({ ask }) => ask);
  return {
    snapshot: () => ({ asks: openAsks() }),
    isBusy: () => queue.list().length > 0,
    handlers: {
      "asks.list": openAsks,
      "asks.get": ({ id }) => retries.current(queue.requireByStart(id).ask),
      "asks.decide": async (signed, caller) => {
        const proposal = await authenticate(signed, caller);
        return proposal.choice === "retry" ? retries.retry(proposal) : decidePatiently(relay, proposal);
      },
      "asks.decideAll": async ({ decisions }, caller) => {
        const proposals = await Promise.all(decisions.map((signed) => authenticate(signed, caller)));
        const results = await decideAllPatiently(relay, proposals);
        return results.map((result, index) => {
          const id = proposals[index]?.askId ?? "";
          if (result.status === "fulfilled") return { id, ask: result.value, error: null };
          if (!(result.reason instanceof ShoninError)) throw result.reason;
          const { code, message, details } = result.reason;
          return { id, ask: details.ask ?? null, error: { code, message } };
        });
      },
    },
  };
}
