import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import { readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { FileChange } from "../protocol/call.js";
import { limits } from "../protocol/constants.js";

/** The file's bytes, null if there is none, or a line that stands for what is not read. */
type Found = Buffer | string | null;

/** Stands in for an agent's file operations: it reads the disk, and writes only to memory. */
export class DryRun {
  private readonly resolved = new Map<string, string>();
  private readonly before = new Map<string, Found>();
  private readonly after = new Map<string, string | null>();

  constructor(private readonly folder: string) {}

  /** Where a name leads. From now on that file counts for `isStale`. */
  watch(name: string): string {
    const path = this.resolved.get(name) ?? this.locate(name);
    this.resolved.set(name, path);
    if (!this.before.has(path)) this.before.set(path, look(path));
    return path;
  }

  /** Null if there is no such file. It throws for one that is not read. */
  read(name: string): string | null {
    const path = this.watch(name);
    if (this.after.has(path)) return this.after.get(path) ?? null;
    const found = this.before.get(path);
    if (typeof found === "string") throw new Error(found);
    return found?.toString() ?? null;
  }

  /** Null deletes. */
  write(name: string, text: string | null): void {
    this.after.set(this.watch(name), text);
  }

  changes(): FileChange[] {
    return [...this.after].map(([path, after]) => {
      const found = this.before.get(path);
      const binaryHash = Buffer.isBuffer(found) && !isUtf8(found) ? hash("sha256", found) : undefined;
      return { path, before: found?.toString() ?? null, after, binaryHash };
    });
  }

  paths(): string[] {
    return [...this.before.keys()];
  }

  /** Whether a file has changed since, or a name now leads to another file. */
  isStale(): boolean {
    return (
      [...this.resolved].some(([name, path]) => this.locate(name) !== path) ||
      [...this.before].some(([path, found]) => !isSame(found, look(path)))
    );
  }

  private locate(name: string): string {
    return realPath(resolve(this.folder, name.replace(/^~(?=\/|$)/, homedir)));
  }
}

/** Both agents edit a file with its line endings made plain, and then give it the kind that it mostly had. */
export function keepingLineEndings(text: string, edit: (plain: string) => string): string {
  const edited = edit(text.replaceAll("\r\n", "\n"));
  const usesCrlf = text.split("\r\n").length * 2 > text.split("\n").length + 1;
  return usesCrlf ? edited.replace(/\r?\n/g, "\r\n") : edited;
}

/** Follows every link, even where the file at the end does not exist yet. */
export function realPath(path: string, linksLeft = 40): string {
  try {
    // Unlike the other, the native one follows a link before it takes the `..` after it.
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
  }
  const folder = realPath(dirname(path), linksLeft);
  try {
    if (linksLeft > 0) return realPath(resolve(folder, readlinkSync(path)), linksLeft - 1);
  } catch {
    // It is not a link.
  }
  return join(folder, basename(path));
}

function look(path: string): Found {
  try {
    const status = statSync(path);
    if (status.isFile() && status.size <= limits.callBytes) return readFileSync(path);
    return `(not read: ${status.size} bytes, modified at ${status.mtime.toISOString()})\n`;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" || code === "ENOTDIR" ? null : `(not read: ${code})\n`;
  }
}

function isSame(first: Found, second: Found): boolean {
  return Buffer.isBuffer(first) && Buffer.isBuffer(second) ? first.equals(second) : first === second;
}
