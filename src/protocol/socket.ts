// The frames of /v1/socket: challenge, hello, ready with a snapshot, then calls and events.
import { z } from "zod";
import { Ask, Time } from "./ask.js";
import { Gateway, Run } from "./conversations.js";
import { Device } from "./devices.js";
import { type ErrorCode, errorCatalogue } from "./errors.js";

export const ErrorObject = z.object({
  code: z.enum(Object.keys(errorCatalogue) as ErrorCode[]),
  message: z.string(),
  retryAfterSeconds: z.number().optional(),
  ask: Ask.optional(),
});

export const Snapshot = z.object({ asks: z.array(Ask), gateways: z.array(Gateway), runs: z.array(Run) });
export type Snapshot = z.infer<typeof Snapshot>;

export const ClientFrame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("hello"),
    protocol: z.int(),
    proof: z.union([
      z.object({ device: z.string(), signature: z.string() }),
      z.object({ token: z.string() }),
    ]),
    watch: z.boolean().describe("A device that watches gets a snapshot, then every event."),
  }),
  z.object({ type: z.literal("call"), id: z.int(), method: z.string(), params: z.unknown() }),
  z.object({ type: z.literal("ping") }),
]);
export type ClientFrame = z.infer<typeof ClientFrame>;

export const ServerFrame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("challenge"), protocol: z.int(), bridge: z.string(), nonce: z.string() }),
  z.object({ type: z.literal("ready"), you: Device, now: Time, snapshot: Snapshot.nullable() }),
  z.object({ type: z.literal("result"), id: z.int(), result: z.unknown() }),
  z.object({
    type: z.literal("error"),
    id: z.int().nullable().describe("Null when the connection itself is refused; it then closes."),
    error: ErrorObject,
  }),
  z.object({ type: z.literal("event"), event: z.string(), data: z.unknown() }),
  z.object({ type: z.literal("pong") }),
]);
export type ServerFrame = z.infer<typeof ServerFrame>;
