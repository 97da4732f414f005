import { z } from "zod";
import { Ask, Time } from "./ask.js";
import { SignedDecision } from "./decision.js";
import { ById, Empty, type MethodTable } from "./method.js";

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
