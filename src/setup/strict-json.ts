// Our editor keeps comments and trailing commas. An agent may refuse the whole file for one of them.
import { type ParseError, parse } from "jsonc-parser";
import type { HookProfile } from "../agents/profile.js";
import { readIfPresent } from "../home/files.js";
import { ShoninError } from "../protocol/errors.js";
import { SettingsFile } from "./settings-file.js";

/** Throws, naming the line, if the agent cannot read this settings file. */
export function requireStrictJson({ title, install }: HookProfile, path: string): void {
  // What nobody can read has a better message there.
  new SettingsFile(path, "json");
  const stored = readIfPresent(path) ?? "";
  const text = stored.replace(/^\uFEFF/, "");
  const refuse = (what: string, offset: number, fix: string): never => {
    const line = text.slice(0, offset).split("\n").length;
    throw new ShoninError(
      "failed",
      `${path}, line ${line}: ${title} ignores a file that has ${what}. ${fix}`,
    );
  };
  if (text !== stored && !install.tolerates?.includes("byteOrderMark"))
    refuse("a byte order mark", 0, "Save it as UTF-8 without one.");
  const errors: ParseError[] = [];
  parse(text, errors, {
    disallowComments: !install.tolerates?.includes("comments"),
    allowEmptyContent: true,
  });
  const offset = errors[0]?.offset;
  if (offset === undefined) return;
  if (text[offset] === "/") refuse("a comment", offset, "Remove the comment.");
  refuse("a comma before a closing bracket", text.lastIndexOf(",", offset), "Remove the comma.");
}
