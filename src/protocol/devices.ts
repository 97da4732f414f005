import { z } from "zod";
import { Time } from "./ask.js";
import { Grant } from "./grants.js";
import { ById, Empty, type MethodTable, Role } from "./method.js";

export const Name = z.string().trim().min(1).max(80);

export const Device = z.object({
  id: z.string(),
  role: Role,
  name: z.string(),
  createdAt: Time,
  pairedBy: z.string().nullable().describe("The device that made its code; null for the bridge's host."),
  online: z.boolean(),
  mayLink: z.boolean().optional().describe("For a source: whether it may link a Hermes gateway."),
});
export type Device = z.infer<typeof Device>;

export const PairingOffer = z.object({
  code: z.string(),
  url: z.string(),
  expiresAt: Time,
  reachable: z.boolean().describe("Whether a phone could open `url`."),
});
export type PairingOffer = z.infer<typeof PairingOffer>;

export const deviceMethods = {
  "auth.challenge": {
    summary: "A nonce for signing one HTTP request. It lasts a minute.",
    roles: "anyone",
    params: Empty,
    result: z.object({ bridge: z.string(), nonce: z.string(), protocol: z.int() }),
  },
  "pairing.offer": {
    summary: "Makes a one-time code, which replaces any earlier one.",
    roles: ["device", "host"],
    params: Empty,
    result: PairingOffer,
  },
  "pairing.status": {
    summary: "When the code that can still be used expires. It is null if there is no such code.",
    roles: ["device", "host"],
    params: Empty,
    result: z.object({ expiresAt: Time.nullable() }),
  },
  "pairing.redeem": {
    summary: "Spends a code to pair a key. Repeating it with the same key gives the same device.",
    roles: "anyone",
    params: z.object({
      code: z.string().max(200),
      name: Name,
      publicKey: z.string().max(400).describe("P-256, as SPKI in base64url."),
      signature: z.string().max(200).describe("Over `shonin.pair.v1`, a newline and the normalised code."),
    }),
    result: z.object({ bridge: z.string(), device: Device }),
  },
  "devices.list": {
    summary: "Paired devices and chats, oldest first.",
    roles: ["device", "host"],
    params: Empty,
    result: z.array(Device),
  },
  "devices.rename": {
    summary: "Renames a device.",
    roles: ["device"],
    params: ById.extend({ name: Name }),
    result: Device,
  },
  "devices.revoke": {
    summary: "Revokes a device or an issued credential at once, and ends its connections, asks and grants.",
    roles: ["device", "host"],
    params: ById,
    result: z.object({
      remains: z
        .object({
          credentials: z.array(Device).describe("The devices that it paired and the tokens that it issued."),
          grants: z.array(Grant).describe("The grants that it gave and that a source holds."),
          unreachable: z.array(z.string()).describe("Sources that may hold more but could not be asked."),
        })
        .optional()
        .describe("What the device made and is still in force, if there is any. Revoke each by its id."),
    }),
  },
  "credentials.issue": {
    summary: "Makes a token for a source or a supervisor. It is shown this once.",
    roles: ["device", "host"],
    params: z.object({
      role: z.enum(["source", "supervisor"]),
      name: Name,
      mayLink: z.boolean().default(true).describe("Whether a source may link a Hermes gateway."),
    }),
    result: z.object({ credential: Device, token: z.string() }),
  },
  "credentials.list": {
    summary: "Issued credentials in force, oldest first.",
    roles: ["device", "host"],
    params: Empty,
    result: z.array(Device),
  },
} as const satisfies MethodTable;

export const deviceEvents = {
  device: z.object({ change: z.enum(["paired", "renamed", "revoked"]), device: Device }),
  /** A device has opened its first connection, or closed its last. */
  online: Device.pick({ id: true, online: true }),
  /** A newer code has replaced the one before. */
  offer: z.object({ expiresAt: Time }),
};
