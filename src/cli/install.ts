// The terminal's side of `setup` and `uninstall`: show the plan, confirm, apply, say what comes next.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readAddress } from "../home/address.js";
import { homeFiles, shoninHome } from "../home/paths.js";
import { checkBackend } from "../setup/doctor/never-asks.js";
import { findHermesHome, hermesCommand, ownerFor, profileOf, readConfig } from "../setup/hermes-home.js";
import { applyPlan, describePlan, type Plan } from "../setup/plan.js";
import { pluginFolder } from "../setup/plugin-folder.js";
import { SettingsFile } from "../setup/settings-file.js";
import { EXTRA, planSetup, type SetupOptions } from "../setup/setup.js";
import { hermesHomesSetUp, planUndo } from "../setup/uninstall.js";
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

/** `done` and `unchanged` are the closing words for a plan that was applied, and for an empty one. */
export async function carryOut(plan: Plan, flags: PlanFlags, words: { done(): string; unchanged: string }) {
  const changed = plan.length > 0 && !flags.dryRun;
  if (changed) {
    await confirm(`This will change:\n\n${describePlan(plan)}\n`, flags);
    applyPlan(plan);
  }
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
    // A bridge reads its settings once, and can outlive a restart of the gateway.
    const stale = plan.some(({ path }) => path === homeFiles(home).settings) && readAddress(home);
    return [
      ...(stale ? [`The running bridge still has its old settings. Stop it first: kill ${stale.pid}`] : []),
      "Set up. Next:",
      `  1. Restart the gateway, if you use one:  ${hermesCommand(hermesHome, "gateway restart")}`,
      `  2. Pair a device${where}:  shonin pair`,
      `  3. Check the whole path${where}:  shonin doctor --ping`,
    ].join("\n");
  };
  await carryOut(plan, flags, { done, unchanged: `Nothing to change: ${hermesHome} is already set up.` });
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
  await carryOut(planUndo(home, chosen), flags, {
    done: () =>
      [`Taken back. The log and the paired devices stay in ${home}.`, ...restarts, ...staying].join("\n"),
    unchanged: [
      `Nothing to take back: ${home} records no change to ${hermesHome}.`,
      ...foreign,
      ...staying,
    ].join("\n"),
  });
}
