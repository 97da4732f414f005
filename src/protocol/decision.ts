import { z } from "zod";
import { Choice, NarrowGrant } from "./ask.js";
import { limits } from "./constants.js";

/** What a device signs, as JSON. The signed text is stored verbatim. */
export const DecisionMessage = z.strictObject({
  type: z.literal("shonin.decision"),
  version: z.literal(1),
  bridge: z.string(),
  ask: z.string().min(1),
  digest: z.string().nullable().describe("Needed for every choice but `deny` and `hand_back`."),
  choice: z.enum([...Choice.options, "hand_back", "retry"]),
  grant: NarrowGrant.nullable().describe("With `once`: also hold a narrow grant."),
  text: z.string().max(limits.textLength).nullable().describe("A denial's reason, or an answer."),
  option: z
    .int()
    .min(0)
    .nullable()
    .optional()
    .describe(
      "With `answer`: the index of the option that is picked, or null if `text` is the person's own words. " +
        "Without it, a text that is an option or an option's number picks that option.",
    ),
});
export type DecisionMessage = z.infer<typeof DecisionMessage>;

export const SignedDecision = z.object({
  message: z.string().describe("A DecisionMessage as JSON."),
  signature: z.string().describe("ECDSA P-256 with SHA-256 over `message`: r and s, in base64url."),
  passkey: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("A WebAuthn assertion, where one is needed."),
});
export type SignedDecision = z.infer<typeof SignedDecision>;
