// The rules as two policies, between which the grants are consulted.
import type { Facts } from "../../consent/facts/model.js";
import { type Phrase, say } from "../../consent/facts/phrase.js";
import type { Decider } from "../../protocol/ask.js";
import type { Policy } from "../../queue/ports.js";
import type { AskRecord } from "../../queue/record.js";
import type { Book } from "./book.js";
import type { Compiled } from "./compile.js";
import type { Case } from "./cover.js";
import { adviceOn, allowanceFor, restrictionOn } from "./judge.js";
import { nameOf } from "./reach.js";

const DENIED = "A rule that the user has set does not permit this call.";

export function rulePolicies(book: Book): { restrictions: Policy<Facts>; allowances: Policy<Facts> } {
  const caseOf = (record: AskRecord, facts: Facts): Case => ({ ...record, facts });
  return {
    restrictions: {
      consider(record, facts) {
        const rule = facts && restrictionOn(book.inForce(), caseOf(record, facts));
        const spend = (): void => book.countUse(rule ? [rule] : []);
        if (rule?.terms.action === "deny") {
          return {
            does: "deny",
            by: deciderOf(rule),
            rules: [rule.id],
            text: rule.terms.reason ?? DENIED,
            spend,
          };
        }
        return rule || whyStopped(book) ? { does: "ask", spend } : null;
      },
      advise(record, facts) {
        const { suggestedRules, why } = adviceOn(book.inForce(), caseOf(record, facts));
        return { suggestedRules, why: whyStopped(book) ?? why };
      },
    },
    allowances: {
      consider(record, facts) {
        const rules = facts ? allowanceFor(book.inForce(), caseOf(record, facts)) : [];
        const [first] = rules;
        return first
          ? {
              does: "allow",
              by: deciderOf(first),
              rules: rules.map(({ id }) => id),
              spend: () => book.countUse(rules),
            }
          : null;
      },
    },
  };
}

/** Why nothing is allowed unasked at present, if that is so. A rule that cannot be read may have been a denial. */
export function whyStopped({ paused, unreadable }: Book): Phrase | undefined {
  if (paused)
    return say(["Shōnin is paused, so every call asks.", "一時停止中のため、すべての呼び出しを確認します。"]);
  if (unreadable.length === 0) return undefined;
  return say([
    "A stored rule cannot be read, so every call asks until you remove it.",
    "読み取れないルールがあります。削除するまで、すべての呼び出しを確認します。",
  ]);
}

function deciderOf({ id, terms }: Compiled): Decider {
  return { kind: "rule", id, name: nameOf(terms) };
}
