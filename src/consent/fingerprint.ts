import { createHmac } from "node:crypto";
import type { Call } from "../protocol/call.js";
import { toJson } from "./json.js";

/** Equal only for calls with the same tool, arguments and folder, whatever the order of their keys. */
export function fingerprintOf(call: Pick<Call, "tool" | "arguments" | "folder">, key: Buffer): string {
  const members = [call.tool, call.arguments, call.folder ?? null].map((part) => toJson(part, "sorted"));
  return createHmac("sha256", key)
    .update(`call\0${members.join("\n")}`)
    .digest("hex");
}
