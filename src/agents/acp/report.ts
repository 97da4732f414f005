// Adds to an ACP agent's call what this machine knows: its files as they are, and where its paths lead.
import type { FileChange } from "../../protocol/call.js";
import type { BridgeFlags } from "../access.js";
import { reportOf } from "../calls.js";
import { type DryRun, keepingLineEndings } from "../dry-run.js";
import { PROFILES } from "../profiles/index.js";
import type { Described } from "./tool-call.js";

export function reportFor(
  { use, diffs }: Described,
  agent: string,
  flags: BridgeFlags,
): ReturnType<typeof reportOf> {
  const profile = PROFILES.find(({ id }) => id === agent);
  const report = reportOf(use, flags, {
    rehearse(_, files) {
      for (const { path } of diffs) files.watch(path);
      if (!use.inexact && profile && "rehearse" in profile) profile.rehearse(use, files);
      if (files.changes().length === 0)
        for (const diff of diffs) files.write(diff.path, applied(diff, files));
    },
  });
  // The agent may have read the file from the editor, with changes that are not saved.
  if (!report.call.files) report.call.files = diffs;
  return report;
}

/** A diff has either the whole file or the part that changes. */
function applied({ path, before, after }: FileChange, files: DryRun): string | null {
  const found = before ? (files.read(path) ?? "") : "";
  if (!before || found === before) return after;
  return keepingLineEndings(found, (plain) => {
    const around = plain.split(before);
    if (around.length === 2) return around.join(after ?? "");
    throw new Error("The diff does not fit the file.");
  });
}
