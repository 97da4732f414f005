import { z } from "zod";
import { Ask, AskState, Decider, Time } from "./ask.js";
import type { MethodTable } from "./method.js";

export const LogFilter = z.object({
  text: z
    .string()
    .optional()
    .describe(
      "Words that must all be in the call, its reason, its decider's name or its outcome, in any order, case or width.",
    ),
  source: z.string().optional().describe("An agent (`hermes`), or a source's name or id."),
  session: z.string().optional().describe("The id of a session or of a conversation."),
  state: AskState.optional(),
  unasked: z.boolean().optional().describe("Only calls that a rule, a grant or the supervisor allowed."),
  since: Time.optional(),
  until: Time.optional(),
  before: z.int().optional().describe("The `next` of the page before."),
  after: z.int().optional().describe("Pages from the oldest end instead: 0, and then each page's `next`."),
  limit: z.int().min(1).max(1000).optional().describe("100 unless given."),
});
export type LogFilter = z.infer<typeof LogFilter>;

export const ChainLink = z.object({
  seq: z.int(),
  body: z.string().describe("The entry as JSON, exactly as it was hashed."),
  hash: z.string().describe("SHA-256 of the hash before, a newline and `body`, in hex."),
});
export type ChainLink = z.infer<typeof ChainLink>;

const Checkpoint = z
  .object({
    seq: z.int().describe("The last entry that was pruned."),
    hash: z.string().describe("That entry's hash."),
    keys: z
      .array(z.object({ device: z.string().nullable(), publicKey: z.string() }))
      .describe("The key of each device that had signed."),
    changes: z
      .array(
        z.object({
          at: Time,
          by: Decider,
          proof: z.object({ message: z.string(), signature: z.string(), publicKey: z.string() }),
        }),
      )
      .describe("The signed messages that had made rules."),
  })
  .describe("What is needed to verify the entries that follow a prune.");
export type Checkpoint = z.infer<typeof Checkpoint>;

const Pruned = z.object({
  entries: z.int(),
  file: z.string().nullable().describe("The export that holds them, on the bridge's host."),
  head: z.string().nullable().describe("The last hash of that export, from which the log goes on."),
});
export type Pruned = z.infer<typeof Pruned>;

export const logMethods = {
  "log.list": {
    summary: "The newest page of closed asks that match, oldest first.",
    roles: ["device"],
    params: LogFilter,
    result: z.object({ asks: z.array(Ask), next: z.int().nullable() }),
  },
  "log.chain": {
    summary: "A page of the hash chain, for export and verification.",
    roles: ["device", "host"],
    params: z.object({
      after: z.int().min(0),
      limit: z.int().min(1).max(1000).optional().describe("1000 unless given."),
    }),
    result: z.object({
      bridge: z.string(),
      links: z.array(ChainLink),
      length: z.int().describe("The number of the last entry."),
      format: z
        .int()
        .optional()
        .describe("2 if the log has held a rule, a pause, a prune or a chat's answer, and otherwise 1."),
      checkpoint: Checkpoint.optional().describe(
        "Given if entries after `after` were pruned. The links follow it.",
      ),
    }),
  },
  "log.prune": {
    summary: "Exports the entries from before a time to a file on the bridge's host, and then removes them.",
    roles: ["device", "host"],
    params: z.object({ before: Time }),
    result: Pruned,
  },
} as const satisfies MethodTable;
