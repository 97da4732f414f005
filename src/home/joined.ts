// The bridge of another host, to which `shonin join` has sent this home's asks.
import { resolve } from "node:path";
import { ShoninError } from "../protocol/errors.js";
import { readJsonIfPresent } from "./files.js";
import { homeFiles } from "./paths.js";

export interface Joined {
  url: string;
  /** Each join has a file of its own, so that whatever still names an earlier bridge never gets the new token. */
  tokenFile: string;
}

export function readJoined(home: string): Joined | null {
  const path = homeFiles(home).joined;
  const joined = readJsonIfPresent<Joined>(path);
  if (joined === null) return null;
  const { url, tokenFile } = joined;
  if (typeof url === "string" && typeof tokenFile === "string")
    return { url, tokenFile: resolve(home, tokenFile) };
  throw new ShoninError("failed", `${path} is damaged. Delete it, and run \`shonin join\` with a new link.`);
}
