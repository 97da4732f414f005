// On an agent's host, when the bridge is on another host or under another user.
import { ShoninClient, ShoninError } from "../../client/index.js";
import { readIfPresent } from "../../home/files.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, ok } from "../../protocol/finding.js";
import { healthAt } from "./bridge.js";

/** What to do when the bridge does not answer, and when it refuses the token. */
const FIXES = {
  gateway: {
    silent: "Start `shonin serve` there, or correct the address with `shonin setup --bridge-url URL`.",
    refused:
      "Run `shonin credentials issue NAME --out FILE` on the bridge's host, and put that file in its place.",
  },
  joined: {
    silent: "Run `shonin service start` there. To use this host's own bridge instead, run `shonin leave`.",
    refused: "Run `shonin invite NAME` on the bridge's host, and `shonin join LINK` here.",
  },
};

export async function checkRemoteBridge(
  url: string,
  tokenFile: string,
  how: keyof typeof FIXES = "gateway",
): Promise<Finding[]> {
  try {
    await healthAt(url);
  } catch (cause) {
    return [error("bridge", `No bridge answers at ${url}: ${messageOf(cause)}.`, FIXES[how].silent)];
  }
  const reached = ok("bridge", `A bridge answers at ${url}. Run \`shonin doctor\` there to check the rest.`);
  try {
    const token = readIfPresent(tokenFile)?.trim();
    if (!token) throw new ShoninError("failed", "The file is missing or empty.");
    (await new ShoninClient({ url, identity: { token }, watch: false, reconnect: false }).connect()).close();
    return [reached, ok("bridge-token", `It accepts the token in ${tokenFile}.`)];
  } catch (cause) {
    return [
      reached,
      error(
        "bridge-token",
        `The token in ${tokenFile} does not work. ${messageOf(cause)}`,
        FIXES[how].refused,
      ),
    ];
  }
}
