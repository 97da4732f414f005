// `shonin init`: the whole first run. Each part does nothing where it is done already, so it is safe to run again.
import { readJoined } from "../../home/joined.js";
import { homeFiles, shoninHome } from "../../home/paths.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Finding } from "../../protocol/finding.js";
import { ping } from "../../setup/doctor/ping.js";
import { describeFinding } from "../doctor.js";
import { refreshBridge } from "../host-bridge.js";
import type { PlanFlags } from "../install.js";
import { print } from "../output.js";
import { connectAgents } from "./agents.js";
import { Dialogue } from "./dialogue.js";
import { offerService, offerStarter } from "./offers.js";
import { otherDevices, type Reach, reachPhone, waitForPairing } from "./phone.js";

export interface InitFlags extends PlanFlags {
  /** Every agent that is installed, unless given. */
  agents?: string[] | false;
  profile?: string;
  asksOnly?: boolean;
  port?: number;
  starter?: boolean;
  service?: boolean;
  reach?: "telegram" | "ntfy" | "tailscale" | "funnel" | "url" | "lan" | "link";
  publicUrl?: string;
  tokenFile?: string;
  apiUrl?: string;
  server?: string;
  topic?: string;
  buttons?: boolean;
  test: boolean;
  wait: number;
}

export async function init(given: InitFlags): Promise<void> {
  const home = shoninHome();
  const talk = new Dialogue(given);
  const flags = { ...given, reach: wayIn(given, talk) };
  const connected = await connectAgents(home, flags, talk);
  const { agents, findings } = connected;
  const changes = connected.changes.map(({ path, summary }) => ({ path, summary }));
  if (flags.dryRun) return finish(flags, { changed: false, changes, findings }, "Nothing was changed.");
  const joined = readJoined(home);
  if (joined && !agents.includes("hermes")) {
    const closing = `This host's asks go to ${joined.url}, which has the devices and the rules. \`shonin doctor --ping\` sends a test ask.`;
    return finish(flags, { changed: changes.length > 0, changes, agents, findings }, closing);
  }

  await refreshBridge(
    home,
    flags.port !== undefined && changes.some(({ path }) => path === homeFiles(home).settings),
  );
  const service = await offerService(home, flags.service, talk);
  const starter = await offerStarter(home, flags.starter, talk);
  const known = await otherDevices(home);
  const reach = await reachPhone(home, known, flags, talk);
  const result = { changed: changes.length > 0, changes, agents, service, starter, reach, findings };
  if (!flags.test)
    return finish(flags, { ...result, answered: false }, "Set up. `shonin doctor --ping` sends a test ask.");

  if (reach.expiresAt) await awaitDevice(reach.expiresAt);
  const tested = await ping({}, flags.wait, (text) => talk.say(text));
  findings.push(...tested.filter(({ level }) => level !== "ok"));
  const answered = tested.every(({ level }) => level === "ok");
  const closing = answered
    ? `${tested[0]?.message}${agents.length > 0 ? " Start your agents anew, in the usual way." : ""}`
    : "";
  finish(flags, { ...result, answered }, closing);
  if (!answered) process.exitCode = 1;

  async function awaitDevice(expiresAt: string): Promise<void> {
    talk.say("Waiting for the device…");
    const until = Math.min(Date.parse(expiresAt), Date.now() + flags.wait * 1000);
    talk.say(`Paired ${(await waitForPairing(home, known, until)).name}.`);
  }
}

/** A flag that belongs to one way chooses that way. All of this is checked before anything changes. */
function wayIn(flags: InitFlags, talk: Dialogue): InitFlags["reach"] {
  const implied = (
    [
      ["telegram", flags.tokenFile ?? flags.apiUrl],
      ["ntfy", flags.server ?? flags.topic ?? flags.buttons],
      ["url", flags.publicUrl],
    ] as const
  ).flatMap(([way, flag]) => (flag ? [way] : []));
  const [way, other] = new Set([...(flags.reach ? [flags.reach] : []), ...implied]);
  if (other)
    throw new ShoninError(
      "usage",
      `These flags are for two ways, ${way} and ${other}. Add the second later, with \`shonin reach\`.`,
    );
  const missing =
    (way === "telegram" && !flags.tokenFile && "--token-file") ||
    (way === "url" && !flags.publicUrl && "--public-url");
  if (missing && !talk.isInteractive) throw new ShoninError("usage", `--reach ${way} needs ${missing}.`);
  return way;
}

function finish(
  flags: InitFlags,
  result: { findings: Finding[]; reach?: Reach } & Record<string, unknown>,
  closing: string,
): void {
  const left =
    result.findings.length > 0 ? ["", "Left for you to do:", ...result.findings.map(describeFinding)] : [];
  print(flags, result, () => ["", closing, ...left].join("\n"));
}
