import { z } from "zod";
import { isObject } from "./parse.js";

export const FileChange = z.object({
  path: z.string(),
  before: z
    .string()
    .nullable()
    .describe(
      "The file as it is at the source; null if it does not exist. " +
        "For one that was not read: `(not read: N bytes, …)` or `(not read: WHY)`, and a newline.",
    ),
  after: z.string().nullable().describe("What the call would leave; null if it deletes the file."),
  binaryHash: z.string().optional().describe("Set if the file is not UTF-8: a hash of its bytes."),
});
export type FileChange = z.infer<typeof FileChange>;

export const DenyOnlyCause = z
  .enum(["too_large", "unreadable", "redacted"])
  .describe("Why a call is not shown in full. `redacted`: the source hid part of it from the bridge.");
export type DenyOnlyCause = z.infer<typeof DenyOnlyCause>;

/** Checked but not rebuilt: `z.record` would drop an argument named `__proto__`, and so hide it. */
export const Arguments = z
  .unknown()
  .refine(isObject, "expected an object")
  .meta({ type: "object" }) as z.ZodType<Record<string, unknown>, Record<string, unknown>>;

export const CallKind = z.enum(["shell", "edit", "read", "fetch", "other"]);
export type CallKind = z.infer<typeof CallKind>;

const Path = z.string().max(10_000);

export const Links = z
  .record(Path, z.array(Path).max(1000))
  .describe("For each absolute path in the call, where it really leads. A pattern has one for each match.");

/** What only the source's own machine can say. A rule allows no path that is not in `links`. */
export const Place = z.object({
  home: Path,
  folder: Path.describe("The session's folder, with its links resolved."),
  repo: Path.nullable().describe("That folder's git root. It is never the home folder or one above it."),
  runsIn: Path.optional().describe("Where the call runs, if that is not the call's `folder`."),
  links: Links,
});
export type Place = z.infer<typeof Place>;

/** A call as its source reports it: raw, unmasked and unescaped. It is never stored or sent to a device. */
export const Call = z.object({
  tool: z.string().min(1),
  arguments: Arguments,
  kind: CallKind.catch("other")
    .optional()
    .describe("What the tool does. Without it, the tool's name decides."),
  target: z.string().optional().describe("The argument that holds its command, path or URL."),
  sandbox: z
    .enum(["inside", "outside", "unknown"])
    .catch("unknown")
    .optional()
    .describe("For an agent that has a sandbox: where this call would run."),
  folder: z.string().nullish().describe("Where the call runs."),
  place: Place.optional().catch(undefined),
  reason: z.string().nullish().describe("Why the source asks, with any scanner finding."),
  smartDenied: z.boolean().optional().describe("The source's own reviewer judged the call dangerous."),
  scannerFinding: z.boolean().optional(),
  touchesShonin: z.boolean().optional().describe("The call names Shōnin's own state or command line."),
  inexact: z
    .boolean()
    .optional()
    .describe("`arguments` are only the agent's account of the call, so nobody but a person may allow it."),
  files: z.array(FileChange).optional().describe("For a write, a patch or an edit."),
  incomplete: DenyOnlyCause.catch("unreadable")
    .nullish()
    .describe("Set when the source could not report the whole call."),
});
export type Call = z.infer<typeof Call>;

/** A question as its source reports it, raw like a `Call`. */
export const Question = z.object({
  text: z.string(),
  options: z.array(z.string()).max(100),
  freeText: z.boolean().describe("Whether an answer that is none of the options is accepted."),
  multiple: z
    .boolean()
    .optional()
    .describe("Several options can be picked. The answer's text is then their numbers, such as `1, 3`."),
  approves: z
    .boolean()
    .optional()
    .describe("An answer approves something, such as a plan. A chat app can then only deny it."),
  notice: z
    .enum(["own_prompt", "allow_ignored"])
    .optional()
    .describe(
      "It takes no answer, and only says that the source's own prompt waits. `allow_ignored`: that prompt has outlasted an allow.",
    ),
});
export type Question = z.infer<typeof Question>;
