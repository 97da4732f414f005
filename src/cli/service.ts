// The terminal's side of `service`.
import { homeFiles, shoninHome } from "../home/paths.js";
import { runningBridge } from "../launch/running.js";
import {
  availableManager,
  installedManager,
  restartService,
  startService,
  stopService,
} from "../launch/service.js";
import { isCurrent } from "../launch/starter.js";
import { ShoninError } from "../protocol/errors.js";
import { planService, planServiceRemoval } from "../setup/service.js";
import { carryOut, type PlanFlags } from "./install.js";
import { note, print } from "./output.js";

export const NO_MANAGER =
  "Neither systemd nor launchd manages this user's services here. `shonin service start` runs the bridge until the next reboot.";

const MODES = {
  background: "in the background",
  service: "as a service",
  foreground: "where `shonin serve` was run",
};

export async function install(flags: PlanFlags): Promise<void> {
  const home = shoninHome();
  const manager = availableManager();
  if (!manager) throw new ShoninError("failed", NO_MANAGER);
  await carryOut(planService(home, manager), flags, {
    afterwards: () => runAsService(home),
    done: () => ["The service is installed.", manager.advice].filter(Boolean).join(" "),
    unchanged: "Nothing to change: the service is already installed.",
  });
}

/** For a service that is installed. */
export async function runAsService(home: string): Promise<void> {
  await startService(home);
  const running = await runningBridge(home);
  if (running?.mode === "foreground")
    note(`The service takes over once you stop \`shonin serve\` (process ${running.pid}).`);
  else if (running && !isCurrent(running)) await restartService(home);
}

export function remove(flags: PlanFlags): Promise<void> {
  return carryOut(planServiceRemoval(shoninHome()), flags, {
    done: () => "The service is removed. From now on, an agent starts the bridge when it needs one.",
    unchanged: "Nothing to take back: no service is installed.",
  });
}

export async function start(flags: PlanFlags): Promise<void> {
  await startService(shoninHome());
  await status(flags);
}

export async function restart(flags: PlanFlags): Promise<void> {
  await restartService(shoninHome());
  await status(flags);
}

export async function stop(flags: PlanFlags): Promise<void> {
  await stopService(shoninHome());
  await status(flags);
  if (!flags.json) note("A connected agent or a Hermes gateway starts a bridge again when it needs one.");
}

export async function status(flags: PlanFlags): Promise<void> {
  const home = shoninHome();
  const running = await runningBridge(home);
  const manager = installedManager(home)?.id ?? null;
  const { pid = null, url = null, mode = null } = running ?? {};
  const outdated = running !== null && !isCurrent(running);
  const lines = [
    running ? `The bridge runs ${MODES[running.mode]}, at ${url} (process ${pid}).` : "No bridge is running.",
    ...(outdated ? ["It is another build than this command. `shonin service restart` replaces it."] : []),
    manager
      ? `The ${manager} service is installed.`
      : "No service is installed, so nothing starts it after a reboot until an agent asks.",
    ...(mode === "foreground" ? [] : [`Its log is ${homeFiles(home).log}.`]),
  ];
  const state = { running: running !== null, pid, url, mode, outdated, installed: manager !== null, manager };
  print(flags, state, () => lines.join("\n"));
}
