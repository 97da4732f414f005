import type { Logger } from "pino";
import type { Ask } from "../../protocol/ask.js";
import { DecisionMessage, type SignedDecision } from "../../protocol/decision.js";
import { ShoninError } from "../../protocol/errors.js";
import { parseJson } from "../../protocol/parse.js";
import type { Purpose } from "../../protocol/passkeys.js";
import { type RuleChange, RuleMessage } from "../../protocol/rules.js";
import { parseWith } from "../../protocol/validate.js";
import type { AskQueue } from "../../queue/queue.js";
import type { CredentialRegistry } from "../../server/credential.js";
import type { Caller, Feature } from "../../server/feature.js";
import { isAddress, isLoopback } from "../../server/hosts.js";
import type { Hub } from "../../server/hub.js";
import type { Addresses } from "../../server/listen.js";
import type { Database } from "../../store/database.js";
import type { DecisionGuard } from "../decisions.js";
import { Challenges, decisionChallenge } from "./challenges.js";
import { Keyring } from "./keyring.js";
import { checkAssertion, checkCreation, creationOptions, requestOptions } from "./webauthn.js";

interface PasskeyNeeds {
  db: Database;
  queue: AskQueue;
  credentials: CredentialRegistry;
  hub: Hub;
  logger: Logger;
  addresses(): Addresses;
  /** Whether a change to the rules could let more run unasked. */
  widens(change: RuleChange): boolean;
}

/** Throws unless a signed message carries a passkey's proof, or there is no passkey. */
type Demand = (
  what: string,
  signed: Pick<SignedDecision, "message" | "passkey">,
  caller: Caller,
) => Promise<void>;

/** While any passkey is kept, the gravest decisions and every change to the passkeys need one. */
export function passkeyFeature(
  needs: PasskeyNeeds,
): Feature & { guard: DecisionGuard; demandPasskey: Demand } {
  const keyring = new Keyring(needs.db);
  const challenges = new Challenges();
  const isOn = (): boolean => keyring.all().length > 0;
  /** Permission to create one lapses when the passkeys change, so it cannot be got early and used once they are on. */
  let generation = 0;

  function announce({ credential }: Caller, change: string): void {
    generation++;
    needs.logger.info({ by: credential.id, change }, "passkeys changed");
    needs.hub.broadcast("passkeys", keyring.describe());
  }

  function missing(what: string): ShoninError {
    return new ShoninError(
      "passkey_required",
      `${what} needs a passkey. Do it in the receiver at ${keyring.all()[0]?.origin}. ` +
        "If the passkey is lost, run `shonin passkey off` on the bridge's host.",
    );
  }

  async function demand(what: string, proof?: Record<string, unknown>, challenge?: string): Promise<void> {
    const passkey = keyring.all().find(({ id }) => id === proof?.id);
    if (!proof || !passkey || !challenge) throw missing(what);
    await checkAssertion(proof, passkey, challenge);
    if (!keyring.has(passkey.id)) throw missing(what);
  }

  function challengeFor(purpose: Purpose, device: string): string | null {
    if (purpose.for === "adding") return challenges.issue(device, "add");
    if (purpose.for === "removing") return challenges.issue(device, `remove ${purpose.id}`);
    if (purpose.for === "rules") {
      const { change } = parseWith(RuleMessage, parseJson(purpose.message));
      return needs.widens(change) ? decisionChallenge(device, purpose.message) : null;
    }
    const { ask, choice } = parseWith(DecisionMessage, parseJson(purpose.message));
    return isGrave(needs.queue.require(ask).ask, choice) ? decisionChallenge(device, purpose.message) : null;
  }

  const demandPasskey: Demand = async (what, { message, passkey }, { credential }) => {
    if (isOn()) await demand(what, passkey, decisionChallenge(credential.id, message));
  };

  const guard: DecisionGuard = async ({ ask, decision: { choice }, signed, caller }) => {
    if (!isGrave(ask, choice)) return;
    const what = choice === "always" ? "Allowing always" : "Allowing a smart-denied call";
    await demandPasskey(what, signed, caller);
  };

  return {
    guard,
    demandPasskey,
    handlers: {
      "passkeys.list": () => keyring.describe(),
      "passkeys.challenge": async (purpose, { credential, origin }) => {
        const challenge = isOn() && challengeFor(purpose, credential.id);
        if (!challenge) return { options: null };
        const usable = keyring.all().filter((passkey) => passkey.origin === origin);
        if (!origin || usable.length === 0) throw missing("This");
        return { options: await requestOptions(origin, challenge, usable) };
      },
      "passkeys.begin": async ({ proof }, caller) => {
        const device = caller.credential.id;
        const origin = originToEnrolAt(caller, needs.addresses().publicUrl);
        if (isOn()) await demand("Adding another passkey", proof, challenges.take(device, "add"));
        const challenge = challenges.issue(device, `create ${generation}`);
        return { options: await creationOptions(origin, challenge, keyring.all()) };
      },
      "passkeys.add": async ({ response }, caller) => {
        const { id: device, name } = caller.credential;
        const origin = originToEnrolAt(caller, needs.addresses().publicUrl);
        const began = generation;
        const challenge = challenges.take(device, `create ${began}`);
        const made = challenge && (await checkCreation(response, origin, challenge));
        if (!made || began !== generation || !needs.credentials.get(device)) {
          throw new ShoninError(
            "forbidden",
            "This passkey was not begun here, or came too late. Start again.",
          );
        }
        if (keyring.has(made.id)) throw new ShoninError("bad_request", "That passkey is already kept.");
        const passkey = { id: made.id, name, origin, createdAt: new Date().toISOString() };
        keyring.add({ ...made, ...passkey });
        announce(caller, "added");
        return passkey;
      },
      "passkeys.remove": async ({ id, proof }, caller) => {
        if (!keyring.has(id)) throw new ShoninError("not_found", "There is no passkey with that id.");
        await demand("Removing a passkey", proof, challenges.take(caller.credential.id, `remove ${id}`));
        keyring.remove(id);
        announce(caller, "removed");
        return {};
      },
      "passkeys.reset": (_, caller) => {
        const removed = keyring.clear();
        announce(caller, "reset");
        return { removed };
      },
    },
  };
}

/** A choice that can no longer be made is left to the relay, whose refusal says more. */
function isGrave(ask: Ask, choice: DecisionMessage["choice"]): boolean {
  if (choice === "deny" || choice === "hand_back") return false;
  if (choice !== "retry" && (ask.settledAt || !ask.offered.includes(choice))) return false;
  return choice === "always" || ask.card.warnings.includes("smart_denied");
}

/** A passkey works at one address only. Made at any but the public one, it would lock the phones out. */
function originToEnrolAt({ origin }: Caller, publicUrl: string): string {
  const publicHost = new URL(publicUrl).hostname;
  if (!origin || isAddress(new URL(origin).hostname)) {
    throw new ShoninError(
      "bad_request",
      "A passkey needs a browser, a host name and a trusted certificate. Give the bridge a name with `shonin reach url URL`.",
    );
  }
  if (origin !== publicUrl && !isAddress(publicHost) && !isLoopback(publicHost)) {
    throw new ShoninError(
      "bad_request",
      `Add the passkey at ${publicUrl}, where your other devices can use it.`,
    );
  }
  return origin;
}
