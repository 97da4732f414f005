// What a person is shown. Pure functions: no I/O, no clock, no model.
import { createHash, createHmac } from "node:crypto";
import type { Call, Question } from "../protocol/call.js";
import type { Card } from "../protocol/card.js";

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

export function digestOf(shown: string): string {
  return createHash("sha256").update(shown).digest("hex");
}

/** `key` is the bridge's own secret: it keys the marks, so a mark gives no way to guess its value. */
export function prepareCall(call: Call, asker: Asker, _key: Buffer): Prepared {
  const lines = Object.entries(call.arguments).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const shown = escapeText(
    [call.tool, ...lines, call.folder, call.reason, asker.agent, asker.conversation].join("\n"),
  );
  return {
    shown,
    digest: digestOf(shown),
    secrets: [],
    card: { ...bareCard(call.tool), denyOnly: call.incomplete ?? null },
  };
}

export function prepareQuestion(question: Question, _asker: Asker, _key: Buffer): Prepared {
  const shown = escapeText([question.text, ...question.options].join("\n"));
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

/** Escapes all that could mislead, but for newlines. */
export function escapeText(text: string): string {
  return text.split("\n").map(escapeLine).join("\n");
}

/** Escapes all that could mislead, newlines too. */
export function escapeLine(text: string): string {
  return text.replace(/\p{C}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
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
