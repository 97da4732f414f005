// The files whose diff does not tell all: those that their source did not read, and those that are not UTF-8.
import type { FileChange } from "../protocol/call.js";
import type { Warning } from "../protocol/card.js";
import type { Field } from "./format.js";
import type { Presenter } from "./presenter.js";

const NOT_READ = /^\(not read: (?:(\d+) bytes)?[^\n]{0,200}\)\n$/;

/** For the line that stands for a file that was not read: its size, or null if not even that is known. */
export function unreadSizeOf(text: string | null): number | null | undefined {
  const match = NOT_READ.exec(text ?? "");
  return match ? (match[1] ? Number(match[1]) : null) : undefined;
}

export function isUnread({ before, after }: FileChange): boolean {
  return unreadSizeOf(before) !== undefined || unreadSizeOf(after) !== undefined;
}

/** Python keeps each byte that it cannot decode as half a surrogate pair. */
function isNotUtf8({ before, binaryHash }: FileChange): boolean {
  return binaryHash !== undefined || before?.isWellFormed() === false;
}

export function sizeInWords(bytes: number): string {
  const [unit, per] = bytes >= 1e9 ? ["GB", 1e9] : bytes >= 1e6 ? ["MB", 1e6] : ["kB", 1e3];
  return `${(bytes / per).toFixed(1)} ${unit}`;
}

export function fileWarningsOf(files: FileChange[]): Warning[] {
  const warnings: Warning[] = [];
  if (files.some(isUnread)) warnings.push("file_not_read");
  if (files.some(isNotUtf8)) warnings.push("not_utf8");
  return warnings;
}

export function fileNotices(files: FileChange[], presenter: Presenter): Field[] {
  return files.flatMap((file): Field[] => {
    const fault = faultOf(file);
    return fault ? [{ role: "notice", value: `${presenter.line(file.path, { exact: true })} ${fault}` }] : [];
  });
}

function faultOf(file: FileChange): string | undefined {
  if (!isUnread(file)) return isNotUtf8(file) ? "is not UTF-8." : undefined;
  const bytes = unreadSizeOf(file.before);
  if (bytes === undefined) return "gets the content of a file that was not read.";
  const fate = file.after === null ? "deleted" : "replaced";
  return `${bytes === null ? "" : `(${sizeInWords(bytes)}) `}was not read. All of it would be ${fate}.`;
}
