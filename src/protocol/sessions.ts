import { z } from "zod";
import { Ask, Time } from "./ask.js";
import { Bilingual } from "./card.js";
import { limits } from "./constants.js";
import { ById, Empty, type MethodTable } from "./method.js";

export const Ability = z.object({
  can: z.boolean(),
  note: Bilingual.optional().describe("Why it cannot be done, or what to expect if it can."),
});
export type Ability = z.infer<typeof Ability>;

export const TurnEnd = z.enum(["done", "failed", "stopped"]);
export type TurnEnd = z.infer<typeof TurnEnd>;

/** Every text is escaped and masked. */
export const Session = z.object({
  id: z.string().describe("Also the id of its conversation, for `conversation.activity`."),
  agent: z.string(),
  source: Ask.shape.source,
  name: z.string().describe("What its cards call it."),
  folder: z.string().nullable(),
  repo: z.string().nullable().describe("The name of the folder's Git root."),
  branch: z.string().nullable(),
  task: z.string().nullable().describe("The start of the prompt that set the work."),
  state: z
    .enum(["working", "waiting", "finished", "ended"])
    .describe("It is `waiting` while an ask of it is open."),
  lastTurn: TurnEnd.nullable().describe("How its last turn ended. Null during a turn, and before the first."),
  lastMessage: z
    .string()
    .nullable()
    .describe("The start of what the agent said last. Its activity has the rest."),
  stopping: z.boolean().describe("A stop has been asked for, and the turn has not ended yet."),
  reply: Ability,
  stop: Ability,
  startedAt: Time,
  updatedAt: Time,
});
export type Session = z.infer<typeof Session>;

export const sessionMethods = {
  "sessions.list": {
    summary: "The recent sessions of every agent, with the one that changed last first.",
    roles: ["device"],
    params: Empty,
    result: z.array(Session),
  },
  "sessions.reply": {
    summary: "Gives plain text to the model of a session whose turn has finished, so that it goes on.",
    roles: ["device"],
    params: ById.extend({ text: z.string().max(limits.textLength).regex(/\S/, "expected some text") }),
    result: Session,
  },
  "sessions.stop": {
    summary: "Stops a session's turn. Its waiting asks are cancelled.",
    roles: ["device"],
    params: ById,
    result: Session,
  },
} as const satisfies MethodTable;

export const sessionEvents = {
  /** A session began or changed. */
  session: Session,
};
