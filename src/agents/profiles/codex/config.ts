// Codex's config.toml.
import { parse as parseToml, TomlError } from "smol-toml";
import { readIfPresent } from "../../../home/files.js";
import { valueAt } from "../../../home/values.js";

export function readConfig(path: string): unknown {
  try {
    return parseToml(readIfPresent(path)?.replace(/^\uFEFF/, "") ?? "", { integersAsBigInt: "asNeeded" });
  } catch (cause) {
    // The parser's own message quotes the file, which may hold a key.
    throw cause instanceof TomlError
      ? new Error(`${path}, line ${cause.line}: this is not valid TOML.`)
      : cause;
  }
}

/** The chosen profile's value, or else the general one. */
export function settingIn(config: unknown, ...at: string[]): unknown {
  return valueAt(config, ["profiles", String(valueAt(config, ["profile"])), ...at]) ?? valueAt(config, at);
}

export function hasAutomaticReviewer(config: unknown): boolean {
  return (settingIn(config, "approvals_reviewer") ?? "user") !== "user";
}
