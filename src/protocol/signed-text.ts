// The texts that a device signs. Each names its purpose, so no signature serves as another.
import type { DecisionMessage } from "./decision.js";
import type { RuleChange } from "./rules.js";

export function decisionText(decision: Omit<DecisionMessage, "type" | "version">): string {
  const { bridge, ask, digest, choice, grant, text, option } = decision;
  const type = "shonin.decision";
  return JSON.stringify({ type, version: 1, bridge, ask, digest, choice, grant, text, option });
}

export function ruleText(bridge: string, nonce: string, change: RuleChange): string {
  return JSON.stringify({ type: "shonin.rules", version: 1, bridge, nonce, change });
}

export function connectionText(bridge: string, nonce: string): string {
  return `shonin.connect.v1\n${bridge}\n${nonce}`;
}

export function requestText(bridge: string, nonce: string, method: string, body: string): string {
  return `shonin.request.v1\n${bridge}\n${nonce}\n${method}\n${body}`;
}

export function pairingText(code: string): string {
  return `shonin.pair.v1\n${normaliseCode(code)}`;
}

/** A code as typed, in any case or width, with spaces or dashes, to Crockford's base 32. */
export function normaliseCode(typed: string): string {
  return typed
    .normalize("NFKC")
    .toUpperCase()
    .replace(/[\s\p{Pd}\p{Cf}ー−]/gu, "")
    .replace(/O/g, "0")
    .replace(/[IL]/g, "1");
}
