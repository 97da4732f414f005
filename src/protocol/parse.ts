import type { z } from "zod";
import { limits } from "./constants.js";
import { ShoninError } from "./errors.js";

/** No message quotes the input, which may hold a secret. */
export function parseJson(text: string): unknown {
  checkShape(text);
  try {
    return JSON.parse(text);
  } catch {
    throw new ShoninError("bad_request", "The message is not JSON.");
  }
}

export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "message"}: ${message}`);
  throw new ShoninError("bad_request", faults.join("; ").slice(0, 500));
}

/** Counted on the text, so that millions of brackets are refused before they become objects. */
function checkShape(text: string): void {
  let depth = 0;
  let values = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > limits.nesting) {
      throw new ShoninError("bad_request", `The message nests more than ${limits.nesting} levels deep.`);
    } else if ((character === "," || character === "[" || character === "{") && ++values > limits.values) {
      throw new ShoninError("too_large", `The message holds more than ${limits.values} values.`);
    }
  }
}
