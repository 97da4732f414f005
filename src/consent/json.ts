// Arguments as JSON. Unlike JSON.stringify, this never writes two different values the same way.
import { limits } from "../protocol/constants.js";
import { ExactNumber } from "../protocol/exact-number.js";

/** Throws on what JSON cannot hold, and on nesting past the limit, which includes a cycle. */
export function toJson(value: unknown, order: "given" | "sorted" = "given", depth = 0): string {
  if (depth > limits.nesting) throw new RangeError("The arguments are nested too deeply.");
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value);
  if (typeof value === "boolean" || value === null || value instanceof ExactNumber) return String(value);
  if (typeof value !== "object") throw new TypeError(`An argument is of type ${typeof value}.`);
  if (Array.isArray(value)) return `[${value.map((item) => toJson(item, order, depth + 1)).join(", ")}]`;
  const entries = entriesOf(value);
  if (order === "sorted") entries.sort(([a], [b]) => (a < b ? -1 : 1));
  const members = entries.map(([key, item]) => `${JSON.stringify(key)}: ${toJson(item, order, depth + 1)}`);
  return `{${members.join(", ")}}`;
}

/** As JSON names it, but for `list`. */
export function typeOf(value: unknown): string {
  if (value instanceof ExactNumber) return "number";
  return value === null ? "null" : Array.isArray(value) ? "list" : typeof value;
}

/** An undefined member is an absent one, as on the wire. */
export function entriesOf(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, value]) => value !== undefined);
}

/** In UTF-8, as the limits are stated. */
export function bytesOf(texts: string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}
