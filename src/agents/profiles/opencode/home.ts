import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function configFolder(): string {
  return resolve(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
}
