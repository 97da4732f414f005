// Reads an agent's own settings, for a profile's checks.
import { parse } from "jsonc-parser";
import { readIfPresent } from "../home/files.js";
import { isObject } from "../protocol/parse.js";
import type { Input } from "./profile.js";

/** Comments are allowed. A file that is absent or cannot be read counts as empty. */
export function settingsIn(path: string): Input {
  try {
    return settingsOf(readIfPresent(path) ?? "");
  } catch {
    return {};
  }
}

export function settingsOf(text: string): Input {
  const value: unknown = parse(text.replace(/^\uFEFF/, ""), [], { allowTrailingComma: true });
  return isObject(value) ? value : {};
}
