// What `init` offers and does not do unasked: the service, and the starter set of rules.
import { existsSync } from "node:fs";
import { type RuleTerms, ShoninError } from "../../client/index.js";
import { deviceAccess, withBridge } from "../../home/access.js";
import { homeFiles } from "../../home/paths.js";
import { asHost } from "../../launch/as-host.js";
import { availableManager, installedManager, startService } from "../../launch/service.js";
import { applyPlan, describePlan } from "../../setup/plan.js";
import { planService } from "../../setup/service.js";
import { inLanguage } from "../describe.js";
import { logIn, terminalName } from "../login.js";
import { NO_MANAGER, runAsService } from "../service.js";
import type { Dialogue } from "./dialogue.js";

const STARTER: RuleTerms[] = [{ action: "allow", starter: true }];

/** Gives whether the service is installed. `wanted` is the flag, if one was given. */
export async function offerService(
  home: string,
  wanted: boolean | undefined,
  talk: Dialogue,
): Promise<boolean> {
  const isInstalled = installedManager(home) !== undefined;
  if (wanted === false || !(wanted || isInstalled || talk.isInteractive)) return isInstalled;
  const manager = availableManager();
  if (!manager) {
    if (!wanted) return isInstalled;
    talk.say(NO_MANAGER);
    await startService(home);
    return isInstalled;
  }
  const plan = planService(home, manager);
  if (!isInstalled) {
    talk.heading("The service");
    talk.say(
      `Without it, your phone finds no bridge after a reboot until an agent asks.\n\n${describePlan(plan)}\n`,
    );
    if (!(wanted || (await talk.agrees("Install the service?", true)))) return false;
    applyPlan(plan);
    if (manager.advice) talk.say(manager.advice);
  }
  await runAsService(home);
  return true;
}

/** Gives whether it turned the starter set on, or found it on. */
export async function offerStarter(
  home: string,
  wanted: boolean | undefined,
  talk: Dialogue,
): Promise<boolean> {
  const { rules } = await asHost((client) => client.call("rules.list", {}));
  if (rules.some(({ starter }) => starter)) return true;
  if (!(wanted ?? talk.isInteractive)) return false;
  const { reach, cautions } = await asHost((client) => client.call("rules.preview", { rules: STARTER }));
  talk.heading("The starter rules");
  talk.say([...reach.map((each) => `${inLanguage(each)}.`), ...cautions.map(inLanguage)].join("\n"));
  const mustPair = !existsSync(homeFiles(home).device);
  if (mustPair) talk.say("A paired device signs each rule, so this also pairs this terminal.");
  if (!(wanted || (await talk.agrees("Turn them on?", false)))) return false;
  if (mustPair)
    await logIn((await asHost((client) => client.call("pairing.offer", {}))).code, terminalName());
  try {
    await withBridge(deviceAccess(), (client) => client.changeRules({ op: "add", rules: STARTER }));
    return true;
  } catch (error) {
    if (wanted || !(error instanceof ShoninError)) throw error;
    talk.say(`They are still off. ${error.message} You can turn them on in the receiver, under Rules.`);
    return false;
  }
}
