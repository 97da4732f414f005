// SHONIN_HOME/changes.json: what we changed outside SHONIN_HOME, by path, so that it can be taken back.
import { join } from "node:path";
import { z } from "zod";
import { readJsonIfPresent, writeAtomically } from "../home/files.js";
import { ShoninError } from "../protocol/errors.js";
import { FormatName, Undo } from "./settings-file.js";

const VERSION = 1;

const common = {
  /** Who asked for it: `hermes:HERMES_HOME` or `agent:NAME`. */
  owner: z.string(),
  /** The outermost folder that had to be made to hold the path. */
  madeFolder: z.string().optional(),
};
const EditedFile = z.object({
  ...common,
  kind: z.literal("file"),
  format: FormatName,
  steps: z.array(Undo),
  /** Digests of the file without our changes (null if there was none), and as we left it. */
  before: z.string().nullable(),
  after: z.string(),
});
export type EditedFile = z.infer<typeof EditedFile>;

/** A `folder` is a plugin, which is ours as a whole. It may be a single file. */
const Entry = z.discriminatedUnion("kind", [EditedFile, z.object({ ...common, kind: z.literal("folder") })]);
export type Entry = z.infer<typeof Entry>;
const Changes = z.object({ version: z.literal(VERSION), paths: z.record(z.string(), Entry) });

const recordPath = (home: string) => join(home, "changes.json");

export function readRecord(home: string): Record<string, Entry> {
  const path = recordPath(home);
  const stored = readJsonIfPresent<{ version?: number }>(path) ?? { version: VERSION, paths: {} };
  const parsed = Changes.safeParse(stored);
  if (parsed.success) return parsed.data.paths;
  const newer = Number(stored.version) > VERSION;
  const why = newer
    ? "was written by a newer shonin. Use that one."
    : `is damaged: ${z.prettifyError(parsed.error)}`;
  throw new ShoninError("failed", `${path} ${why}`);
}

/** `undefined` forgets the path. */
export function record(home: string, path: string, entry: Entry | undefined): void {
  const paths = { ...readRecord(home), [path]: entry };
  writeAtomically(recordPath(home), `${JSON.stringify({ version: VERSION, paths }, null, 2)}\n`);
}
