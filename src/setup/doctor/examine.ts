// `shonin doctor`: follows an ask's path from the agent to the devices.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { BridgeFlags } from "../../agents/access.js";
import { hostAccess, withBridge } from "../../home/access.js";
import { readJoined } from "../../home/joined.js";
import { homeFiles, shoninHome } from "../../home/paths.js";
import { readSettings } from "../../home/settings.js";
import { messageOf, ShoninError } from "../../protocol/errors.js";
import { error, type Finding, warning } from "../../protocol/finding.js";
import { checkAcp } from "../acp.js";
import { findHermesHome, profileOf, readConfig, requireHermesHome } from "../hermes-home.js";
import { pluginFolder } from "../plugin-folder.js";
import { EXTRA } from "../setup.js";
import { hermesHomesSetUp } from "../uninstall.js";
import { checkAgents } from "./agents.js";
import { checkAddresses, checkGateways } from "./bridge.js";
import { checkChats } from "./chats.js";
import { checkDevices } from "./devices.js";
import { checkHermes } from "./hermes.js";
import { checkModes } from "./modes.js";
import { ping } from "./ping.js";
import { checkStart, explainSilence } from "./process.js";
import { checkRemoteBridge } from "./remote.js";
import { checkSize } from "./size.js";

export interface DoctorOptions {
  profile?: string;
  ping?: boolean;
  wait: number;
}

/** `tell` takes what the person must know while the checks run. */
export async function examine(flags: DoctorOptions, tell: (text: string) => void): Promise<Finding[]> {
  const home = shoninHome();
  const hermesHome = findHermesHome(flags.profile);
  if (flags.profile !== undefined) requireHermesHome(hermesHome);
  const usesHermes =
    flags.profile !== undefined ||
    existsSync(pluginFolder(hermesHome)) ||
    hermesHomesSetUp(home).includes(hermesHome) ||
    // Where nothing has been set up yet, a Hermes that is there is the likely aim.
    (!existsSync(home) && existsSync(join(hermesHome, "config.yaml")));
  const secrets = usesHermes ? [join(hermesHome, ".env")] : [];
  const findings: Finding[] = [];
  /** A file that cannot be read is a finding, and the other checks go on. */
  const add = async (check: string, work: () => Finding[] | Promise<Finding[]>) => {
    try {
      findings.push(...(await work()));
    } catch (cause) {
      findings.push(error(check, messageOf(cause), "Mend that, then run `shonin doctor` again."));
    }
  };

  const hasNoBridge = (): boolean =>
    findings.some(({ check, level }) => check === "bridge" && level === "error");

  let remote: BridgeFlags | undefined;
  if (usesHermes) {
    await add("hermes-files", async () => {
      const config = readConfig(hermesHome);
      const [url, tokenFile] = ["url", "token_file"].map((key) => config.get(...EXTRA, key));
      if (!url) return checkHermes(hermesHome, home);
      remote = { url: String(url), tokenFile: String(tokenFile) };
      secrets.push(String(tokenFile));
      return [...checkHermes(hermesHome, home), ...(await checkRemoteBridge(String(url), String(tokenFile)))];
    });
  }
  let hasJoined = false;
  await add("bridge", () => {
    const joined = readJoined(home);
    if (!joined) return [];
    hasJoined = true;
    secrets.push(joined.tokenFile);
    return joined.tokenFile === remote?.tokenFile
      ? []
      : checkRemoteBridge(joined.url, joined.tokenFile, "joined");
  });
  if (!remote && (usesHermes || !hasJoined)) {
    const gateway = usesHermes ? (profileOf(hermesHome) ?? "default") : undefined;
    const hasRun = existsSync(homeFiles(home).database);
    await add("bridge", () => checkStart(home, usesHermes && hasRun));
    if (!hasNoBridge()) await add("bridge", () => checkBridge(home, gateway));
  }
  if (!hasNoBridge()) await add("chats", () => checkChats(home));
  await add("agents", () => checkAgents(home, !hasNoBridge()));
  await add("acp", () => checkAcp(home));
  await add("file-modes", () => checkModes(home, secrets));
  await add("database-size", () => checkSize(home));
  if (flags.ping && !hasNoBridge()) await add("ping", () => ping(remote ?? {}, flags.wait, tell));
  return findings;
}

async function checkBridge(home: string, localGateway: string | undefined): Promise<Finding[]> {
  const { publicUrl, agents = [] } = readSettings(home);
  const access = hostAccess();
  const connect = "Run `shonin init`.";
  try {
    return await withBridge(access, async (client) => {
      const { gateways } = await client.call("status", {});
      const findings = [
        ...(await checkAddresses(typeof access.url === "string" ? access.url : access.url(), publicUrl)),
        ...checkGateways(gateways, localGateway),
        ...(await checkDevices(client, publicUrl)),
      ];
      if (localGateway || agents.length > 0 || gateways.some(({ linked }) => linked)) return findings;
      // An issued credential may be that of an agent on another host, which connects only to ask.
      const report =
        (await client.call("credentials.list", {})).length > 0 && gateways.length === 0 ? warning : error;
      return [...findings, report("sources", "No gateway is linked, and no agent is connected.", connect)];
    });
  } catch (cause) {
    if (!(cause instanceof ShoninError) || cause.code !== "bridge_unreachable") throw cause;
    const start = `The gateway starts it. If the gateway runs, see ${homeFiles(home).log}, or run \`shonin serve\`.`;
    return [explainSilence(home, localGateway ? start : connect)];
  }
}
