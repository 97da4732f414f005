import { prepareCall } from "../../src/consent/index.js";
import { compile } from "../../src/policy/rules/compile.js";
import type { Case } from "../../src/policy/rules/cover.js";
import { ruleSetOf } from "../../src/policy/rules/judge.js";
import { ASKER, KEY } from "../consent/cards.js";

export function caseOf(call): Case {
  const { card, facts } = prepareCall(call, ASKER, KEY);
  const source = { id: "s", agent: "claude", name: "claude" };
  return { ask: { source, via: ["hook"], card, kind: "approval", offered: ["once", "deny"] }, facts };
}

export const setOf = (rules: any[]) => ruleSetOf(rules.map((terms, index) => compile(`r${index}`, terms)));
