// What is relayed besides asks: tool activity and replies. Nobody approves these, so they are masked freely.
import type { Call } from "../protocol/call.js";
import { onOneLine } from "./escape.js";
import { argumentsOf } from "./fields.js";
import { scriptOf } from "./kinds.js";
import { candidatesIn } from "./masking/choose.js";
import { Presenter } from "./presenter.js";
import { namedStringsIn, pathsOf } from "./tools.js";

const PREVIEW_LENGTH = 160;

/** One short line for tool activity, escaped and masked before it is cut. */
export function previewCall(
  call: Pick<Call, "tool" | "arguments">,
  key: Buffer,
): { line: string; secrets: string[] } {
  const given = argumentsOf(call, "(cannot be read)");
  const secrets = [...candidatesIn(namedStringsIn(call.arguments)).keys()];
  const gist =
    scriptOf(call) ??
    (pathsOf(call).join(", ") ||
      given.map(({ name, text }) => (given.length === 1 ? text : `${name}=${text}`)).join(", "));
  return { line: Presenter.ofExcerpts(secrets, key).line(gist, {}, PREVIEW_LENGTH), secrets };
}

/** Text that is never run (a reply, a reason), escaped, with `known` values and evident secrets masked. */
export function presentText(text: string, key: Buffer, known: Iterable<string> = []): string {
  return Presenter.of([...known, ...candidatesIn([{ text }]).keys()], key).text(text);
}

/** The same, on one line. */
export function presentLine(text: string, key: Buffer, known: string[]): string {
  const present = known.filter((value) => text.includes(value));
  return onOneLine(presentText(text, key, present));
}

/** Whether `presentText` could have made `presented` of `raw`. A secret's mark stands for any one word or part of one. */
export function isPresentationOf(presented: string, raw: string): boolean {
  const [first = "", ...rest] = presented.split(/\[secret:[0-9a-f]+\]/).map(unescaped);
  if (!raw.startsWith(first)) return false;
  let at = first.length;
  for (const [index, piece] of rest.entries()) {
    const found = index === rest.length - 1 ? raw.length - piece.length : raw.indexOf(piece, at + 1);
    if (found <= at || !raw.startsWith(piece, found) || /\s/.test(raw.slice(at, found))) return false;
    at = found + piece.length;
  }
  return at === raw.length;
}

export function unescaped(text: string): string {
  return text.replace(/\\u\{(10[0-9a-f]{4}|[0-9a-f]{1,5})\}/g, (_, hex) =>
    String.fromCodePoint(Number.parseInt(hex, 16)),
  );
}
