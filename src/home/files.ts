import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, ShoninError } from "../protocol/errors.js";

/** Replaces a file whole or not at all. It is private unless another mode is given. */
export function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flush: true });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw new ShoninError("failed", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

export function readJsonIfPresent<T>(path: string): T | null {
  const text = readIfPresent(path);
  try {
    return text === null ? null : (JSON.parse(text.replace(/^\uFEFF/, "")) as T);
  } catch (error) {
    throw new ShoninError("failed", `${path} is not valid JSON: ${messageOf(error)}`);
  }
}
