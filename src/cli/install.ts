// The terminal's side of `setup` and `uninstall`: show the plan, confirm, apply, say what comes next.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { homeFiles, shoninHome } from "../home/paths.js";
import { checkBackend } from "../setup/doctor/never-asks.js";
import { findHermesHome, hermesCommand, ownerFor, profileOf, readConfig } from "../setup/hermes-home.js";
import { applyPlan, describePlan, type Plan } from "../setup/plan.js";
import { pluginFolder } from "../setup/plugin-folder.js";
import { planServiceRemoval } from "../setup/service.js";
import { SettingsFile } from "../setup/settings-file.js";
import { EXTRA, planSetup, type SetupOptions } from "../setup/setup.js";
import { hermesHomesSetUp, planUndo } from "../setup/uninstall.js";
import { refreshBridge } from "./host-bridge.js";
import { confirm, type JsonOption, note, print } from "./output.js";

export interface PlanFlags extends JsonOption {
  yes?: boolean;
  dryRun?: boolean;
}

interface ProfileFlags extends PlanFlags {
  profile?: string;
}

const EVERYWHERE_WARNING =
  "Warning: when you answer an ask of Slack, Discord or the like here, its buttons stay in that chat. " +
  "On some platforms, pressing one later approves whichever ask is next there.";

interface Ending {
  /** It runs unless this is a dry run, and so for an empty plan too. */
  afterwards?(): Promise<void>;
  /** The closing words for a plan that was applied, and for an empty one. */
  done(): string;
  unchanged: string;
}

export async function carryOut(plan: Plan, flags: PlanFlags, words: Ending) {
  const changed = plan.length > 0 && !flags.dryRun;
  if (changed) {
    await confirm(`This will change:\n\n${describePlan(plan)}\n`, flags);
    applyPlan(plan);
  }
  if (!flags.dryRun) await words.afterwards?.();
  const changes = plan.map(({ path, summary }) => ({ path, summary }));
  print(flags, { changed, changes }, () => {
    if (changed) return words.done();
    return plan.length > 0 ? `This would change:\n\n${describePlan(plan)}` : words.unchanged;
  });
}

export async function setup(flags: ProfileFlags & Omit<SetupOptions, "hermesHome" | "shoninHome">) {
  const hermesHome = findHermesHome(flags.profile);
  const home = shoninHome();
  const plan = await planSetup({ ...flags, hermesHome, shoninHome: home });
  if (flags.answerEverywhere) note(`${EVERYWHERE_WARNING}\n`);
  const env = new SettingsFile(join(hermesHome, ".env"), "env");
  for (const { message, fix } of checkBackend(readConfig(hermesHome), env))
    note(`Warning: ${message} ${fix}\n`);
  const done = () => {
    const where = readConfig(hermesHome).get(...EXTRA, "url") ? ", on the bridge's host" : "";
    return [
      "Set up. Next:",
      `  1. Restart the gateway, if you use one:  ${hermesCommand(hermesHome, "gateway restart")}`,
      `  2. Pair a device${where}:  shonin pair`,
      `  3. Check the whole path${where}:  shonin doctor --ping`,
    ].join("\n");
  };
  const afterwards = () =>
    refreshBridge(
      home,
      plan.some(({ path }) => path === homeFiles(home).settings),
    );
  await carryOut(plan, flags, {
    afterwards,
    done,
    unchanged: `Nothing to change: ${hermesHome} is already set up.`,
  });
}

export async function uninstall(flags: ProfileFlags & { all?: boolean }) {
  const home = shoninHome();
  const hermesHome = findHermesHome(flags.profile);
  const chosen = (owner: string) =>
    flags.all ||
    owner === ownerFor(hermesHome) ||
    (flags.profile === undefined && owner.startsWith("agent:"));
  const setUp = hermesHomesSetUp(home);
  const restarts = setUp
    .filter((folder) => chosen(ownerFor(folder)))
    .map((folder) => `Restart the gateway to unload the plugin: ${hermesCommand(folder, "gateway restart")}`);
  const staying = setUp
    .filter((folder) => !chosen(ownerFor(folder)))
    .map(
      (folder) =>
        `Still set up: ${profileOf(folder) ?? folder}. \`shonin uninstall --all\` takes that back too.`,
    );
  const remove = hermesCommand(hermesHome, "plugins remove shonin");
  const foreign = existsSync(pluginFolder(hermesHome))
    ? [`The plugin is there all the same. Set SHONIN_HOME as it was for \`setup\`, or run \`${remove}\`.`]
    : [];
  const service =
    flags.all || (flags.profile === undefined && staying.length === 0) ? planServiceRemoval(home) : [];
  await carryOut([...planUndo(home, chosen), ...service], flags, {
    done: () =>
      [`Taken back. The log and the paired devices stay in ${home}.`, ...restarts, ...staying].join("\n"),
    unchanged: [
      `Nothing to take back: ${home} records no change to ${hermesHome}.`,
      ...foreign,
      ...staying,
    ].join("\n"),
  });
}
