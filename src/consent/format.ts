// Writes `shown` from fields whose text is already escaped and masked. src/client/shown.ts reads it back.
import { hash } from "node:crypto";
import type { ShownField } from "../protocol/shown-format.js";
import { EMPTY_MARK, escapeOf, GUTTER, LABELS, PREFIXES } from "../protocol/shown-format.js";
import { showLineEnds } from "./escape.js";
import { typeOf } from "./json.js";

export type Field =
  { role: keyof typeof LABELS; value: string } | (ShownField & { role: keyof typeof PREFIXES });

export function digestOf(shown: string): string {
  return hash("sha256", shown);
}

export function writeShown(fields: Field[]): string {
  return fields.map(writeField).join("\n");
}

/** `name` is escaped. This keeps it from ending its heading early, or from posing as a type. */
export function argumentName(name: string, value: unknown): string {
  const safe = showLineEnds(name.replace(/[\n :(|]/g, escapeOf));
  if (typeof value === "string") return safe || EMPTY_MARK;
  return `${safe || EMPTY_MARK} (${typeOf(value)})`;
}

function writeField(field: Field): string {
  const heading = "name" in field ? PREFIXES[field.role] + field.name : LABELS[field.role];
  const value = showEdges(field.value);
  if (!value.includes("\n") && field.role !== "diff") return `${heading}: ${value.replace(/^ /, escapeOf)}`;
  const lines = value.split("\n").map((line) => (line ? `${GUTTER} ${line}` : GUTTER));
  return `${heading}:\n${lines.join("\n")}`;
}

/** Nothing at all, and a newline at the very end, would leave no trace on a page. */
function showEdges(value: string): string {
  if (value === "") return EMPTY_MARK;
  return value.endsWith("\n") ? showLineEnds(value.slice(0, -1) + escapeOf("\n")) : value;
}
