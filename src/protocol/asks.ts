import { z } from "zod";
import { Ask, AskState, Time } from "./ask.js";
import { SignedDecision } from "./decision.js";
import { ById, Empty, type MethodTable } from "./method.js";

export const LogFilter = z.object({
  text: z.string().optional().describe("Matches the call, a reason or a decider's name, in any letter case."),
  source: z.string().optional().describe("An agent (`hermes`), or a source's name or id."),
  session: z.string().optional().describe("The id of a session or of a conversation."),
  state: AskState.optional(),
  unasked: z.boolean().optional().describe("Only calls that a rule, a grant or the supervisor allowed."),
  since: Time.optional(),
  until: Time.optional(),
  before: z.int().optional().describe("The `next` of the page before."),
  limit: z.int().min(1).max(1000).optional().describe("100 unless given."),
});
export type LogFilter = z.infer<typeof LogFilter>;

export const ChainLink = z.object({
  seq: z.int(),
  body: z.string().describe("The entry as JSON, exactly as it was hashed."),
  hash: z.string().describe("SHA-256 of the hash before, a newline and `body`, in hex."),
});
export type ChainLink = z.infer<typeof ChainLink>;

export const askMethods = {
  "asks.list": {
    summary: "Open asks, oldest first.",
    roles: ["device"],
    params: Empty,
    result: z.array(Ask),
  },
  "asks.get": {
    summary:
      "One ask, open or closed, as it stands now. The start of its id will do, from `a` and its whole number.",
    roles: ["device"],
    params: ById,
    result: Ask,
  },
  "asks.decide": {
    summary: "Relays a signed decision, and returns once the source has confirmed it.",
    roles: ["device"],
    params: SignedDecision,
    result: Ask,
  },
  "asks.decideAll": {
    summary: "Relays one signed decision for each listed ask of one conversation.",
    roles: ["device"],
    params: z.object({ decisions: z.array(SignedDecision).min(1).max(1000) }),
    result: z.array(
      z.object({
        id: z.string(),
        ask: Ask.nullable(),
        error: z.object({ code: z.string(), message: z.string() }).nullable(),
      }),
    ),
  },
  "log.list": {
    summary: "The newest page of closed asks that match, oldest first.",
    roles: ["device"],
    params: LogFilter,
    result: z.object({ asks: z.array(Ask), next: z.int().nullable() }),
  },
  "log.chain": {
    summary: "A page of the hash chain, for export and verification.",
    roles: ["device", "host"],
    params: z.object({ after: z.int().min(0) }),
    result: z.object({
      bridge: z.string(),
      links: z.array(ChainLink),
      length: z.int(),
      format: z.int().optional().describe("2 if any entry is about rules, and otherwise 1."),
    }),
  },
} as const satisfies MethodTable;

export const askEvents = {
  /** An ask arrived or changed, and is still open. */
  ask: Ask,
  /** An ask left the queue for the log, or its log row was amended. */
  closed: Ask,
  /** An allowed call has its result. */
  result: Ask,
  /** The bridge's clock has jumped, and now reads this. */
  clock: z.object({ now: Time }),
};
