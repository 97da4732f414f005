import { z } from "zod";
import { ShoninError } from "./errors.js";

/** Each is compiled on first use, which keeps the cost out of the bridge's start. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  const parsed = (compiled.get(schema) as Schema).safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "message"}: ${message}`);
  throw new ShoninError("bad_request", faults.join("; ").slice(0, 500));
}
