import { z } from "zod";
import { Bilingual } from "./card.js";

const Term = z.string().min(1).max(1000).optional();
const Flag = z.literal(true).optional();

/** A rule as a person states it. A call must fit every term that is given. */
export const RuleTerms = z.strictObject({
  action: z.enum(["allow", "ask", "deny"]),
  starter: Flag.describe("Stands for the built-in starter set."),
  command: Term.describe("The words that a command starts with, and flags that it has."),
  path: Term.describe("A glob. A relative one starts at `folder`, or else at the repo."),
  domain: Term.describe("A host, or `*.example.com`."),
  tool: Term.describe("A tool's name, in which `*` stands for any text."),
  folder: Term.describe("An absolute path. The rule holds only there."),
  agent: Term.describe("An agent, such as `claude`, or a source's name."),
  seconds: z
    .int()
    .min(1)
    .max(3650 * 86_400)
    .optional()
    .describe("How long it lasts."),
  reason: Term.describe("What the agent is told with a denial."),
  onlyLow: Flag.describe("An allow rule covers only what is low risk."),
  onlyPlain: Flag.describe("An allow rule leaves out a command's riskier forms, such as a push to main."),
  outsideSandbox: Flag.describe("An allow rule also covers calls that leave the agent's sandbox, or may."),
  unattended: Flag.describe(
    "An allow rule also covers Hermes's cron jobs, webhooks, workers and API requests.",
  ),
});
export type RuleTerms = z.infer<typeof RuleTerms>;

export const SuggestedRule = z.object({
  rules: z.array(RuleTerms).describe("A call with several parts may need a rule for each."),
  reach: Bilingual,
});
export type SuggestedRule = z.infer<typeof SuggestedRule>;
