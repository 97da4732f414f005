import { z } from "zod";
import { Empty, type MethodTable } from "./method.js";

export const PublicUrl = z
  .url({ protocol: /^https?$/, error: "Give a URL that begins with https://", abort: true })
  .refine(
    (url) => new URL(url).href === `${new URL(url).origin}/`,
    "Give only a scheme, a host and a port: the bridge cannot be served under a path",
  );

const Address = z.object({
  url: z.string().describe("The origin that pairing links and passkeys use."),
  given: z.boolean().describe("Whether that is a public URL, and not one of the bridge's own listeners."),
  reachable: z.boolean().describe("Whether a phone could open `url`."),
});

export const addressMethods = {
  "address.get": {
    summary: "The address at which devices find the bridge.",
    roles: ["host"],
    params: Empty,
    result: Address,
  },
  "address.set": {
    summary: "Changes the public URL at once, or ends it. The next bridge takes it from settings.json again.",
    roles: ["host"],
    params: z.object({ url: PublicUrl.nullable() }),
    result: Address,
  },
} as const satisfies MethodTable;
