// How a program tells of its sessions, and takes a device's reply or stop.
import { z } from "zod";
import { limits } from "./constants.js";
import { Empty, type MethodTable } from "./method.js";
import { Ability, TurnEnd } from "./sessions.js";
import { Fact, Named } from "./sources.js";

const InSession = Named.pick({ agent: true }).extend({
  session: z.string().min(1).max(1000),
  conversation: z.string().max(1000).describe("What to call the session, before its task."),
});
const Said = z.string().max(limits.textLength).optional();

const TurnNews = InSession.extend({
  folder: Fact,
  repo: Fact,
  branch: Fact,
  turn: z.string().max(200).optional().describe("The same for a prompt and for the end of its turn."),
  agoMs: z
    .number()
    .min(0)
    .optional()
    .describe("How long ago it happened, since news can overtake each other."),
  event: z.discriminatedUnion("type", [
    z.object({ type: z.literal("started") }),
    z.object({ type: z.literal("prompt"), text: Said }),
    z.object({ type: z.literal("finished"), how: TurnEnd, text: Said, atDesk: z.boolean().optional() }),
    z
      .object({ type: z.literal("idle") })
      .describe("It waits for a message. A turn that has told of no end was stopped."),
    z.object({
      type: z.literal("ended"),
      died: z.boolean().optional().describe("A turn under way has failed."),
    }),
  ]),
});
export type TurnNews = z.infer<typeof TurnNews>;

const Attendance = InSession.extend({
  reply: Ability,
  stop: Ability,
  stopsAtAsk: z
    .boolean()
    .describe("A stop is made by cancelling the session's next ask, and needs no order."),
});
export type Attendance = z.infer<typeof Attendance>;

const Order = z.object({
  id: z.string(),
  op: z
    .enum(["reply", "stop", "leave"])
    .describe("`leave` says that the session has ended, and needs no answer."),
  text: z.string().optional(),
});
export type Order = z.infer<typeof Order>;

export const sourceSessionMethods = {
  "source.turn": {
    summary: "Says that a session or one of its turns has begun or ended.",
    roles: ["source"],
    params: TurnNews,
    result: z.object({
      isUnattended: z.boolean().describe("It needs `source.attend`, or it will soon end."),
    }),
  },
  "source.attend": {
    summary:
      "Has this connection take a session's orders. The session ends 10 s after it closes. Only on the socket.",
    roles: ["source"],
    params: Attendance,
    result: z.object({ accepted: z.boolean().describe("False if another connection attends it.") }),
  },
  "source.carriedOut": {
    summary: "The answer to an order.",
    roles: ["source"],
    params: z.object({ id: z.string(), error: z.string().max(2000).optional() }),
    result: Empty,
  },
} as const satisfies MethodTable;

export const sourceSessionEvents = {
  /** It goes only to the connection that attends the session. */
  "source.order": Order,
};
