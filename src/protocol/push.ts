import { z } from "zod";
import { Time } from "./ask.js";
import { Bilingual, Risk } from "./card.js";
import { Empty, type MethodTable } from "./method.js";

const TimeOfDay = z.iso.time({ precision: -1 });

export const QuietHours = z
  .object({ from: TimeOfDay, to: TimeOfDay, timeZone: z.string().max(100) })
  .describe("Each day's hours, as HH:MM, in which alerts are held. What still stands is sent when they end.");
export type QuietHours = z.infer<typeof QuietHours>;

export const PushChoices = z.object({
  showText: z.boolean().describe("Whether a notification says what is asked."),
  showAllow: z.boolean().describe("Whether a short command can be allowed from it. It needs `showText`."),
  onFinished: z
    .boolean()
    .optional()
    .describe("Whether a finished or failed turn alerts it. True unless given."),
  quietHours: QuietHours.nullable().optional(),
});
export type PushChoices = z.infer<typeof PushChoices>;

export const PushStatus = PushChoices.extend({
  device: z.string(),
  name: z.string(),
  service: z
    .string()
    .nullable()
    .describe("The push service's host. Null once it has ended the subscription."),
  lastAt: Time.nullable().describe("When a push was last tried."),
  lastError: z.string().nullable().describe("Why that push failed; null if the service took it."),
});
export type PushStatus = z.infer<typeof PushStatus>;

const AskNotice = z.object({
  type: z.enum(["ask", "reminder"]),
  ask: z.string().describe("The ask that a tap opens."),
  kind: z.enum(["approval", "question"]),
  waiting: z.int().describe("How many asks wait for the person, this one included."),
  through: z.int().describe("The `seq` of the newest of them."),
  quiet: z.boolean().describe("It brings the last alert up to date, and makes no sound."),
  text: z
    .object({
      agent: z.string(),
      line: z.string(),
      summary: Bilingual,
      folder: z.string(),
      session: z.string().optional().describe("The repo and the task."),
    })
    .nullable()
    .describe("Escaped and masked, and cut to fit. Null unless the device chose to show text."),
  risk: Risk.shape.level.optional().describe("The highest among the calls that wait."),
  canDeny: z.boolean(),
  digest: z
    .string()
    .nullable()
    .describe("Present only if it may be allowed: `line` is then the whole command."),
});
export type AskNotice = z.infer<typeof AskNotice>;

const TurnNotice = z.object({
  type: z.literal("finished"),
  session: z.string().describe("The session that a tap opens."),
  failed: z.boolean(),
  text: z
    .object({ agent: z.string(), session: z.string(), message: z.string() })
    .nullable()
    .describe("Escaped and masked, and cut to fit. Null unless the device chose to show text."),
});
export type TurnNotice = z.infer<typeof TurnNotice>;

/** The encrypted payload of a push. */
const Notice = z.union([AskNotice, TurnNotice, z.object({ type: z.literal("test") })]);
export type Notice = z.infer<typeof Notice>;

export const pushMethods = {
  "push.key": {
    summary: "The bridge's VAPID public key, in base64url.",
    roles: ["device"],
    params: Empty,
    result: z.object({ publicKey: z.string() }),
  },
  "push.subscribe": {
    summary: "Turns push on for this device, or replaces its subscription and choices.",
    roles: ["device"],
    params: PushChoices.extend({
      endpoint: z.string().max(4000),
      keys: z.object({ p256dh: z.string().max(100), auth: z.string().max(100) }),
    }),
    result: PushStatus,
  },
  "push.unsubscribe": {
    summary: "Turns push off for this device.",
    roles: ["device"],
    params: Empty,
    result: Empty,
  },
  "push.test": {
    summary: "Sends this device a test notification, and says how the push service took it.",
    roles: ["device"],
    params: Empty,
    result: PushStatus,
  },
  "push.status": {
    summary: "Each device that has turned push on, and how its last push went.",
    roles: ["device", "host"],
    params: Empty,
    result: z.array(PushStatus),
  },
} as const satisfies MethodTable;

export const pushEvents = {};
