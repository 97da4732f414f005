import type { IncomingMessage } from "node:http";
import type { Visitor } from "../bridge/core.js";
import { ShoninError } from "../protocol/errors.js";
import type { Addresses } from "./listen.js";

export const securityHeaders: Record<string, string> = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
};

/** Refuses a request that another site's page made. It runs for every request and every upgrade. */
export function checkRequest({ headers }: IncomingMessage, _addresses: Addresses): void {
  if (headers.origin && headers.origin.replace(/^https?:\/\//, "") !== headers.host) {
    throw new ShoninError("forbidden", "Pages of other sites may not use this bridge.");
  }
}

export function visitorOf({ socket, headers }: IncomingMessage): Visitor {
  return { address: socket.remoteAddress ?? "", origin: headers.origin ?? null };
}
