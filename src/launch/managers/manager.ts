// A service manager: the part of the system that starts the bridge at login, and again if it dies.
import { spawnSync } from "node:child_process";
import { messageOf, ShoninError } from "../../protocol/errors.js";

export interface Service {
  name: string;
  command: string[];
  environment: Record<string, string>;
}

/** Each `name` is a service's. Whatever the manager refuses is thrown, with its words. */
export interface ServiceManager {
  id: "systemd" | "launchd";
  /** Whether it manages this user's services. */
  isRunning(): boolean;
  fileOf(name: string): string;
  describe(service: Service): string;
  /** For a file that has just been written. It leaves the service running as the file says. */
  load(name: string): void;
  /** For a file that is about to be deleted. */
  unload(name: string): void;
  start(name: string): void;
  stop(name: string): void;
  /** What the person may still want to do. */
  advice?: string;
}

export function succeeds(program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { stdio: "ignore", timeout: 30_000 }).status === 0;
}

export function demand(program: string, ...args: string[]): void {
  const { status, stderr, error } = spawnSync(program, args, { encoding: "utf8", timeout: 30_000 });
  if (status === 0) return;
  throw new ShoninError(
    "failed",
    `\`${program} ${args.join(" ")}\` failed: ${error ? messageOf(error) : stderr.trim()}`,
  );
}
