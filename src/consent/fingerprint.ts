// What makes two calls the same, for a grant.
import { createHmac } from "node:crypto";
import type { Call } from "../protocol/call.js";
import { unreadSizeOf } from "./files.js";
import { toJson } from "./json.js";

/**
 * Equal only for calls with the same tool, arguments and folder, whatever the order of their keys, that both leave
 * their sandbox or both do not. Grants are stored with it, so it must not change for a call that had one.
 */
export function fingerprintOf(
  call: Pick<Call, "tool" | "arguments" | "folder" | "sandbox">,
  key: Buffer,
): string {
  const parts = [
    call.tool,
    call.arguments,
    call.folder ?? null,
    ...(call.sandbox === "outside" ? ["outside"] : []),
  ];
  return hashOf(`call\0${parts.map((part) => toJson(part, "sorted")).join("\n")}`, key);
}

/** For a call with a diff: a hash of its files as they were found, and whether it would leave them so. */
export function filesStateOf({ files }: Call, key: Buffer): { files?: string; changesNothing?: boolean } {
  if (!files?.length) return {};
  const found = files.map(({ path, before, binaryHash }) => [path, before, binaryHash ?? null]);
  return {
    files: hashOf(`files\0${JSON.stringify(found)}`, key),
    changesNothing: files.every(
      ({ before, after, binaryHash }) =>
        before === after && !binaryHash && unreadSizeOf(before) === undefined,
    ),
  };
}

function hashOf(text: string, key: Buffer): string {
  return createHmac("sha256", key).update(text).digest("hex");
}
