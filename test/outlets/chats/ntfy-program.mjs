import { join } from "node:path";
import { cacheFolder } from "../../../dist/cli/demo/hermes-install.js";

export const NTFY_VERSION = "2.21.0";
export const ntfyPrefix = join(cacheFolder(), `ntfy-${NTFY_VERSION}`);
export const ntfyProgram = join(ntfyPrefix, "bin/ntfy");
