import type { DryRun } from "../../dry-run.js";
import { text } from "../../hook-input.js";
import type { ToolUse } from "../../profile.js";
import { replaceIn } from "../../replace.js";

export function rehearse({ tool, input }: ToolUse, files: DryRun): void {
  if (tool === "Write") files.write(text(input.file_path), text(input.content));
  else if (tool === "Edit") replaceIn(text(input.file_path), input, files);
  else if (tool === "NotebookEdit") files.watch(text(input.notebook_path));
}
