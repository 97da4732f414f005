import type { Ask, NarrowGrant } from "../protocol/ask.js";
import type { MethodName, Params, Result } from "../protocol/catalogue.js";
import type { DecisionMessage, SignedDecision } from "../protocol/decision.js";
import { ShoninError } from "../protocol/errors.js";
import type { RuleChange } from "../protocol/rules.js";
import { decisionText, ruleText } from "../protocol/signed-text.js";
import type { Identity } from "./identity.js";

export interface Decision {
  choice: DecisionMessage["choice"];
  grant?: NarrowGrant;
  text?: string;
  /**
   * With `answer`: the index of the option that is picked, or null if `text` is the person's own words.
   * Without it, a text that is an option or an option's number picks that option.
   */
  option?: number | null;
  /** Asked for a WebAuthn assertion over the signed message, for a decision that needs one. */
  passkey?: (message: string) => Promise<Record<string, unknown>>;
}

/** The ask as it was shown. Only a denial or a hand-back can do without the digest. */
export type Named = Pick<Ask, "id"> & { digest: string | null };

/** What the socket client and the HTTP client share. */
export abstract class Caller {
  constructor(protected readonly identity: Identity) {}

  /**
   * Throws a ShoninError. `bridge_unreachable` means that nothing was sent;
   * `outcome_unknown` means that the call may have taken effect.
   */
  abstract call<M extends MethodName>(method: M, params: Params<M>): Promise<Result<M>>;

  /** Resolves with the closed ask, once its source has confirmed the decision. */
  async decide(ask: Named, decision: Decision): Promise<Ask> {
    return this.call("asks.decide", await this.sign(ask, decision));
  }

  /** The same decision for each of the asks on screen, which must be of one conversation. */
  async decideAll(asks: Named[], decision: Decision): Promise<Result<"asks.decideAll">> {
    const decisions: SignedDecision[] = [];
    for (const ask of asks) decisions.push(await this.sign(ask, decision));
    return this.call("asks.decideAll", { decisions });
  }

  /** Adds or removes rules, or pauses or resumes. `passkey` is as for a decision. */
  async changeRules(change: RuleChange, passkey?: Decision["passkey"]): Promise<Result<"rules.change">> {
    if (!("key" in this.identity))
      throw new ShoninError("forbidden", "Only a paired device can change the rules.");
    const message = ruleText(this.identity.bridge, crypto.randomUUID(), change);
    const signature = await this.identity.key.sign(message);
    return this.call("rules.change", { message, signature, passkey: await passkey?.(message) });
  }

  async sign(ask: Named, { choice, grant, text, option, passkey }: Decision): Promise<SignedDecision> {
    if (!("key" in this.identity)) throw new ShoninError("forbidden", "Only a paired device can decide.");
    const { bridge, key } = this.identity;
    const message = decisionText({
      bridge,
      ask: ask.id,
      digest: ask.digest,
      choice,
      grant: grant ?? null,
      text: text ?? null,
      option,
    });
    const signature = await key.sign(message);
    return passkey ? { message, signature, passkey: await passkey(message) } : { message, signature };
  }
}
