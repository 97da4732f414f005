// The edit tool that Claude Code defined and others have taken over.
import { type DryRun, keepingLineEndings } from "./dry-run.js";
import { text } from "./hook-input.js";
import type { Input } from "./profile.js";

/** It throws unless `old_string` fits exactly. */
export function replaceIn(name: string, input: Input, files: DryRun): void {
  const old = text(input.old_string);
  const next = text(input.new_string);
  const edited = keepingLineEndings(files.read(name) ?? "", (plain) => {
    if (old === "" && plain.trim() === "") return next;
    // The newline goes too when the end of a line is deleted.
    const target = next === "" && !old.endsWith("\n") && plain.includes(`${old}\n`) ? `${old}\n` : old;
    const around = old === "" ? [] : plain.split(target);
    if (around.length === 2 || (around.length > 2 && input.replace_all)) return around.join(next);
    throw new Error("The edit does not fit the file.");
  });
  files.write(name, edited);
}
