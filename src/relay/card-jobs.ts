// The work that grows with a call's size, and how it travels to another thread and back.
import { unresolvedIn } from "../consent/facts/facts.js";
import type { PathQuery } from "../consent/facts/model.js";
import type { Form } from "../consent/programs/entry.js";
import { PROGRAMS } from "../consent/programs/index.js";
import type { Call } from "../protocol/call.js";
import { ExactNumber } from "../protocol/exact-number.js";
import { isObject } from "../protocol/parse.js";
import type { AskRequest } from "../queue/request.js";
import { type Asker, type Drafted, draftOf } from "./draft.js";

export type Job = { request: AskRequest; who: Asker; key: Uint8Array } | { call: Call };
export type Result<Of extends Job = Job> = Of extends { call: Call } ? PathQuery[] : Drafted;

export function doJob(job: Job): Result {
  return "call" in job ? unresolvedIn(job.call) : draftOf(job.request, job.who, Buffer.from(job.key));
}

/** About the length of a value as JSON. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length + 3;
  let size = 4;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else if (isObject(value)) for (const name in value) size += name.length + sizeOf(value[name]);
  else if (value instanceof ExactNumber) size += String(value).length;
  return size;
}

/** A copy would lose an exact number's digits, so it travels as a boxed string, which no message can hold. */
export function packJob(job: Job): Job {
  return mapLeaves(job, (leaf) => (leaf instanceof ExactNumber ? Object(String(leaf)) : leaf)) as Job;
}

export function unpackJob(job: Job): Job {
  return mapLeaves(job, (leaf) => (leaf instanceof String ? new ExactNumber(String(leaf)) : leaf)) as Job;
}

/** Rules compare a step's form by identity, and it may hold functions. So it travels as its place in the table. */
export function packResult(result: Result): unknown {
  if (Array.isArray(result)) return { result, places: [] };
  const forms = allForms();
  const steps = result.reading?.facts.steps ?? [];
  const places = steps.map(({ form }) => forms.indexOf(form as Form));
  for (const step of steps) step.form = undefined;
  return { result, places };
}

export function unpackResult(packed: unknown): Result {
  const { result, places } = packed as { result: Result; places: number[] };
  if (Array.isArray(result)) return result;
  const forms = allForms();
  for (const [index, step] of result.reading?.facts.steps.entries() ?? [])
    step.form = forms[places[index] as number];
  return result;
}

function allForms(): Form[] {
  return PROGRAMS.flatMap(({ forms }) => forms);
}

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isObject(value)) return change(value);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapLeaves(item, change)]));
}
