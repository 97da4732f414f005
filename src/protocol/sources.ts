// How any program asks: it raises a request on the socket, gets a verdict, and sends a receipt.
import { z } from "zod";
import { AskState, Cause, Caution, Choice, Decider } from "./ask.js";
import { Call, Question } from "./call.js";
import { Empty, type MethodTable } from "./method.js";
import { AGENT_NAME, LONGEST_WAIT_MS } from "./source-rules.js";

export const Named = z.object({
  agent: z
    .string()
    .regex(AGENT_NAME.pattern, `expected ${AGENT_NAME.rule}`)
    .describe("`claude`, `codex`, `script` or a name of your own. With the credential, it names the source."),
  request: z.string().min(1).max(200).describe("The source's own id for the ask. It is never used again."),
});
export type Named = z.infer<typeof Named>;

export const Fact = z.string().max(10_000).nullable().optional();

const Receipt = Named.extend({ decision: z.string().max(200).describe("From the verdict.") });

const Raise = Named.extend({
  subject: z.union([z.strictObject({ call: Call }), z.strictObject({ question: Question })]),
  waitMs: z
    .int()
    .min(1)
    .max(LONGEST_WAIT_MS)
    .describe("How long the bridge waits for an answer. A repeat keeps the first deadline."),
  conversation: z.string().max(1000).optional().describe("What the card calls the task."),
  session: z.string().min(1).max(1000).optional().describe("The task's id. Without one, nothing is granted."),
  partOf: z
    .object({ session: z.string().min(1).max(1000), repo: Fact, branch: Fact })
    .optional()
    .describe(
      "The session of which `source.turn` tells. A subagent names its parent's. With no branch, it keeps the one that it has.",
    ),
  tellsResult: z.boolean().optional().describe("If the call is allowed, `source.result` will follow."),
  atDesk: z.boolean().optional().describe("The person has just typed at the agent, so the alert waits 30 s."),
  canHandBack: z.boolean().optional().describe("The source has a prompt of its own to fall back on."),
  needsDevice: z.boolean().optional().describe("End at once if no device is paired."),
  onlyAtOnce: z
    .boolean()
    .optional()
    .describe("Unless a rule or a grant answers it, fail with `not_possible` and raise nothing."),
  fromSupervisor: z.boolean().optional().describe("It is a supervising agent's own, so none may answer it."),
  via: z
    .enum(["hook", "mcp", "cli", "sdk", "acp"])
    .optional()
    .describe("How it was raised, for the log. `sdk` unless given."),
});
export type Raise = z.infer<typeof Raise>;

const SourceVerdict = Receipt.extend({
  ask: z.string(),
  choice: z.enum([...Choice.options, "hand_back"]),
  text: z.string().nullable().describe("A denial's reason or an answer, as it was typed."),
  option: z.int().nullable().describe("For a question: the index of the option that was picked."),
  by: Decider,
});
export type SourceVerdict = z.infer<typeof SourceVerdict>;

const SourceEnding = Named.extend({ ask: z.string(), state: AskState, cause: Cause.nullable() });
export type SourceEnding = z.infer<typeof SourceEnding>;

export const sourceMethods = {
  "source.raise": {
    summary: "Raises an ask, or takes it up again after a lost connection. Only on the socket.",
    roles: ["source"],
    params: Raise,
    result: z.object({
      ask: z.string(),
      devices: z.int().describe("How many devices are paired."),
      ending: SourceEnding.nullable().describe("Set if the ask is already over."),
    }),
  },
  "source.confirm": {
    summary: "The receipt for a verdict, which settles the ask.",
    roles: ["source"],
    params: Receipt,
    result: Empty,
  },
  "source.refuse": {
    summary: "Refuses an allow because what would run has changed since it was shown. The ask waits again.",
    roles: ["source"],
    params: Receipt,
    result: Empty,
  },
  "source.withdraw": {
    summary: "Cancels an ask whose answer is no longer wanted.",
    roles: ["source"],
    params: Named.extend({
      handedBack: z.boolean().optional().describe("The source's own prompt asks instead."),
    }),
    result: Empty,
  },
  "source.ran": {
    summary: "The source's own prompt allowed the call. It closes the ask, or marks a denial as too late.",
    roles: ["source"],
    params: Named,
    result: Empty,
  },
  "source.denied": {
    summary: "The source's own prompt denied the call. It closes the ask.",
    roles: ["source"],
    params: Named.extend({
      together: z
        .boolean()
        .optional()
        .describe("The source denied it by itself, when another ask was denied."),
    }),
    result: Empty,
  },
  "source.caution": {
    summary: "Adds a caution to an ask that waits.",
    roles: ["source"],
    params: Named.extend({ caution: Caution }),
    result: Empty,
  },
  "source.result": {
    summary: "Says how an allowed call went, for an ask that was raised with `tellsResult`.",
    roles: ["source"],
    params: Named.extend({
      failed: z.boolean().nullable(),
      exitCode: z.int().nullable().optional(),
      output: z.string().nullable().optional(),
    }),
    result: Empty,
  },
} as const satisfies MethodTable;

/** These go only to the connection that raised the ask. */
export const sourceEvents = {
  /** A decision, which `source.confirm` or `source.refuse` must answer. */
  "source.verdict": SourceVerdict,
  /** The ask closed in some other way. It never permits the call. */
  "source.ended": SourceEnding,
};
