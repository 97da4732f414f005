import { z } from "zod";
import { Time } from "./ask.js";
import { ById, Empty, type MethodTable } from "./method.js";

const WebAuthnJson = z.record(z.string(), z.unknown());
const Proof = WebAuthnJson.describe("An assertion over the challenge that passkeys.challenge gave for this.");

export const Passkey = z.object({
  id: z.string(),
  name: z.string().describe("The name of the device that added it."),
  origin: z.string().describe("The one address at which it works."),
  createdAt: Time,
});
export type Passkey = z.infer<typeof Passkey>;

export const Purpose = z.discriminatedUnion("for", [
  z.object({
    for: z.literal("decision"),
    message: z.string().describe("The DecisionMessage, as it is signed."),
  }),
  z.object({ for: z.literal("rules"), message: z.string().describe("The RuleMessage, as it is signed.") }),
  z.object({ for: z.literal("adding") }),
  z.object({ for: z.literal("removing"), id: z.string() }),
]);
export type Purpose = z.infer<typeof Purpose>;

export const passkeyMethods = {
  "passkeys.list": {
    summary:
      "The passkeys, oldest first. While there is one, `always`, smart-denied asks and wider rules need one.",
    roles: ["device", "host"],
    params: Empty,
    result: z.array(Passkey),
  },
  "passkeys.challenge": {
    summary: "WebAuthn's request options for one purpose, or null if that needs no passkey.",
    roles: ["device"],
    params: Purpose,
    result: z.object({ options: WebAuthnJson.nullable() }),
  },
  "passkeys.begin": {
    summary: "WebAuthn's creation options. Every passkey but the first needs proof of an earlier one.",
    roles: ["device"],
    params: z.object({ proof: Proof.optional() }),
    result: z.object({ options: WebAuthnJson }),
  },
  "passkeys.add": {
    summary: "Keeps the passkey that was made from the options of passkeys.begin.",
    roles: ["device"],
    params: z.object({ response: WebAuthnJson }),
    result: Passkey,
  },
  "passkeys.remove": {
    summary: "Removes a passkey, on proof of any of them.",
    roles: ["device"],
    params: ById.extend({ proof: Proof.optional() }),
    result: Empty,
  },
  "passkeys.reset": {
    summary: "Removes every passkey, for a person who has lost theirs.",
    roles: ["host"],
    params: Empty,
    result: z.object({ removed: z.int() }),
  },
} as const satisfies MethodTable;

export const passkeyEvents = {
  /** A passkey was added or removed. */
  passkeys: z.array(Passkey),
};
