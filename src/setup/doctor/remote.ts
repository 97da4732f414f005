// On a gateway's host, when the bridge is on another host or under another user.
import { ShoninClient, ShoninError } from "../../client/index.js";
import { readIfPresent } from "../../home/files.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, ok } from "../../protocol/finding.js";
import { healthAt } from "./bridge.js";

export async function checkRemoteBridge(url: string, tokenFile: string): Promise<Finding[]> {
  try {
    await healthAt(url);
  } catch (cause) {
    const fix = "Start `shonin serve` there, or correct the address with `shonin setup --bridge-url URL`.";
    return [error("bridge", `No bridge answers at ${url}: ${messageOf(cause)}.`, fix)];
  }
  const reached = ok("bridge", `A bridge answers at ${url}. Run \`shonin doctor\` there to check the rest.`);
  try {
    const token = readIfPresent(tokenFile)?.trim();
    if (!token) throw new ShoninError("failed", "The file is missing or empty.");
    (await new ShoninClient({ url, identity: { token }, watch: false, reconnect: false }).connect()).close();
    return [reached, ok("bridge-token", `It accepts the token in ${tokenFile}.`)];
  } catch (cause) {
    const fix =
      "Run `shonin credentials issue NAME --out FILE` on the bridge's host, and put that file in its place.";
    return [
      reached,
      error("bridge-token", `The token in ${tokenFile} does not work. ${messageOf(cause)}`, fix),
    ];
  }
}
