// Which decisions an ask accepts, and what a caller is told when its own did not settle the ask.
import type { Ask } from "../protocol/ask.js";
import type { DecisionMessage } from "../protocol/decision.js";
import { ShoninError } from "../protocol/errors.js";
import { picksIn } from "../protocol/picks.js";

export type Intent = Pick<DecisionMessage, "choice" | "digest" | "grant" | "text" | "option">;

/** Throws unless the ask offers this, and the decider saw what would run. */
export function checkIntent(ask: Ask, intent: Intent): void {
  const { choice, digest, grant, text, option } = intent;
  const refusal = (...why: ConstructorParameters<typeof ShoninError>): ShoninError =>
    new ShoninError(why[0], why[1], { ask });
  if (choice !== "deny" && choice !== "hand_back") {
    if (ask.card.denyOnly) throw refusal("undecidable");
    if (digest !== ask.digest) throw refusal("stale_decision", "The digest is not that of this ask.");
  }
  if (!isOffered(ask, choice)) throw refusal("not_offered", whatIsOffered(ask));
  if (grant && (choice !== "once" || !ask.reach[grant.scope])) {
    throw refusal("not_offered", "That grant is not offered for this ask.");
  }
  if (typeof option === "number") {
    const label = choice === "answer" ? ask.card.options[option] : undefined;
    if (label === undefined) throw refusal("not_offered", "This ask has no such option.");
    if (text !== null && text !== label)
      throw new ShoninError("bad_request", "The text is not that option's.");
  } else if (choice === "answer") {
    if (!text?.trim()) throw new ShoninError("bad_request", "An answer needs text.");
    const picksSeveral = ask.card.multiple && picksIn(text, ask.card.options);
    if (!ask.card.freeText && !picksSeveral && optionOf(ask, intent) === null) {
      throw refusal("not_offered", `Answer with one of: ${ask.card.options.join(", ")}.`);
    }
  }
}

/** The option that an answer picks. Its text is read only if the device did not sign what it meant. */
export function optionOf(ask: Ask, { choice, text, option }: Intent): number | null {
  if (choice !== "answer") return null;
  return option === undefined ? optionNamedBy(ask, text ?? "") : option;
}

/** A text names an option by its words or its number. Where nothing else is taken, a part of one will do. */
function optionNamedBy({ card }: Ask, text: string): number | null {
  const fold = (value: string): string => value.normalize("NFKC").trim().toLowerCase();
  const typed = fold(text);
  const tests: ((option: string, index: number) => boolean)[] = [
    (option) => option === text,
    (option) => fold(option) === typed,
    (_, index) => String(index + 1) === typed,
    (option) => !card.freeText && fold(option).split(" ").includes(typed),
  ];
  for (const test of tests) {
    const matches = card.options.flatMap((option, index) => (test(option, index) ? [index] : []));
    if (matches.length === 1) return matches[0] ?? null;
  }
  return null;
}

export function lostTo(ask: Ask): ShoninError {
  switch (ask.state) {
    case "unknown":
      return new ShoninError("outcome_unknown", undefined, { ask });
    case "expired":
      return new ShoninError("expired", undefined, { ask });
    case "cancelled":
    case "blocked":
    case "handed_back":
      return new ShoninError("cancelled", `This ask is ${ask.state} (${ask.cause}). Nothing was decided.`, {
        ask,
      });
    default:
      return new ShoninError("already_decided", `Already ${ask.state} by ${ask.by?.name}.`, { ask });
  }
}

function isOffered(ask: Ask, choice: Intent["choice"]): boolean {
  if (choice === "hand_back") return ask.canHandBack;
  return choice === "retry" ? ask.canRetry : ask.offered.includes(choice);
}

function whatIsOffered(ask: Ask): string {
  if (ask.settledAt) return "This ask cannot be retried.";
  if (ask.offered.length > 0) return `This ask offers only: ${ask.offered.join(", ")}.`;
  const setup = "run `shonin setup --answer-everywhere`, or `--ask-unattended` for a webhook or a job";
  return `Answer this ask in ${ask.conversation.name}. To answer such asks here, ${setup}.`;
}
