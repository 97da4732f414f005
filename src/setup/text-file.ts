// Reads and replaces a person's file, keeping its symlink, mode, owner, encoding and byte order mark.
import { isUtf8 } from "node:buffer";
import { chmodSync, chownSync, lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { writeAtomically } from "../home/files.js";
import { messageOf, ShoninError } from "../protocol/errors.js";

export interface Decoded {
  text: string;
  /** Turns an edited text back into bytes of the same kind. */
  encode(text: string): Buffer;
}

export function readBytes(path: string): Buffer | null {
  try {
    return readFileSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw new ShoninError("failed", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

const UTF16_MARKS: Record<string, (bytes: Buffer) => Buffer> = {
  fffe: (bytes) => bytes,
  feff: (bytes) => Buffer.from(bytes).swap16(),
};

/** UTF-16 is known by its mark. Other bytes that are not UTF-8 are read as Latin-1, which gives each back unchanged. */
export function decode(bytes: Buffer): Decoded {
  const utf16 = bytes.length % 2 === 0 ? UTF16_MARKS[bytes.toString("hex", 0, 2)] : undefined;
  const ordered = utf16 ?? ((same: Buffer) => same);
  const bom = bytes.subarray(0, utf16 ? 2 : bytes.toString("hex", 0, 3) === "efbbbf" ? 3 : 0);
  const encoding = utf16 ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const stored = ordered(bytes).toString(encoding, bom.length);
  // Python takes a lone CR for a line's end, and our parsers do not.
  const eol = stored.includes("\r") && !stored.includes("\n") ? "\r" : "\n";
  return {
    text: stored.replaceAll(eol, "\n"),
    encode: (text) => Buffer.concat([bom, ordered(Buffer.from(text.replaceAll("\n", eol), encoding))]),
  };
}

/** A new file is private. */
export function replaceFile(path: string, bytes: Buffer): void {
  try {
    const target = followLinks(path);
    const old = statSync(target, { throwIfNoEntry: false });
    writeAtomically(target, bytes);
    if (old) chmodSync(target, old.mode & 0o7777);
    const owner = old ?? statSync(dirname(target));
    if (process.getuid?.() === 0) chownSync(target, owner.uid, owner.gid);
  } catch (error) {
    throw new ShoninError("failed", `Cannot write ${path}: ${messageOf(error)}`);
  }
}

/** Unlike `realpath`, this follows a link whose target does not exist yet. */
export function followLinks(path: string): string {
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? followLinks(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
}
