// The first part of `init`: it finds the agents of this machine, and connects them.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ACP } from "../../agents/profiles/acp.js";
import { PROFILES } from "../../agents/profiles/index.js";
import { findProgram } from "../../home/programs.js";
import { messageOf, ShoninError } from "../../protocol/errors.js";
import { error, type Finding, warning } from "../../protocol/finding.js";
import { checkAcp, installedAcpAgents, planAcp } from "../../setup/acp.js";
import { planBridgeSettings } from "../../setup/bridge-settings.js";
import { planConnect } from "../../setup/connect.js";
import { checkAgent } from "../../setup/doctor/agents.js";
import { checkBackend } from "../../setup/doctor/never-asks.js";
import { findHermesHome, hermesCommand, readConfig } from "../../setup/hermes-home.js";
import { applyPlan, describePlan, type Plan } from "../../setup/plan.js";
import { SettingsFile } from "../../setup/settings-file.js";
import { planSetup } from "../../setup/setup.js";
import { whatIsSentBy } from "../connect.js";
import { confirm } from "../output.js";
import type { Dialogue } from "./dialogue.js";
import type { InitFlags } from "./init.js";

interface Agent {
  id: string;
  title: string;
  isInstalled: boolean;
  plan(): Plan | Promise<Plan>;
  /** What is left for the person to do. */
  remaining(hasChanged: boolean): Finding[] | Promise<Finding[]>;
}

export interface Connected {
  agents: string[];
  changes: Plan;
  findings: Finding[];
}

export async function connectAgents(home: string, flags: InitFlags, talk: Dialogue): Promise<Connected> {
  const findings: Finding[] = [];
  const planned: { agent: Agent; plan: Plan }[] = [];
  const chosen = choose(knownAgents(home, flags), flags.agents);
  talk.say(
    chosen.length > 0
      ? `Found ${new Intl.ListFormat("en").format(chosen.map(({ title }) => title))}.`
      : "No agent is connected by this run. Scripts can ask all the same, with `shonin ask` and `shonin exec`.",
  );
  for (const agent of chosen) {
    try {
      planned.push({ agent, plan: await agent.plan() });
    } catch (cause) {
      // One agent's broken file is no reason to leave the others unconnected.
      findings.push(
        error(
          agent.id,
          `${agent.title} is not connected. ${messageOf(cause)}`,
          "Mend that, then run `shonin init` again.",
        ),
      );
    }
  }
  const changes = [...planBridgeSettings(home, { port: flags.port }), ...planned.flatMap(({ plan }) => plan)];
  if (changes.length > 0) {
    const sent = flags.asksOnly || planned.length === 0 ? "" : `\n${whatIsSentBy("each agent")}\n`;
    const text = `This ${flags.dryRun ? "would" : "will"} change:\n\n${describePlan(changes)}\n${sent}`;
    if (!talk.isInteractive && !flags.dryRun) await confirm(text, flags);
    else talk.say(text);
    if (flags.dryRun) return { agents: [], changes, findings };
    if (talk.isInteractive && !(await talk.agrees("Go ahead?", true)))
      throw new ShoninError("failed", "Nothing was done.");
    applyPlan(changes);
  }
  for (const { agent, plan } of planned) findings.push(...(await agent.remaining(plan.length > 0)));
  return {
    agents: planned.map(({ agent }) => agent.id),
    changes,
    findings: findings.filter(({ level }) => level !== "ok"),
  };
}

function choose(known: Agent[], named: string[] | false | undefined): Agent[] {
  if (named === undefined) return known.filter(({ isInstalled }) => isInstalled);
  const names = named || [];
  const unknown = names.find((name) => !known.some(({ id }) => id === name));
  if (unknown)
    throw new ShoninError(
      "usage",
      `--agents takes ${known.map(({ id }) => id).join(", ")}, not "${unknown}".`,
    );
  return known.filter(({ id }) => names.includes(id));
}

function knownAgents(home: string, { asksOnly, profile }: InitFlags): Agent[] {
  const hermesHome = findHermesHome(profile);
  const restart = `If you use its gateway, run \`${hermesCommand(hermesHome, "gateway restart")}\`.`;
  const hermes: Agent = {
    id: "hermes",
    title: "Hermes",
    isInstalled: profile !== undefined || existsSync(join(hermesHome, "config.yaml")),
    plan: () => planSetup({ hermesHome, shoninHome: home, asksOnly }),
    remaining: (hasChanged) => [
      ...(hasChanged
        ? [warning("plugin-loaded", "Hermes loads the plugin when it next starts.", restart)]
        : []),
      ...checkBackend(readConfig(hermesHome), new SettingsFile(join(hermesHome, ".env"), "env")),
    ],
  };
  const hooked = PROFILES.map(
    (each): Agent => ({
      id: each.id,
      title: each.title,
      isInstalled:
        findProgram(each.id) !== undefined ||
        existsSync("serve" in each ? each.install.folder() : dirname(each.install.file())),
      plan: () => planConnect(home, each, { asksOnly }),
      remaining: () => checkAgent(each, each.install.file()),
    }),
  );
  const relayed = installedAcpAgents().map(({ title }) => title);
  const acp: Agent = {
    id: ACP,
    title: relayed.length > 0 ? `${relayed.join(", ")} (over ACP)` : "the ACP relay",
    isInstalled: relayed.length > 0,
    plan: () => planAcp(home),
    remaining: () => checkAcp(home, asksOnly),
  };
  return [hermes, ...hooked, acp];
}
