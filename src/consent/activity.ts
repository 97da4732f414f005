// What is relayed besides asks: tool activity and replies. Nobody approves these, so they are masked freely.
import type { Call } from "../protocol/call.js";
import { argumentsOf } from "./fields.js";
import { candidatesIn } from "./masking/choose.js";
import { Presenter } from "./presenter.js";
import { commandOf, namedStringsIn, pathsOf } from "./tools.js";

const PREVIEW_LENGTH = 160;

/** One short line for tool activity, escaped and masked before it is cut. */
export function previewCall(
  call: Pick<Call, "tool" | "arguments">,
  key: Buffer,
): { line: string; secrets: string[] } {
  const given = argumentsOf(call, "(cannot be read)");
  const secrets = [...candidatesIn(namedStringsIn(call.arguments)).keys()];
  const gist =
    commandOf(call) ??
    (pathsOf(call).join(", ") ||
      given.map(({ name, text }) => (given.length === 1 ? text : `${name}=${text}`)).join(", "));
  return { line: new Presenter(secrets, key).line(gist, {}, PREVIEW_LENGTH), secrets };
}

/** Text that is never run (a reply, a reason), escaped, with `known` values and evident secrets masked. */
export function presentText(text: string, key: Buffer, known: Iterable<string> = []): string {
  return new Presenter([...known, ...candidatesIn([{ text }]).keys()], key).text(text);
}
