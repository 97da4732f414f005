import { z } from "zod";
import { DenyOnlyCause } from "./call.js";

export const Bilingual = z.object({ en: z.string(), ja: z.string() });
export type Bilingual = z.infer<typeof Bilingual>;

export const Warning = z.enum([
  "hidden_characters",
  "look_alike",
  "masked",
  "unparsed",
  "substitution",
  "smart_denied",
  "scanner_finding",
  "touches_shonin",
  "file_not_read",
  "not_utf8",
  "inexact",
]);
export type Warning = z.infer<typeof Warning>;

export const Risk = z.object({
  level: z.enum(["low", "medium", "high"]),
  reasons: z.array(Bilingual).describe("Why it has that level. Empty for `low`."),
});
export type Risk = z.infer<typeof Risk>;
export type RiskLevel = Risk["level"];

/** What stands beside `shown`, derived from it by parsing. Every string is escaped and masked. */
export const Card = z.object({
  tool: z.string(),
  summary: Bilingual.describe("One plain-language line."),
  risk: Risk.optional().describe("Absent on asks that an earlier release raised."),
  specifics: z.string().describe("One line: the paths, hosts or commands concerned."),
  commands: z.array(z.string()).describe("Every command in a shell call, nested ones included."),
  warnings: z.array(Warning),
  denyOnly: DenyOnlyCause.nullable().describe("Set when the call is not shown in full."),
  options: z.array(z.string()).describe("A question's options."),
  freeText: z.boolean().describe("Whether a question takes an answer that is none of its options."),
  isNotice: z.boolean().optional().describe("It only says that the agent's own prompt waits."),
  multiple: z
    .boolean()
    .optional()
    .describe("Set if several options can be picked, by answering with their numbers, such as `1, 3`."),
  approves: z
    .boolean()
    .optional()
    .describe("Set if an answer to the question approves something, such as a plan."),
});
export type Card = z.infer<typeof Card>;
