import { z } from "zod";
import { Time } from "./ask.js";
import { Device, Name } from "./devices.js";
import { Empty, type MethodTable } from "./method.js";

export const inviteMethods = {
  "invites.offer": {
    summary: "Makes a link with which one other host can become a source. Earlier links stay good.",
    roles: ["device", "host"],
    params: z.object({
      name: Name,
      mayLink: z.boolean().default(false).describe("Whether that host may link a Hermes gateway."),
    }),
    result: z.object({
      url: z.string().describe("The bridge's address, then `/#join=` and the code."),
      expiresAt: Time,
      reachable: z.boolean().describe("Whether another machine could use `url`."),
    }),
  },
  "invites.redeem": {
    summary:
      "Spends an invitation on a token that the caller made. Repeating it with the same token is safe.",
    roles: "anyone",
    params: z.object({
      code: z.string().max(200),
      tokenHash: z
        .string()
        .regex(/^[0-9a-f]{64}$/)
        .describe("The token's SHA-256, in hex."),
    }),
    result: z.object({ bridge: z.string(), credential: Device }),
  },
  "invites.leave": {
    summary: "Revokes the caller's own issued credential.",
    roles: ["source"],
    params: Empty,
    result: Empty,
  },
} as const satisfies MethodTable;
