// Plans changes to a person's settings file, with a backup beside it and a record of how to undo them.
import { rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { digest } from "../home/values.js";
import { ShoninError } from "../protocol/errors.js";
import { missingFolder, removeMadeFolders } from "./folders.js";
import { differences, type Plan } from "./plan.js";
import { type EditedFile, readRecord, record } from "./record.js";
import { type Edit, type FormatName, SettingsFile } from "./settings-file.js";
import { followLinks, readBytes, replaceFile } from "./text-file.js";

export interface FileEdits {
  /** SHONIN_HOME, which holds the record. */
  home: string;
  owner: string;
  path: string;
  format: FormatName;
  /**
   * Everything that is wanted in this file. Earlier edits that are no longer listed are taken back.
   * `theirs` is the file without our earlier edits, and `current` is the file as it stands.
   */
  edits(theirs: SettingsFile, current: SettingsFile): Edit[];
}

const backupOf = (path: string) => `${path}.before-shonin`;

export function planEdits({ home, owner, path, format, edits }: FileEdits): Plan {
  const known = readRecord(home)[path];
  const earlier = known?.kind === "file" ? known : undefined;
  const found = readBytes(path);
  const current = new SettingsFile(path, format, found);
  const theirs = earlier ? withoutOurEdits(path, found, earlier) : found;

  const next = new SettingsFile(path, format, theirs);
  const steps = edits(next, current).flatMap((edit) => next.apply(edit));
  const summary = differences(current.data, next.data);
  const madeFolder = earlier?.madeFolder ?? missingFolder(path);
  const ensureUnchanged = () => {
    if (isDeepStrictEqual(readBytes(path), found)) return;
    throw new ShoninError(
      "failed",
      `${path} has just been changed by something else. Run the command again.`,
    );
  };

  if (steps.length === 0) {
    if (!earlier) return [];
    const apply = () => {
      ensureUnchanged();
      if (theirs === null) rmSync(followLinks(path), { force: true });
      else if (summary.length > 0) replaceFile(path, theirs);
      rmSync(backupOf(path), { force: true });
      removeMadeFolders(path, madeFolder);
      record(home, path, undefined);
    };
    return [{ path, summary: summary.length > 0 ? summary : ["nothing of ours is left in it"], apply }];
  }
  if (summary.length === 0) return [];

  const apply = () => {
    ensureUnchanged();
    if (theirs !== null) replaceFile(backupOf(path), theirs);
    // Recorded first: undoing a change that was never made is harmless.
    const before = theirs && digest(theirs);
    record(home, path, { kind: "file", owner, format, steps, before, after: digest(next.bytes), madeFolder });
    try {
      replaceFile(path, next.bytes);
    } catch (error) {
      record(home, path, earlier);
      if (!earlier) rmSync(backupOf(path), { force: true });
      throw error;
    }
  };
  return [{ path, summary, apply }];
}

/** The original bytes while the file is as we left it; after that, our values taken out one by one. */
function withoutOurEdits(path: string, found: Buffer | null, { format, steps, before, after }: EditedFile) {
  if (found === null) return null;
  if (digest(found) === after) {
    if (before === null) return null;
    const backup = readBytes(backupOf(path));
    if (backup && digest(backup) === before) return backup;
  }
  const file = new SettingsFile(path, format, found);
  file.revert(steps);
  return file.bytes;
}
