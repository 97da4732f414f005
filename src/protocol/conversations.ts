import { z } from "zod";
import { Time } from "./ask.js";
import { limits } from "./constants.js";
import { Empty, type MethodTable } from "./method.js";

export const Gateway = z.object({
  id: z.string(),
  name: z.string(),
  linked: z.boolean(),
  plugin: z.string().nullable().describe("The plugin's version; null for a Hermes that has none."),
  hermes: z.string().nullable(),
  runsApi: z.boolean().describe("Whether the bridge can start runs there."),
  approvals: z.object({ mode: z.string(), timeoutSeconds: z.number() }).nullable(),
  problems: z.array(z.string()).describe("Why some asks cannot arrive from it."),
});
export type Gateway = z.infer<typeof Gateway>;

export const Run = z.object({
  runId: z.string(),
  status: z.string().describe("In Hermes's words. `waiting_for_approval` exactly while an ask waits."),
  gateway: z.string(),
  conversation: z.string(),
});
export type Run = z.infer<typeof Run>;

export const Activity = z.object({
  seq: z.int(),
  conversation: z.string(),
  at: Time,
  kind: z.enum([
    "said",
    "reply",
    "tool_started",
    "tool_finished",
    "tool_failed",
    "turn_ended",
    "turn_failed",
  ]),
  tool: z.string().nullable(),
  text: z.string().describe("Escaped and masked; it may hold newlines."),
});
export type Activity = z.infer<typeof Activity>;

export const Status = z.object({ gateways: z.array(Gateway), runs: z.array(Run), waiting: z.int() });
export type Status = z.infer<typeof Status>;

const Text = z.string().min(1).max(limits.textLength);
const OnGateway = z.object({
  gateway: z.string().optional().describe("Its id or name. Needed only when several are linked."),
});
const InChat = OnGateway.extend({
  conversation: z
    .string()
    .regex(/^[\p{L}\p{N}_. -]{1,80}$/u, "a conversation's name is up to 80 letters, digits, spaces, _ . or -")
    .optional()
    .describe("A chat's name. By default, this device's own."),
});

export const conversationMethods = {
  status: {
    summary: "Gateways, recent runs, and how many asks wait.",
    roles: ["device", "host"],
    params: Empty,
    result: Status,
  },
  "chat.send": {
    summary: "Starts a chat turn. Waits up to 15 s for a gateway.",
    roles: ["device"],
    params: InChat.extend({ text: Text }),
    result: z.object({ conversation: z.string() }),
  },
  "chat.open": {
    summary: "The id of a chat, without sending anything.",
    roles: ["device"],
    params: InChat,
    result: z.object({ conversation: z.string() }),
  },
  "runs.start": {
    summary: "Starts a run through /v1/runs. Waits up to 15 s for a gateway.",
    roles: ["device"],
    params: OnGateway.extend({ text: Text }),
    result: z.object({ runId: z.string(), conversation: z.string() }),
  },
  "conversation.stop": {
    summary: "Stops the turn of a chat or a run. Its waiting asks are cancelled.",
    roles: ["device"],
    params: z.object({ conversation: z.string().describe("The conversation's id.") }),
    result: Empty,
  },
  "conversation.activity": {
    summary: "The last 200 things that were said and done in a conversation, oldest first.",
    roles: ["device"],
    params: z.object({
      conversation: z.string().describe("The conversation's id."),
      before: z.int().optional().describe("Only those with a lower `seq`, for the page before."),
    }),
    result: z.array(Activity),
  },
} as const satisfies MethodTable;

export const conversationEvents = {
  gateway: Gateway,
  /** The bridge no longer knows this gateway, or its runs. */
  gateway_forgotten: z.object({ id: z.string() }),
  run: Run,
  activity: Activity,
};
