import { z } from "zod";

/**
 * `host` is whoever can read the bridge's own folder: it makes pairing codes, and cannot decide.
 * A `chat` answers through the bridge's own connection to a chat service, and can call no method.
 */
export const Role = z.enum(["device", "source", "supervisor", "host", "chat"]);
export type Role = z.infer<typeof Role>;

/** One operation, served as `POST /v1/NAME` and as a `call` on the socket. */
export interface Method {
  summary: string;
  roles: readonly Role[] | "anyone";
  params: z.ZodType;
  result: z.ZodType;
}

export type MethodTable = Record<string, Method>;

export const Empty = z.object({});
export const ById = z.object({ id: z.string().min(1) });
