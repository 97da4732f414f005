import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { ShoninError } from "../protocol/errors.js";
import type { Visitor } from "./feature.js";
import { isAddress, isListed, isLoopback } from "./hosts.js";
import type { Addresses } from "./listen.js";

export const securityHeaders: Record<string, string> = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
};

const HOST = /^(\[[0-9a-f:.]+\]|[a-z0-9_.-]+?)\.?(?::\d{1,5})?$/;

/** Requests that the person's own proxy passed on, whose word on the client's address counts. */
const fromProxy = new WeakSet<IncomingMessage>();

/** Refuses a request that another site's page made. It runs for every request and every upgrade. */
export function checkRequest(request: IncomingMessage, { names, publicUrl, proxied }: Addresses): void {
  const { origin } = request.headers;
  const host = request.headers.host?.toLowerCase() ?? "";
  const name = HOST.exec(host)?.[1];
  if (!name) throw new ShoninError("bad_request", "The Host header is missing or malformed.");
  // Another site can point its name at this machine, but it cannot be an address or `localhost`.
  if (!isAddress(name) && !isLoopback(name) && !isListed(name, names)) {
    throw new ShoninError(
      "forbidden",
      `This bridge does not answer to ${name}. If that name is yours, run \`shonin reach url https://${name}\`, ` +
        "or add it to allowedHosts in settings.json and restart the bridge.",
    );
  }
  if (origin !== undefined && !isOurPage(origin, host, publicUrl)) {
    throw new ShoninError(
      "forbidden",
      "Pages of other sites may not use this bridge. Behind a proxy, give its address with `shonin reach url URL`.",
    );
  }
  if (proxied && isLoopback(request.socket.remoteAddress ?? "")) fromProxy.add(request);
}

/** For a request that has passed `checkRequest`. */
export function visitorOf(request: IncomingMessage): Visitor {
  const { socket, headers } = request;
  // The proxy adds the last entry. Any before it are the client's own claim.
  const forwarded = fromProxy.has(request)
    ? String(headers["x-forwarded-for"]).split(",").at(-1)?.trim()
    : "";
  const address = forwarded && isIP(forwarded) ? forwarded : (socket.remoteAddress ?? "");
  return { address, origin: headers.origin ?? null };
}

/** A proxy may rewrite Host, so the public origin passes whatever that says. Its plain twin never does. */
function isOurPage(origin: string, host: string, publicUrl: string): boolean {
  if (origin === publicUrl) return true;
  if (origin === publicUrl.replace("https:", "http:")) return false;
  return origin === `http://${host}` || origin === `https://${host}`;
}
