// The fields of a call's `shown`, in the order in which they are read.
import type { Call, DenyOnlyCause } from "../protocol/call.js";
import { limits } from "../protocol/constants.js";
import { cutMark } from "../protocol/shown-format.js";
import type { FileDiff } from "./diff.js";
import { argumentName, type Field } from "./format.js";
import { entriesOf, toJson } from "./json.js";
import type { Setting } from "./look-alikes.js";
import type { Presenter } from "./presenter.js";
import { isClaim, isWriting } from "./tools.js";

/** Who asks. The names are raw. */
export interface Asker {
  agent: string;
  conversation: string;
}

/** How raw text becomes a field's value: whole, or by its head and tail. */
export type Show = (text: string, setting?: Setting) => string;

/** What is kept of a call that cannot be shown whole. */
export const EXCERPT = { length: 2000, fields: 20 };

const WHY_NOT_WHOLE: Record<DenyOnlyCause, string> = {
  too_large: `it is larger than ${limits.callBytes / 2 ** 20} MiB`,
  unreadable: "it could not be read",
  redacted: "its source hid part of it",
};

const SANDBOX_NOTICES = {
  inside: "This call runs inside the agent's sandbox.",
  outside: "This call runs outside the agent's sandbox.",
  unknown: "This call may run outside the agent's sandbox. The agent did not say.",
};

export function denyOnlyNotice(cause: DenyOnlyCause): Field {
  return {
    role: "notice",
    value: `This is not shown in full, because ${WHY_NOT_WHOLE[cause]}. It can only be denied.`,
  };
}

export function excerptsBy(presenter: Presenter): Show {
  return (text, setting = {}) => presenter.headAndTail(text, setting, EXCERPT.length);
}

/** An argument, with its value as text. */
export interface Argument {
  name: string;
  value: unknown;
  text: string;
}

/** Throws if a value is not JSON, unless `fallback` is given to stand for it. */
export function argumentsOf(call: Pick<Call, "arguments">, fallback?: string): Argument[] {
  return entriesOf(call.arguments).map(([name, value]) => {
    try {
      return { name, value, text: typeof value === "string" ? value : toJson(value) };
    } catch (error) {
      if (fallback === undefined) throw error;
      return { name, value, text: fallback };
    }
  });
}

/** The arguments in the order given, then the model's claims. */
export function argumentFields(tool: string, given: Argument[], show: Show, exact: Setting): Field[] {
  const fields = given.map(({ name, value, text }): Field => {
    const role = isClaim(tool, name, value) ? "claim" : "argument";
    const setting = isWriting(tool, name, value) ? {} : exact;
    return { role, name: argumentName(show(name, exact), value), value: show(text, setting) };
  });
  return [
    ...fields.filter(({ role }) => role === "argument"),
    ...fields.filter(({ role }) => role === "claim"),
  ];
}

export function omittedFields(count: number): Field[] {
  return count > 0 ? [{ role: "notice", value: cutMark(count, "more") }] : [];
}

export function askerFields({ agent, conversation }: Asker, show: Show): Field[] {
  return [
    { role: "agent", value: show(agent) },
    { role: "conversation", value: show(conversation) },
  ];
}

/** Where the call runs, who asks, and why. */
export function contextFields(call: Call, asker: Asker, show: Show): Field[] {
  const fields: Field[] = [];
  if (typeof call.folder === "string")
    fields.push({ role: "folder", value: show(call.folder, { exact: true }) });
  fields.push(...askerFields(asker, show));
  if (call.reason) fields.push({ role: "reason", value: show(call.reason) });
  const notices = [
    call.smartDenied && "Hermes's reviewer judged this call dangerous.",
    call.scannerFinding && "A security scanner reported a finding in this call.",
    call.touchesShonin && "This call touches Shonin's own state or command line.",
    call.inexact && "The agent did not send the exact arguments. This is only its own account of the call.",
    call.sandbox && SANDBOX_NOTICES[call.sandbox],
  ];
  for (const value of notices) if (value) fields.push({ role: "notice", value });
  return fields;
}

export function diffField({ file, lines }: FileDiff, presenter: Presenter): Field {
  const name = presenter.line(file.path, { exact: true });
  const header = `--- ${file.before === null ? "/dev/null" : name}\n+++ ${file.after === null ? "/dev/null" : name}`;
  // The file's own lines are presented in one piece, and each then gets its sign back.
  const texts = presenter
    .text(lines.map(({ sign, text }) => (sign === "@" ? "\n" : `${text}\n`)).join(""))
    .split("\n");
  const body = lines.map(({ sign, text }, index) => {
    if (sign === "@") return `\n${text}`;
    return sign === " " && text === "" ? "\n" : `\n${sign}${texts[index]}`;
  });
  return { role: "diff", name, value: header + body.join("") };
}
