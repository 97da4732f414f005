import { z } from "zod";
import { Time } from "./ask.js";
import { Empty, type MethodTable } from "./method.js";
import { QuietHours } from "./push.js";

export const ChatService = z.enum(["telegram", "ntfy"]);
export type ChatService = z.infer<typeof ChatService>;

export const Language = z.enum(["en", "ja"]);
export type Language = z.infer<typeof Language>;

const ServerUrl = z
  .url({ protocol: /^https?$/, error: "Give an address that begins with https:// or http://", abort: true })
  .refine((url) => {
    const { username, password, search, hash } = new URL(url);
    return !(username || password || search || hash);
  }, "Give an address with no user name, password, ? or #");

export const AlertChoices = z.object({
  onFinished: z.boolean().describe("Whether a finished or failed turn is told there."),
  quietHours: QuietHours.nullable(),
});
export type AlertChoices = z.infer<typeof AlertChoices>;

export const ChatStatus = AlertChoices.extend({
  name: ChatService,
  url: z.string().describe("The bot, or the topic to subscribe to."),
  device: z
    .object({ id: z.string(), name: z.string() })
    .nullable()
    .describe("What `devices.list` calls the chat. Null while nobody can answer there."),
  codeExpiresAt: Time.nullable().describe("When the pairing code expires, while there is an unused one."),
  replies: z.boolean().describe("Whether a reply to a finished turn goes to its agent."),
  lastError: z.string().nullable().describe("Why the service cannot be used now; null while it works."),
});
export type ChatStatus = z.infer<typeof ChatStatus>;

export const reachMethods = {
  "reach.telegram": {
    summary:
      "Turns Telegram on with a bot's token, and makes a one-time code that pairs a chat. What is not given stays as it was.",
    roles: ["host"],
    params: z.object({
      token: z
        .string()
        .regex(/^\d{1,20}:[\w-]{1,200}$/, "Give the token that @BotFather sent, such as 123456:ABC")
        .optional(),
      apiUrl: ServerUrl.optional(),
    }),
    result: z.object({ url: z.string(), code: z.string(), expiresAt: Time }),
  },
  "reach.ntfy": {
    summary: "Turns ntfy on. A server or a topic that is not given stays as it was.",
    roles: ["host"],
    params: z.object({
      server: ServerUrl.optional(),
      topic: z
        .string()
        .regex(/^[\w-]{1,64}$/, "Give up to 64 letters, digits, - and _")
        .optional(),
      buttons: z.boolean().default(false).describe("Whether whoever reads the topic can answer."),
      language: Language.default("en"),
    }),
    result: ChatStatus.pick({ url: true, lastError: true }),
  },
  "reach.list": {
    summary: "The chat services that are on, and how each is doing.",
    roles: ["device", "host"],
    params: z.object({ probe: z.boolean().optional().describe("First try whether each service answers.") }),
    result: z.array(ChatStatus),
  },
  "reach.off": {
    summary: "Turns a chat service off, revokes its chat, and forgets its token or topic.",
    roles: ["device", "host"],
    params: z.object({ name: ChatService }),
    result: Empty,
  },
  "reach.alerts": {
    summary: "Sets when a chat service alerts the person. What is not given stays as it was.",
    roles: ["device", "host"],
    params: AlertChoices.partial().extend({ name: ChatService }),
    result: ChatStatus,
  },
  "reach.replies": {
    summary:
      "Turns replies from Telegram on or off. Only a device turns them on, and they end if it is revoked.",
    roles: ["device", "host"],
    params: z.object({ on: z.boolean() }),
    result: ChatStatus,
  },
} as const satisfies MethodTable;

export const reachEvents = {
  /** What `reach.list` gives has changed. */
  chats: Empty,
};
