import type { Logger } from "pino";
import { fill, type Phrase, say } from "../../consent/facts/phrase.js";
import { prepareCall, valuePresenter } from "../../consent/index.js";
import type { ParsedParams, Result } from "../../protocol/catalogue.js";
import { ShoninError } from "../../protocol/errors.js";
import { parseJson } from "../../protocol/parse.js";
import { RuleMessage } from "../../protocol/rules.js";
import { isSignedBy } from "../../protocol/signatures.js";
import { parseWith } from "../../protocol/validate.js";
import type { AskQueue } from "../../queue/queue.js";
import type { Secrets } from "../../relay/secrets.js";
import type { CredentialRegistry } from "../../server/credential.js";
import type { Caller, Feature } from "../../server/feature.js";
import type { Hub } from "../../server/hub.js";
import type { SqliteAskStore } from "../../store/ask-store.js";
import type { Book } from "./book.js";
import { compile } from "./compile.js";
import type { Case } from "./cover.js";
import { aboutRule } from "./explain.js";
import { adviceOn, allowanceFor, restrictionOn, whyAsked } from "./judge.js";
import { whyStopped } from "./policies.js";
import { EXAMINED, previewOf } from "./preview.js";

type Signed = ParsedParams<"rules.change">;

interface RuleNeeds {
  book: Book;
  bridgeId: string;
  queue: AskQueue;
  store: Pick<SqliteAskStore, "reader">;
  secrets: Secrets;
  credentials: CredentialRegistry;
  hub: Hub;
  logger: Logger;
  /** Throws unless the message carries a passkey's proof, or there is no passkey. */
  demandPasskey(what: string, signed: Signed, caller: Caller): Promise<void>;
  /** Passes every ask that a supervisor holds to the owner. */
  recallHeld(): Promise<void>;
}

export function ruleFeature(needs: RuleNeeds): Feature {
  const { book, queue, hub, credentials } = needs;
  credentials.on("changed", (change) => {
    if (change !== "revoked") return;
    book.forget();
    hub.broadcast("rules", {});
  });
  queue.on("changed", ({ ask }) => ask.by?.kind === "rule" && hub.broadcast("rules", {}));

  async function change(signed: Signed, caller: Caller): Promise<Result<"rules.change">> {
    const { id, name, publicKey, key } = caller.credential;
    const { message, signature } = signed;
    const parsed = parseWith(RuleMessage, parseJson(message));
    if (!key || !publicKey || parsed.bridge !== needs.bridgeId || !isSignedBy(key, message, signature)) {
      throw new ShoninError("bad_signature");
    }
    const { op } = parsed.change;
    const what =
      op === "resume" ? "Resuming" : op === "remove" ? "Removing this rule" : "Making an allow rule";
    if (book.widens(parsed.change)) await needs.demandPasskey(what, signed, caller);
    if (!credentials.get(id)) throw new ShoninError("unauthenticated");
    const by = { kind: "device", id, name } as const;
    const ids = new Set(
      book.apply(parsed, { at: new Date().toISOString(), by, proof: { message, signature, publicKey } }),
    );
    needs.logger.info({ op, device: id }, "rules changed");
    hub.broadcast("rules", {});
    if (op === "pause") await needs.recallHeld();
    return { added: ids.size > 0 ? book.list().filter((rule) => ids.has(rule.id)) : [] };
  }

  function check({ call, agent = "" }: ParsedParams<"rules.check">): Result<"rules.check"> {
    const { key } = needs.secrets;
    const { card, facts, secrets, setting } = prepareCall(call, { agent, conversation: "" }, key);
    const present = valuePresenter(secrets, key, setting);
    const source = { id: "", agent, name: agent };
    const subject: Case = {
      ask: { source, via: [], card, kind: "approval", offered: ["once", "deny"] },
      facts,
      context: { sandbox: call.sandbox },
    };
    const rules = book.inForce();
    const result = (outcome: "allow" | "ask" | "deny", why: Phrase, deciding: { id: string }[]) => ({
      outcome,
      why: fill(why, present),
      rules: deciding.map(({ id }) => id),
      summary: card.summary,
      risk: card.risk,
      suggestedRules: outcome === "ask" ? adviceOn(rules, subject).suggestedRules : [],
    });
    const restriction = restrictionOn(rules, subject);
    if (restriction?.terms.action === "deny")
      return result("deny", aboutRule(restriction, ["denies it.", "により拒否します。"]), [restriction]);
    if (restriction)
      return result("ask", aboutRule(restriction, ["always asks.", "により、必ず確認します。"]), [
        restriction,
      ]);
    const stopped = whyStopped(book);
    const allowing = stopped ? [] : allowanceFor(rules, subject);
    const [only] = allowing;
    if (!only) return result("ask", stopped ?? whyAsked(rules, subject), []);
    const together = say(["Several rules together cover it.", "複数のルールで全体が許可されます。"]);
    return result(
      "allow",
      allowing.length > 1 ? together : aboutRule(only, ["covers it.", "により許可します。"]),
      allowing,
    );
  }

  return {
    handlers: {
      "rules.list": () => ({ rules: book.list(), paused: book.paused, unreadable: book.unreadable }),
      "rules.preview": async ({ rules }) =>
        previewOf(
          rules.map((terms) => compile("", terms)),
          book.inForce(),
          (await needs.store.reader.records({ limit: EXAMINED })).records,
        ),
      "rules.change": change,
      "rules.check": check,
    },
  };
}
