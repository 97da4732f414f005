// What `shonin service install` and `shonin service remove` change.
import { rmSync } from "node:fs";
import { readIfPresent, writeAtomically } from "../home/files.js";
import { homeFiles } from "../home/paths.js";
import { serviceEnvironment } from "../launch/environment.js";
import type { ServiceManager } from "../launch/managers/manager.js";
import { installedManager, serviceName } from "../launch/service.js";
import { planLauncher } from "./launcher.js";
import type { Plan } from "./plan.js";

export function planService(home: string, manager: ServiceManager): Plan {
  const name = serviceName(home);
  const path = manager.fileOf(name);
  // systemd refuses some characters in a program's path, and none in an argument.
  const command = ["/bin/sh", homeFiles(home).launcher, "serve", "--service"];
  const [old, text] = [
    readIfPresent(path),
    manager.describe({ name, command, environment: serviceEnvironment(home) }),
  ];
  if (old === text) return planLauncher(home);
  const summary = [
    `${old === null ? "+" : "~"} a ${manager.id} service that runs the bridge whenever you are logged in`,
  ];
  const apply = (): void => {
    writeAtomically(path, text);
    try {
      manager.load(name);
    } catch (error) {
      if (old === null) rmSync(path);
      throw error;
    }
  };
  return [...planLauncher(home), { path, summary, apply }];
}

export function planServiceRemoval(home: string): Plan {
  const manager = installedManager(home);
  if (!manager) return [];
  const name = serviceName(home);
  const path = manager.fileOf(name);
  const apply = (): void => {
    if (manager.isRunning()) manager.unload(name);
    rmSync(path);
  };
  return [{ path, summary: [`- the ${manager.id} service`], apply }];
}
