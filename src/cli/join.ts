// The terminal's side of `invite`, `join` and `leave`.

import { createHash, randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { basename, join as joinPath } from "node:path";
import { readToken } from "../agents/access.js";
import { PROFILES } from "../agents/profiles/index.js";
import { commandLine } from "../agents/quote.js";
import { HttpClient, postRepeatable } from "../client/http.js";
import { hostAccess, withBridge } from "../home/access.js";
import { readAddress } from "../home/address.js";
import { writeAtomically } from "../home/files.js";
import { type Joined, readJoined } from "../home/joined.js";
import { homeFiles, shoninHome } from "../home/paths.js";
import { ensureBridge } from "../launch/starter.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { isLoopback } from "../server/hosts.js";
import { flagsInForce } from "../setup/connect.js";
import { healthAt } from "../setup/doctor/bridge.js";
import { span } from "./describe.js";
import { type JsonOption, note, print } from "./output.js";

export async function invite(name: string, flags: JsonOption & { gateway?: boolean }): Promise<void> {
  const home = shoninHome();
  // A terminal that is paired with a bridge elsewhere invites to that one.
  if (typeof hostAccess().url !== "string") {
    const joined = readJoined(home);
    if (joined)
      throw new ShoninError("failed", `This host has joined ${joined.url}. Run \`shonin invite\` there.`);
    await ensureBridge(home, true);
  }
  const offer = await withBridge(hostAccess(), (client) =>
    client.call("invites.offer", { name, mayLink: flags.gateway }),
  );
  if (!offer.reachable) {
    note(
      "The bridge has no public address, so this link uses loopback. It works for another user of this machine, or through an SSH tunnel. For any other host, first run `shonin reach tailscale` or `shonin reach url URL`.",
    );
  }
  const life = span(Date.parse(offer.expiresAt) - Date.now());
  print(
    flags,
    offer,
    ({ url }) =>
      `On the other host, run:\n\n  ${commandLine(["shonin", "join", url])}\n\nThe link works once, within ${life}.`,
  );
}

export async function join(link: string, flags: JsonOption): Promise<void> {
  const home = shoninHome();
  const { url, code } = partsOf(link);
  const earlier = readJoined(home);
  await checkBridgeAt(url, home);
  const token = `shn_${randomBytes(32).toString("base64url")}`;
  const tokenHash = createHash("sha256").update(token).digest("hex");
  const tokenFile = joinPath(home, `joined-${randomBytes(4).toString("hex")}.token`);
  // First, so that a home which cannot be written does not cost the link.
  writeAtomically(tokenFile, `${token}\n`);
  const redeem = () => postRepeatable(url, "invites.redeem", { code, tokenHash });
  const { credential } = await redeem()
    .catch((error: ShoninError) => (error.code === "bridge_unreachable" ? redeem() : Promise.reject(error)))
    .catch((error) => {
      rmSync(tokenFile);
      throw error;
    });
  writeAtomically(homeFiles(home).joined, JSON.stringify({ url, tokenFile: basename(tokenFile) }));
  if (earlier) await giveUp(earlier);

  if (url.startsWith("http:") && !isLoopback(new URL(url).hostname))
    note(
      `Warning: ${url} is not HTTPS. Anybody on the way can read this host's token and calls, and forge an answer.`,
    );
  noteHooksThatGoElsewhere();
  const hermes = commandLine(["shonin", "setup", "--bridge-url", url, "--token-file", tokenFile]);
  print(flags, { url, id: credential.id, name: credential.name, tokenFile }, () =>
    [
      `Joined. This host's asks now go to ${url}. Next:`,
      `  Connect an agent:  shonin connect ${PROFILES.map(({ id }) => id).join("|")}`,
      ...(credential.mayLink ? [`  Set up Hermes:  ${hermes}`] : []),
      "  Check the whole path:  shonin doctor --ping",
    ].join("\n"),
  );
}

export async function leave(flags: JsonOption): Promise<void> {
  const home = shoninHome();
  const joined = readJoined(home);
  if (!joined) return print(flags, { left: false }, () => "This host has joined no bridge.");
  rmSync(homeFiles(home).joined);
  const revoked = await giveUp(joined);
  print(
    flags,
    { left: true, url: joined.url, revoked },
    ({ url }) => `Left ${url}. Asks go to this host's own bridge again.`,
  );
}

function partsOf(link: string): { url: string; code: string } {
  const parsed = URL.canParse(link) ? new URL(link) : undefined;
  const code = parsed && /^https?:$/.test(parsed.protocol) && /^#join=(\w+)$/.exec(parsed.hash)?.[1];
  if (code) return { url: parsed.origin, code };
  const other = link.includes("#pair=") ? " This one pairs a device: give it to `shonin login`." : "";
  throw new ShoninError(
    "usage",
    `Give the whole link that \`shonin invite\` printed, with its #join= part.${other}`,
  );
}

async function checkBridgeAt(url: string, home: string): Promise<void> {
  const { bridge } = await healthAt(url).catch((cause) => {
    throw new ShoninError(
      "bridge_unreachable",
      `No bridge answers at ${url}: ${messageOf(cause)}. The link is still good.`,
    );
  });
  const own = readAddress(home);
  if (own && (await healthAt(own.url)).bridge === bridge)
    throw new ShoninError(
      "failed",
      "This link is for this host's own bridge. Run the command on the other host.",
    );
}

/** Deletes the token, and tells whether its bridge no longer accepts it. */
async function giveUp({ url, tokenFile }: Joined): Promise<boolean> {
  try {
    await new HttpClient(url, { token: readToken(tokenFile) }).call("invites.leave", {});
    return true;
  } catch (error) {
    if ((error as ShoninError).code === "unauthenticated") return true;
    note(`${url} could not be told. Revoke this host there: \`shonin credentials\` lists it.`);
    return false;
  } finally {
    rmSync(tokenFile, { force: true });
  }
}

function noteHooksThatGoElsewhere(): void {
  for (const profile of PROFILES) {
    try {
      const { url } = flagsInForce(profile, {});
      if (url)
        note(
          `${profile.title} still sends its asks to ${url}. Run \`shonin connect ${profile.id} --no-url\`.`,
        );
    } catch {
      // Settings that cannot be read are for `doctor` to report.
    }
  }
}
