import { z } from "zod";

export const FileChange = z.object({
  path: z.string(),
  before: z.string().nullable().describe("The file as it is at the source; null if it does not exist."),
  after: z.string().nullable().describe("What the call would leave; null if it deletes the file."),
});
export type FileChange = z.infer<typeof FileChange>;

export const DenyOnlyCause = z
  .enum(["too_large", "unreadable", "redacted"])
  .describe("Why a call is not shown in full. `redacted`: the source hid part of it from the bridge.");
export type DenyOnlyCause = z.infer<typeof DenyOnlyCause>;

/** Checked but not rebuilt: `z.record` would drop an argument named `__proto__`, and so hide it. */
export const Arguments = z
  .unknown()
  .refine(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    "expected an object",
  )
  .meta({ type: "object" }) as z.ZodType<Record<string, unknown>, Record<string, unknown>>;

/** A call as its source reports it: raw, unmasked and unescaped. It is never stored or sent to a device. */
export const Call = z.object({
  tool: z.string().min(1),
  arguments: Arguments,
  folder: z.string().nullish().describe("Where the call runs."),
  reason: z.string().nullish().describe("Why the source asks, with any scanner finding."),
  smartDenied: z.boolean().optional().describe("The source's own reviewer judged the call dangerous."),
  scannerFinding: z.boolean().optional(),
  touchesShonin: z.boolean().optional().describe("The call names Shōnin's own state or command line."),
  files: z.array(FileChange).optional().describe("For a write, a patch or an edit."),
  incomplete: DenyOnlyCause.nullish().describe("Set when the source could not report the whole call."),
});
export type Call = z.infer<typeof Call>;

/** A question as its source reports it, raw like a `Call`. */
export const Question = z.object({
  text: z.string(),
  options: z.array(z.string()).max(100),
  freeText: z.boolean().describe("Whether an answer that is none of the options is accepted."),
});
export type Question = z.infer<typeof Question>;
