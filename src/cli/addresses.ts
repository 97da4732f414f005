// Gives the bridge its public address, for `reach` and `init`. A running bridge takes it up at once.

import { type Result, ShoninError } from "../client/index.js";
import { hostAccess, withBridge } from "../home/access.js";
import { localUrl, readAddress } from "../home/address.js";
import { shoninHome } from "../home/paths.js";
import { readSettings, type Settings, updateSettings } from "../home/settings.js";
import { ensureBridge } from "../launch/starter.js";
import { PublicUrl } from "../protocol/address.js";
import { messageOf } from "../protocol/errors.js";
import { isLoopback } from "../server/hosts.js";
import { restoreTailscale, serveWithTailscale, tailscaleMode } from "../setup/tailscale.js";
import { note } from "./output.js";

export { tailscaleRuns } from "../setup/tailscale.js";

const FUNNEL_RISK =
  "With Funnel, anybody on the internet can open the pairing page. Only a paired device can see or answer an ask.";

export interface AddressRow {
  name: "tailscale" | "url";
  url: string;
  summary: string;
}

/** It starts this home's bridge if none runs, so that nothing else that has the port is made public. */
export async function setUpTailscale({
  funnel = false,
}: {
  funnel?: boolean;
} = {}): Promise<{ url: string }> {
  const home = shoninHome();
  const { tailscale: earlier, port } = readSettings(home);
  await ensureBridge(home, true);
  const target = localUrl(home);
  const tell = process.stdin.isTTY ? note : undefined;
  const { funnel: isPublic, ...tailscale } = await serveWithTailscale(target, { funnel, earlier, tell });
  if (isPublic) note(`${funnel ? "" : "You have turned Funnel on for this address. "}${FUNNEL_RISK}`);
  // Tailscale forwards to one port, so the next bridge cannot take just any.
  await apply({
    publicUrl: tailscale.url,
    tailscale,
    port: port === 0 ? Number(new URL(target).port) : port,
  });
  return { url: tailscale.url };
}

/** `typed` is where a proxy or tunnel of the person's own serves the bridge. */
export async function setUpUrl(typed: string): Promise<{ url: string }> {
  const parsed = PublicUrl.safeParse(typed.trim());
  if (!parsed.success) throw new ShoninError("usage", `${parsed.error.issues[0]?.message}.`);
  const { origin: url, protocol, hostname } = new URL(parsed.data);
  const { tailscale } = readSettings(shoninHome());
  const replaced = tailscale?.url === url ? undefined : tailscale;
  if (replaced) {
    await restoreTailscale(replaced).catch((error) =>
      note(`Tailscale may still serve the bridge at ${replaced.url}. ${messageOf(error)}`),
    );
  }
  await apply({ publicUrl: url, tailscale: replaced ? undefined : tailscale });
  if (protocol === "http:" || isLoopback(hostname))
    note(
      "A phone cannot use this address. It needs HTTPS, and a name that leads to this machine from outside.",
    );
  return { url };
}

export async function listAddresses(): Promise<AddressRow[]> {
  const { tailscale } = readSettings(shoninHome());
  const url = await currentUrl();
  const rows: AddressRow[] = [];
  if (tailscale) {
    const summaries = {
      serve: "Devices on your Tailscale network can open the receiver here.",
      funnel: "Any device can open the receiver here, through Funnel.",
      none: "Tailscale no longer serves the bridge here. Run `shonin reach tailscale` again.",
    };
    const summary = await tailscaleMode(tailscale).then((mode) => summaries[mode], messageOf);
    rows.push({ name: "tailscale", url: tailscale.url, summary });
  }
  if (url && url !== tailscale?.url)
    rows.push({ name: "url", url, summary: "Your own proxy or tunnel serves the receiver here." });
  return rows;
}

export async function turnAddressOff(name: AddressRow["name"]): Promise<void> {
  const { tailscale } = readSettings(shoninHome());
  const url = await currentUrl();
  const isTailscales = url === tailscale?.url;
  if (name === "url") {
    if (url && isTailscales)
      throw new ShoninError("failed", `${url} is Tailscale's. Run \`shonin reach off tailscale\`.`);
    return apply({ publicUrl: undefined });
  }
  if (!tailscale) return;
  await restoreTailscale(tailscale);
  if (tailscale.before !== "none")
    note(`What you had set up yourself in Tailscale, at ${tailscale.url}, stays.`);
  await apply({ publicUrl: isTailscales ? undefined : url, tailscale: undefined });
}

/** A running bridge has the last word, since a flag of `serve` overrides the settings. */
async function currentUrl(): Promise<string | undefined> {
  const home = shoninHome();
  if (readAddress(home)) {
    const { url, given } = await withBridge(hostAccess(), (client) =>
      client.call("address.get", {}).catch((error: ShoninError) => {
        if (error.code !== "not_found") throw error;
        throw new ShoninError(
          "failed",
          "An older bridge is running. Run `shonin service restart`, and try again.",
        );
      }),
    );
    return given ? url : undefined;
  }
  const { publicUrl } = readSettings(home);
  return publicUrl && new URL(publicUrl).origin;
}

async function apply(changes: Settings & { publicUrl: string | undefined }): Promise<void> {
  const home = shoninHome();
  const old = await currentUrl();
  updateSettings(home, changes);
  let passkeys: Result<"passkeys.list"> | undefined;
  if (readAddress(home)) {
    passkeys = await withBridge(hostAccess(), async (client) => {
      await client.call("address.set", { url: changes.publicUrl ?? null });
      return client.call("passkeys.list", {});
    });
  }
  if (!old || old === changes.publicUrl) return;
  note(`A browser that was paired at ${old} can no longer use that address, and must pair again.`);
  if (passkeys?.some(({ origin }) => origin === old))
    note("Its passkeys work only there. Remove them with `shonin passkey off`, and add new ones.");
}
