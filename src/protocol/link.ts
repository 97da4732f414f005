// The frames of /v1/link, between the Hermes plugin and the bridge. Either side ignores what it does not know.
import { z } from "zod";
import { Choice } from "./ask.js";
import { Arguments, Call, Question } from "./call.js";
import { TurnEnd } from "./sessions.js";

const Key = z.string().min(1).max(200);
/** Coerced, since a time may have more digits than a double keeps. */
const Seconds = z.coerce.number().min(0).max(1e11).describe("Since 1970, by the gateway's clock.");

/** A value that a later plugin has added is read as `unknown`. */
function orUnknown<const Known extends string>(known: readonly Known[]) {
  const later = z.string().transform(() => "unknown" as const);
  return z.union([z.enum(known), later]);
}

export const Origin = z
  .object({
    kind: z
      .string()
      .optional()
      .describe("`chat`, `run`, `api`, `cli`, `tui`, `webhook`, `cron`, `kanban`, `query` or `background`."),
    platform: z.string().describe("`shonin`, `api_server`, another platform, or empty."),
    session: z.string().describe("Hermes's session key. For a run, its id."),
    sessionId: z.string().describe("It changes when the conversation is reset."),
    chat: z.string(),
    chatName: z.string().describe("Or what tells it from others of its kind: a job's id, a request's path."),
    subagent: z.boolean().describe("If so, the other fields are its parent's."),
  })
  .describe("The conversation that a call was made in.");
export type Origin = z.infer<typeof Origin>;

export const Ending = z.object({
  how: orUnknown(["answered", "timeout", "stopped", "turn_ended", "refused_outright", "nobody_to_ask"]),
  choice: orUnknown(Choice.options).nullish(),
  decision: z.string().nullish().describe("The bridge's decision, if that is what answered it."),
  waited: z.coerce
    .number()
    .min(0)
    .max(1e9)
    .optional()
    .describe("In seconds. The bridge may hear of the end much later."),
});
export type Ending = z.infer<typeof Ending>;

export const Hello = z.object({
  type: z.literal("hello"),
  protocol: z.int(),
  instance: z.string().describe("The same for every boot of one gateway."),
  processOf: z
    .string()
    .optional()
    .describe("For a Hermes process that is no gateway, such as the CLI: its gateway's `instance`."),
  boot: z.string(),
  host: z.string(),
  profile: z.string(),
  plugin: z.string(),
  hermes: z.string(),
  now: Seconds,
  api: z.object({ url: z.url({ protocol: /^https?$/ }), key: z.string(), local: z.boolean() }).nullable(),
  approvals: z.object({ mode: z.string(), timeoutSeconds: z.number() }).nullable(),
  answerEverywhere: z.boolean(),
  countsDevices: z.boolean().optional().describe("It wants the `devices` frame."),
  tellsTurns: z.boolean().optional().describe("It sends a `session` frame for the turns of every run."),
  problems: z.array(z.string()),
});
export type Hello = z.infer<typeof Hello>;

export const Report = z.object({
  type: z.literal("ask"),
  key: Key,
  origin: Origin,
  at: Seconds,
  deadline: Seconds,
  via: z.array(z.string()),
  subject: z.union([
    z.object({
      call: Call,
      classes: z.array(z.string()).describe("Hermes's pattern keys: what a lasting choice grants."),
      queue: z.string().describe("The session key that it waits under."),
      allowPermanent: z.boolean(),
      onceOnly: z.boolean().describe("A lasting choice would mean nothing, or must not be given."),
      answerable: z
        .boolean()
        .optional()
        .describe(
          "A device may answer it. Where this is absent, the platform and `answerEverywhere` decide.",
        ),
      unattended: z
        .boolean()
        .optional()
        .describe("Hermes has nobody else to ask, so no supervisor may answer."),
    }),
    z.object({ question: Question }),
  ]),
  deciding: z.boolean().describe("A decision has been applied, and Hermes has not yet confirmed it."),
  ending: Ending.nullable(),
  atDesk: z.boolean().optional().describe("Its terminal had just been typed at."),
  tellsResult: z.boolean().optional().describe("A `result` frame follows when the call is over."),
  repoMoved: z.boolean().optional(),
});
export type Report = z.infer<typeof Report>;

const News = z.object({
  news: Key.optional().describe("The plugin sends this frame on each new link, until an `ack` has this key."),
});

export const HostedSession = z.object({
  id: z.string().describe("The plugin's own name for it, which `reply` and `interrupt` give back."),
  origin: Origin,
  takesReply: z.boolean(),
});
export type HostedSession = z.infer<typeof HostedSession>;

export const SessionFrame = News.extend({
  type: z.literal("session"),
  ...HostedSession.shape,
  event: orUnknown(["prompt", "moved", ...TurnEnd.options, "ended"]),
  text: z.string().optional().describe("The prompt, or the turn's last words."),
  isReply: z.boolean().optional().describe("The prompt came from a device, by `reply`."),
  atDesk: z.boolean().optional(),
  folder: z.string().nullish(),
  repo: z.string().nullish(),
  branch: z.string().nullish(),
});
export type SessionFrame = z.infer<typeof SessionFrame>;

export const Standing = HostedSession.extend({
  lastTurn: orUnknown(TurnEnd.options).nullable().describe("Null while a turn runs."),
});
export type Standing = z.infer<typeof Standing>;

export const PluginFrame = z.discriminatedUnion("type", [
  Hello,
  Report,
  SessionFrame,
  z
    .object({ type: z.literal("synced"), sessions: z.array(Standing).optional() })
    .describe("Every ask that the plugin knows has now been reported, and these are its sessions."),
  z.object({ type: z.literal("repo_moved"), key: Key }),
  News.extend({
    type: z.literal("result"),
    key: Key,
    failed: z.boolean().nullable(),
    exitCode: z.int().nullable(),
    output: z.string(),
  }),
  z.object({ type: z.literal("arrived"), key: Key, via: z.string() }),
  z.object({ type: z.literal("ended"), key: Key, ending: Ending }),
  z.object({
    type: z.literal("refused"),
    key: Key,
    decision: z.string(),
    why: orUnknown(["stale", "invalid"]),
  }),
  News.extend({
    type: z.literal("activity"),
    origin: Origin.pick({ platform: true, session: true, chat: true }),
    kind: orUnknown(["reply", "tool_started", "tool_finished", "tool_failed", "turn_ended", "turn_failed"]),
    tool: z.string().optional(),
    arguments: Arguments.optional(),
    text: z.string().optional(),
  }),
  z.object({
    type: z.literal("reply"),
    id: z.int(),
    result: z.unknown().optional(),
    error: z.object({ code: z.string(), message: z.string() }).optional(),
  }),
]);
export type PluginFrame = z.infer<typeof PluginFrame>;

export const HermesGrants = z.array(z.object({ class: z.string(), session: z.string().nullable() }));

export const Request = z.discriminatedUnion("op", [
  z.object({ op: z.literal("send"), chat: z.string(), chatName: z.string(), text: z.string() }),
  z.object({ op: z.literal("stop"), chat: z.string() }),
  z
    .object({ op: z.literal("reply"), id: z.string(), text: z.string() })
    .describe("It is answered once the session's next turn has begun."),
  z.object({ op: z.literal("interrupt"), id: z.string() }),
  z.object({ op: z.literal("grants") }),
  z
    .object({
      op: z.literal("resolve"),
      paths: z.array(z.object({ path: z.string(), isPattern: z.boolean() })),
    })
    .describe("Sent only for a call that has a `place`. The result is more of its `links`."),
  z.object({ op: z.literal("revoke"), class: z.string(), session: z.string().nullable() }),
]);
export type Request = z.infer<typeof Request>;

export const BridgeFrame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("decide"),
    key: Key,
    decision: z.string(),
    choice: z.string(),
    text: z.string().nullable(),
    option: z.int().nullable(),
  }),
  z
    .object({ type: z.literal("ack"), key: Key })
    .describe("The ending or the news with this key is committed: the plugin may forget it."),
  z
    .object({ type: z.literal("devices"), paired: z.int() })
    .describe("Follows the hello, and each change. With none paired, the plugin holds no call."),
  z.object({ type: z.literal("request"), id: z.int(), request: Request }),
]);
export type BridgeFrame = z.infer<typeof BridgeFrame>;
