import { type DryRun, keepingLineEndings } from "../../dry-run.js";
import { text } from "../../hook-input.js";
import type { Input, ToolUse } from "../../profile.js";

export function rehearse({ tool, input }: ToolUse, files: DryRun): void {
  if (tool === "Write") files.write(text(input.file_path), text(input.content));
  else if (tool === "Edit") edit(text(input.file_path), input, files);
  else if (tool === "NotebookEdit") files.watch(text(input.notebook_path));
}

function edit(name: string, input: Input, files: DryRun): void {
  const old = text(input.old_string);
  const next = text(input.new_string);
  const edited = keepingLineEndings(files.read(name) ?? "", (plain) => {
    if (old === "" && plain.trim() === "") return next;
    // Claude takes the newline too when it deletes the end of a line.
    const target = next === "" && !old.endsWith("\n") && plain.includes(`${old}\n`) ? `${old}\n` : old;
    const around = old === "" ? [] : plain.split(target);
    if (around.length === 2 || (around.length > 2 && input.replace_all)) return around.join(next);
    throw new Error("The edit does not fit the file.");
  });
  files.write(name, edited);
}
