import { z } from "zod";
import { Bilingual, Card } from "./card.js";
import { OUTCOMES } from "./constants.js";
import { SuggestedRule } from "./rule-terms.js";

export const Time = z.iso.datetime();

export const Choice = z.enum(["once", "session", "always", "deny", "answer"]);
export type Choice = z.infer<typeof Choice>;

export const AskState = z.enum(["waiting", "relaying", ...OUTCOMES]);
export type AskState = z.infer<typeof AskState>;

export const Cause = z.enum([
  "timeout",
  "stopped",
  "turn_ended",
  "answered_at_source",
  "source_restarted",
  "source_lost",
  "handed_back",
  "refused_outright",
  "nobody_to_ask",
]);
export type Cause = z.infer<typeof Cause>;

export const Decider = z.object({
  kind: z
    .enum(["device", "grant", "supervisor", "source", "rule", "chat"])
    .describe("A `chat` cannot sign, so its answer is only its service's word."),
  id: z.string().nullable(),
  name: z.string().describe("The device's name, or where at the source the answer was given."),
});
export type Decider = z.infer<typeof Decider>;

export const NarrowGrant = z
  .discriminatedUnion("scope", [
    z.strictObject({ scope: z.literal("conversation") }),
    z.strictObject({
      scope: z.literal("time"),
      seconds: z
        .int()
        .min(1)
        .max(30 * 86_400),
    }),
  ])
  .describe("A grant that the bridge holds for this exact call: its tool, arguments and folder.");
export type NarrowGrant = z.infer<typeof NarrowGrant>;

export const CallResult = z.object({
  failed: z.boolean().nullable().describe("Null if the call is over and the agent has not said how it went."),
  exitCode: z.int().nullable(),
  output: z.string().nullable().describe("The end of its output, escaped and masked."),
});
export type CallResult = z.infer<typeof CallResult>;

export const Caution = z
  .enum(["repo_moved", "maybe_answered"])
  .describe(
    "`repo_moved`: the repo's branch or HEAD has changed since the ask. `maybe_answered`: the agent's own prompt may have been answered, so the call may have run.",
  );
export type Caution = z.infer<typeof Caution>;

export const Ask = z.object({
  id: z.string(),
  seq: z.int().describe("Its place in the one order."),
  kind: z.enum(["approval", "question"]),
  state: AskState,
  source: z.object({ id: z.string(), agent: z.string(), name: z.string() }),
  conversation: z.object({ id: z.string(), name: z.string() }),
  session: z
    .object({
      id: z.string(),
      repo: z.string().nullable(),
      branch: z.string().nullable(),
      task: z.string().nullable(),
    })
    .optional()
    .describe(
      "The session that it belongs to, as that was when it asked. A subagent's ask has its parent's.",
    ),
  shown: z.string().describe("The whole call, escaped and masked. It never changes."),
  digest: z.string().describe("SHA-256 of `shown`, in hex."),
  card: Card,
  choices: z.array(z.string()).describe("The source's choices, verbatim."),
  offered: z.array(Choice).describe("Those that can be made here. Empty: answer it at the source."),
  reach: z
    .object({ session: Bilingual, always: Bilingual, conversation: Bilingual, time: Bilingual })
    .partial()
    .describe(
      "What each lasting choice would cover. `conversation` and `time` are the narrow grants on offer.",
    ),
  suggestedRules: z
    .array(SuggestedRule)
    .optional()
    .describe(
      "Rules that would cover this call from now on, best first. It is empty once the ask has closed.",
    ),
  whyAsked: Bilingual.optional().describe("Why the nearest rule did not answer it."),
  cautions: z.array(Caution).optional().describe("What its source has noticed since it asked."),
  canHandBack: z.boolean().describe("It can be left to the agent's own prompt."),
  canRetry: z.boolean().describe("A closed ask that offers Allow & retry."),
  movedOn: z.boolean().optional().describe("It offers no retry because its conversation has gone on since."),
  apartFromGateway: z
    .boolean()
    .optional()
    .describe("Its Hermes process takes answers with the gateway down."),
  holder: z.enum(["owner", "supervisor"]).describe("Whose turn it is. The owner can always answer first."),
  confirmation: z
    .enum(["applied", "delivered"])
    .describe("What the source confirms: that the agent took the decision, or only that it was delivered."),
  via: z.array(z.string()).describe("Each way that it arrived."),
  createdAt: Time,
  expiresAt: Time.describe("The earliest that it can expire."),
  settledAt: Time.nullable(),
  waitedMs: z.number().nullable(),
  choice: Choice.nullable(),
  grant: NarrowGrant.nullable(),
  text: z.string().nullable().describe("A denial's reason, an answer, or the supervisor's reason; escaped."),
  by: Decider.nullable(),
  cause: Cause.nullable().describe("Why it closed, when no decision made here closed it."),
  ranAnyway: z.boolean().describe("It was denied here, but the agent's own prompt had already allowed it."),
  retriedBy: Decider.nullable(),
  running: z.boolean().optional().describe("It was allowed, and its agent has yet to tell the result."),
  result: CallResult.optional(),
});
export type Ask = z.infer<typeof Ask>;
