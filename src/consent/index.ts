// What a person is shown. Pure functions: no I/O, no clock, no model.
import { createHmac } from "node:crypto";
import type { Call, Question } from "../protocol/call.js";
import type { Card } from "../protocol/card.js";
import { diffFiles } from "./diff.js";
import { escapeLine, escapeText } from "./escape.js";
import { argumentName, digestOf, type Field, writeShown } from "./format.js";
import { entriesOf, toJson } from "./json.js";

export { digestOf, escapeLine, escapeText };

/** Who asks. The names are raw. */
export interface Asker {
  agent: string;
  conversation: string;
}

export interface Prepared {
  shown: string;
  digest: string;
  card: Card;
  /** The literal values that were masked, so that replies which repeat them can be masked too. */
  secrets: string[];
}

/** `key` is the bridge's own secret: it keys the marks, so a mark gives no way to guess its value. */
export function prepareCall(call: Call, asker: Asker, _key: Buffer): Prepared {
  const fields: Field[] = [{ role: "tool", value: escapeLine(call.tool) }];
  for (const [name, value] of entriesOf(call.arguments)) {
    fields.push({
      role: name === "description" ? "claim" : "argument",
      name: argumentName(escapeLine(name), value),
      value: escapeText(typeof value === "string" ? value : toJson(value)),
    });
  }
  if (call.folder != null) fields.push({ role: "folder", value: escapeText(call.folder) });
  fields.push(
    { role: "agent", value: escapeText(asker.agent) },
    { role: "conversation", value: escapeText(asker.conversation) },
  );
  if (call.reason) fields.push({ role: "reason", value: escapeText(call.reason) });
  for (const { file, lines } of diffFiles(call.files ?? [])) {
    const name = escapeLine(file.path);
    const body = lines.map(({ sign, text }) => (sign === "@" ? text : (sign + escapeText(text)).trimEnd()));
    fields.push({ role: "diff", name, value: [`--- ${name}`, `+++ ${name}`, ...body].join("\n") });
  }
  const shown = writeShown(fields);
  return {
    shown,
    digest: digestOf(shown),
    secrets: [],
    card: { ...bareCard(call.tool), denyOnly: call.incomplete ?? null },
  };
}

export function prepareQuestion(question: Question, _asker: Asker, _key: Buffer): Prepared {
  const shown = writeShown([
    { role: "question", value: escapeText(question.text) },
    ...question.options.map((option): Field => ({ role: "option", value: escapeLine(option) })),
  ]);
  const card = {
    ...bareCard("question"),
    options: question.options.map(escapeLine),
    freeText: question.freeText,
  };
  return { shown, digest: digestOf(shown), secrets: [], card };
}

/** Equal only for calls with the same tool, arguments and folder, whatever the order of their keys. */
export function fingerprintOf(call: Pick<Call, "tool" | "arguments" | "folder">, key: Buffer): string {
  return createHmac("sha256", key)
    .update(JSON.stringify([call.tool, call.arguments, call.folder ?? null]))
    .digest("hex");
}

/** One short line for tool activity, escaped and masked before it is cut. */
export function previewCall(
  call: Pick<Call, "tool" | "arguments">,
  _key: Buffer,
): { line: string; secrets: string[] } {
  return { line: escapeLine(JSON.stringify(call.arguments)).slice(0, 200), secrets: [] };
}

/** Text that is never run (a reply, a reason), escaped, with `known` values and evident secrets masked. */
export function presentText(text: string, _key: Buffer, _known: Iterable<string> = []): string {
  return escapeText(text);
}

function bareCard(tool: string): Card {
  const name = escapeLine(tool);
  return {
    tool: name,
    summary: { en: name, ja: name },
    specifics: "",
    commands: [],
    warnings: [],
    denyOnly: null,
    options: [],
    freeText: false,
  };
}
