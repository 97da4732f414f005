import { z } from "zod";
import { Time } from "./ask.js";
import { ById, Empty, type MethodTable } from "./method.js";

/** All that a supervisor learns of an ask. */
export const Review = z.object({
  id: z.string().describe("The ask's id."),
  text: z.string().describe("The ask's `shown`, or its head and tail."),
  cut: z.boolean().describe("Whether `text` lacks its middle. An allow then passes the ask to the owner."),
  passesAt: Time.describe("When silence passes the ask to the owner."),
});
export type Review = z.infer<typeof Review>;

export const SupervisorAnswer = z.object({
  id: z.string().min(1).describe("The request's id."),
  decision: z
    .enum(["allow", "deny", "owner"])
    .describe("`allow` runs the call once, `deny` refuses it, and `owner` leaves it to the person."),
  reason: z
    .string()
    .trim()
    .min(1)
    .max(2000)
    .describe("Why, in a sentence or two. It is logged, and the agent that asked reads a denial's."),
});
export type SupervisorAnswer = z.infer<typeof SupervisorAnswer>;

export const supervisorMethods = {
  "supervisor.attend": {
    summary:
      "On the socket, once for each credential: new asks of these sources come as `review` events. " +
      "The credential is revoked when the connection ends.",
    roles: ["supervisor"],
    params: z.object({
      sources: z
        .array(z.string().trim().min(1).max(200))
        .min(1)
        .max(100)
        .describe("Each is an agent (`hermes`), or a source's name or id."),
      waitSeconds: z
        .int()
        .min(1)
        .max(3600)
        .describe("The longest silence. The ask's deadline may shorten it."),
    }),
    result: Empty,
  },
  "supervisor.shown": {
    summary:
      "Says that a review's text reached the model intact. Until then an allow passes it to the owner.",
    roles: ["supervisor"],
    params: ById,
    result: Empty,
  },
  "supervisor.answer": {
    summary: "Answers an ask that is with this supervisor. It returns once the source has confirmed.",
    roles: ["supervisor"],
    params: SupervisorAnswer,
    result: z.object({ outcome: z.enum(["allowed", "denied", "owner"]), message: z.string() }),
  },
} as const satisfies MethodTable;

export const supervisorEvents = {
  /** Sent only to the supervisor that holds the ask. */
  review: Review,
  /** The ask has closed, or passed to the owner. */
  review_ended: ById,
};
