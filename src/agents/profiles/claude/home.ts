import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function configFolder(): string {
  return resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"));
}
