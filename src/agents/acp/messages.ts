// ACP's messages: JSON-RPC, one on each line. Only what the relay acts on is read, and unknown fields are ignored.
import { isUtf8 } from "node:buffer";
import { ShoninError } from "../../protocol/errors.js";
import { ExactNumber, writeJson } from "../../protocol/exact-number.js";
import { isObject, parseJson } from "../../protocol/parse.js";
import type { Input } from "../profile.js";

export const REQUEST_PERMISSION = "session/request_permission";
export const CANCEL_REQUEST = "$/cancel_request";
export const CANCEL_TURN = "session/cancel";

const LONGEST_ID = 1000;

/** A permission request. */
export interface Request {
  session: string;
  toolCall: Input & { toolCallId: string };
  options: { optionId: string; kind: unknown }[];
}

/** It throws a ShoninError that says what is wrong with the line. */
export function messageOn(line: Buffer): Input {
  if (!isUtf8(line)) throw new ShoninError("bad_request", "The message is not UTF-8.");
  const message = parseJson(line.toString());
  if (isObject(message)) return message;
  throw new ShoninError("bad_request", "The message is not a JSON object.");
}

export function lineOf(message: Input): Buffer {
  return Buffer.from(`${writeJson({ jsonrpc: "2.0", ...message })}\n`);
}

/** Equal for a request and its reply. The number 1 and the string "1" differ. */
export function keyOf(id: unknown): string | undefined {
  const isId = typeof id === "string" || typeof id === "number" || id instanceof ExactNumber;
  return isId ? writeJson(id) : undefined;
}

/** The member at this path of nested objects, if there is one. */
export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((outer, name) => (isObject(outer) ? outer[name] : undefined), value);
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

export function objectsIn(list: unknown): Input[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

export function sessionIn(params: unknown): string | undefined {
  const session = textAt(params, "sessionId");
  return session && session.length <= LONGEST_ID ? session : undefined;
}

/** It throws a ShoninError for a request that a device could not answer with a plain allow or deny. */
export function requestIn(params: unknown): Request {
  const [session, toolCall, listed] = [sessionIn(params), at(params, "toolCall"), at(params, "options")];
  const options = objectsIn(listed).filter((option) => typeof option.optionId === "string");
  const refuse = (why: string): never => {
    throw new ShoninError("bad_request", why);
  };
  if (!session) return refuse("It names no session.");
  if (typeof at(toolCall, "toolCallId") !== "string") refuse("It has no toolCall with an id.");
  if (!Array.isArray(listed) || new Set(options.map(({ optionId }) => optionId)).size !== listed.length)
    refuse("Its options do not each have an id of their own.");
  if (options.filter(({ kind }) => kind === "allow_once").length !== 1)
    refuse("It does not have exactly one option that allows the call once.");
  if (Array.isArray(at(toolCall, "rawInput", "questions")))
    refuse("It is a question, which an allow would leave unanswered.");
  return { session, toolCall, options } as Request;
}

export type Answer = "allow" | "deny" | "cancel";

/** Only an option that holds for this one time is ever picked. A denial that has none cancels. */
export function resultFor({ options }: Request, answer: Answer): Input {
  const wanted = { allow: "allow_once", deny: "reject_once", cancel: null }[answer];
  const option = wanted && options.find(({ kind }) => kind === wanted);
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

/** What the editor's reply comes to. An error counts as a cancellation. */
export function answerIn({ options }: Request, reply: Input): Answer {
  const outcome = at(reply, "result", "outcome");
  const picked = at(outcome, "outcome") === "selected" ? at(outcome, "optionId") : undefined;
  const kind = options.find(({ optionId }) => optionId === picked)?.kind;
  if (kind === "allow_once" || kind === "allow_always") return "allow";
  return kind === "reject_once" || kind === "reject_always" ? "deny" : "cancel";
}
