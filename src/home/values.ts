// The values of a settings file, once it is parsed.
import { createHash } from "node:crypto";
import { isObject } from "../protocol/parse.js";

export type KeyPath = (string | number)[];

export function valueAt(data: unknown, at: KeyPath): unknown {
  return at.reduce((parent, key) => (parent as Record<string, unknown> | null | undefined)?.[key], data);
}

/** SHA-256 of bytes, or of a value as JSON with its keys in order. */
export function digest(value: unknown): string {
  const sorted = (_: string, part: unknown) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  const content = Buffer.isBuffer(value) ? value : (JSON.stringify(value, sorted) ?? "");
  return createHash("sha256").update(content).digest("hex");
}
