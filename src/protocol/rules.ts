import { z } from "zod";
import { Ask, Decider, Time } from "./ask.js";
import { Call } from "./call.js";
import { Bilingual, Card } from "./card.js";
import { Empty, type MethodTable } from "./method.js";
import { RuleTerms, SuggestedRule } from "./rule-terms.js";

const Terms = z.array(RuleTerms).min(1).max(1000);

export const RuleChange = z.discriminatedUnion("op", [
  z.strictObject({
    op: z.literal("add"),
    rules: Terms,
    replaces: z.string().optional().describe("A rule that is removed in the same step."),
  }),
  z.strictObject({ op: z.literal("remove"), id: z.string() }),
  z.strictObject({ op: z.literal("pause") }),
  z.strictObject({ op: z.literal("resume") }),
]);
export type RuleChange = z.infer<typeof RuleChange>;

/** What a device signs, as JSON. The signed text is stored verbatim. */
export const RuleMessage = z.strictObject({
  type: z.literal("shonin.rules"),
  version: z.literal(1),
  bridge: z.string(),
  nonce: z
    .string()
    .min(8)
    .max(100)
    .describe("Random. A message takes effect once, however often it is sent."),
  change: RuleChange,
});
export type RuleMessage = z.infer<typeof RuleMessage>;

export const Rule = z.object({
  id: z.string(),
  ...RuleTerms.shape,
  reach: Bilingual.describe("What it does, in a sentence."),
  by: Decider,
  createdAt: Time,
  expiresAt: Time.nullable(),
  uses: z.int(),
  lastUsedAt: Time.nullable(),
});
export type Rule = z.infer<typeof Rule>;

const Pause = z.object({ by: Decider, at: Time });

export const RuleBook = z.object({
  rules: z.array(Rule),
  paused: Pause.nullable(),
  unreadable: z
    .array(z.string())
    .describe("The ids of stored rules that cannot be read. While there is one, nothing is allowed unasked."),
});
export type RuleBook = z.infer<typeof RuleBook>;

export const RulePreview = z.object({
  reach: z.array(Bilingual).describe("One sentence for each rule."),
  cautions: z.array(Bilingual),
  examined: z.int().describe("How many of the log's newest calls it was tried on."),
  matched: z.int().describe("How many of those it would have answered, or asked about."),
  against: z.int().describe("How many of those a person answered the other way."),
  examples: z
    .array(Ask.pick({ id: true, state: true, settledAt: true }).extend({ summary: Bilingual }))
    .describe("A few of the calls that it matched, first those that a person answered the other way."),
});
export type RulePreview = z.infer<typeof RulePreview>;

export const ruleMethods = {
  "rules.list": {
    summary: "The rules in force, oldest first, and whether the bridge is paused.",
    roles: ["device", "host"],
    params: Empty,
    result: RuleBook,
  },
  "rules.preview": {
    summary: "What these rules would cover, and what they would have done in the log. It saves nothing.",
    roles: ["device", "host"],
    params: z.object({ rules: Terms }),
    result: RulePreview,
  },
  "rules.change": {
    summary: "Adds or removes rules, or pauses or resumes, as a signed message says. It is safe to repeat.",
    roles: ["device"],
    params: z.object({
      message: z.string().describe("A RuleMessage as JSON."),
      signature: z.string(),
      passkey: z.record(z.string(), z.unknown()).optional().describe("Needed for a change that widens."),
    }),
    result: z.object({ added: z.array(Rule) }),
  },
  "rules.check": {
    summary: "What the rules would do with this call. It raises no ask, and runs nothing.",
    roles: ["device"],
    params: z.object({ call: Call, agent: z.string().max(100).optional() }),
    result: z.object({
      outcome: z.enum(["allow", "ask", "deny"]),
      why: Bilingual,
      rules: z.array(z.string()).describe("The ids of the rules that decide it."),
      ...Card.pick({ summary: true, risk: true }).shape,
      suggestedRules: z.array(SuggestedRule),
    }),
  },
} as const satisfies MethodTable;

export const ruleEvents = {
  /** A rule was made, used or removed, or the bridge was paused or resumed: list them again. */
  rules: Empty,
};
