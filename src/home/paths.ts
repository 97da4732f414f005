import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export function shoninHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.SHONIN_HOME || join(homedir(), ".shonin"));
}

/** Every file in SHONIN_HOME. The plugin reads `address` and `sourceToken` by these names. */
export function homeFiles(home: string) {
  return {
    database: join(home, "shonin.db"),
    lock: join(home, "bridge.lock"),
    startLock: join(home, "start.lock"),
    hookSocket: join(home, "hook.sock"),
    launcher: join(home, "bin/shonin"),
    address: join(home, "bridge.json"),
    settings: join(home, "settings.json"),
    log: join(home, "bridge.log"),
    hostToken: join(home, "host.token"),
    sourceToken: join(home, "source.token"),
    device: join(home, "device.json"),
    joined: join(home, "joined.json"),
    pruned: join(home, "pruned"),
    chats: join(home, "chats.json"),
  };
}

/** The installed package, or the checkout: the same from `src/` and from `dist/`. */
export const packageRoot: string = resolve(fileURLToPath(import.meta.url), "../../..");
export const cliPath: string = join(packageRoot, "dist/cli/main.js");

export function packageVersion(): string {
  return JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version;
}

/** It differs between any two builds that differ, whatever their version. */
export function installedBuild(): string {
  return readFileSync(join(packageRoot, "dist/chunks/BUILD"), "utf8");
}

/** The program that makes large cards. It is named for its build, so that no bridge runs that of another. */
export function cardThreadPath(): string {
  return join(packageRoot, `dist/chunks/card-thread-${installedBuild()}.js`);
}
