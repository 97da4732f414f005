import type { z } from "zod";
import { ShoninError } from "./errors.js";

export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "message"}: ${message}`);
  throw new ShoninError("bad_request", faults.join("; ").slice(0, 500));
}
