import { z } from "zod";
import { Decider, Time } from "./ask.js";
import { Bilingual } from "./card.js";
import { ById, Empty, type MethodTable } from "./method.js";

export const Grant = z.object({
  id: z.string(),
  scope: z.enum(["always", "session", "conversation", "time", "retry"]),
  heldBy: z.enum(["bridge", "source"]),
  source: z.object({ id: z.string(), agent: z.string(), name: z.string() }),
  subject: z.string().describe("The tool, or the class of commands, that no longer asks."),
  detail: z.string().nullable().describe("For a grant that the bridge holds: the call, in one line."),
  givenFor: z
    .object({
      tool: z.string(),
      command: z.string().nullable().describe("Its start, if the call was a shell command."),
      folder: z.string().nullable(),
      conversation: z.string().describe("The conversation's name."),
    })
    .optional()
    .describe("The call that it was given for. Absent if it was not made here, or by an earlier release."),
  reach: Bilingual,
  askId: z.string().nullable().describe("The ask that it was given for; null if it was not made here."),
  by: Decider.nullable(),
  createdAt: Time.nullable(),
  expiresAt: Time.nullable(),
  uses: z.int().nullable().describe("Counted for the grants that the bridge holds."),
});
export type Grant = z.infer<typeof Grant>;

export const grantMethods = {
  "grants.list": {
    summary: "Standing grants, oldest first.",
    roles: ["device"],
    params: Empty,
    result: z.object({
      grants: z.array(Grant),
      unreachable: z.array(z.string()).describe("Sources that may hold grants but could not be asked."),
    }),
  },
  "grants.revoke": {
    summary: "Takes a grant back, and returns once that has taken effect.",
    roles: ["device"],
    params: ById,
    result: Empty,
  },
} as const satisfies MethodTable;

export const grantEvents = {
  /** A grant was made, used or revoked: list them again. */
  grants: Empty,
};
