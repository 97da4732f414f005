// The part of `init` that sets up a way to the phone, and waits until the phone has come that way.
import { setTimeout as sleep } from "node:timers/promises";
import { type Device, ShoninError } from "../../client/index.js";
import { readJsonIfPresent } from "../../home/files.js";
import { homeFiles } from "../../home/paths.js";
import { readSettings, updateSettings } from "../../home/settings.js";
import { asHost } from "../../launch/as-host.js";
import { setUpTailscale, setUpUrl, tailscaleRuns } from "../addresses.js";
import { CHAT_RISKS, readBotToken, setUpNtfy, setUpTelegram } from "../chats.js";
import { refreshBridge } from "../host-bridge.js";
import { describeOffer, qrCodeOf } from "../offer.js";
import type { Dialogue } from "./dialogue.js";
import type { InitFlags } from "./init.js";

type Way = NonNullable<InitFlags["reach"]>;

export interface Reach {
  name: Way | "paired";
  /** What the phone opens. */
  url?: string;
  code?: string;
  /** Set if a device is yet to pair, which it can do until then. */
  expiresAt?: string;
}

const POLL_MS = 250;

/** The paired devices and chats, apart from this terminal. */
export async function otherDevices(home: string): Promise<Device[]> {
  const own = readJsonIfPresent<{ device: string }>(homeFiles(home).device)?.device;
  return (await asHost((client) => client.call("devices.list", {}))).filter(({ id }) => id !== own);
}

export async function reachPhone(
  home: string,
  paired: Device[],
  flags: InitFlags,
  talk: Dialogue,
): Promise<Reach> {
  talk.heading("Your phone");
  const names = paired.map(({ name }) => name);
  if (names.length > 0 && !flags.reach) {
    talk.say(`Already paired: ${names.join(", ")}.`);
    if (!(await talk.agrees("Add another device?", false))) return { name: "paired" };
  }
  if (flags.reach || !talk.isInteractive) return setUp(flags.reach ?? "link", home, flags, talk);
  for (;;) {
    const way = await talk.pick(await menu(home));
    try {
      return await setUp(way, home, flags, talk);
    } catch (error) {
      if (!(error instanceof ShoninError) || talk.wasStopped) throw error;
      talk.say(`\n${error.message}\nTry again, or pick another way.`);
    }
  }
}

export async function waitForPairing(home: string, known: Device[], until: number): Promise<Device> {
  for (; Date.now() < until; await sleep(POLL_MS)) {
    const added = (await otherDevices(home)).find(({ id }) => !known.some((each) => each.id === id));
    if (added) return added;
  }
  throw new ShoninError(
    "failed",
    "No device was paired in time. All else is set up, so run `shonin init` again for a new code.",
  );
}

/** What needs least of the person comes first. */
async function menu(home: string): Promise<[Way, string][]> {
  const { publicUrl } = readSettings(home);
  const hasTailscale = await tailscaleRuns();
  const when = (isSo: unknown, ...options: [Way, string][]): [Way, string][] => (isSo ? options : []);
  return [
    ...when(publicUrl, ["link", `The address that you have set, ${publicUrl}.`]),
    ...when(
      hasTailscale,
      ["tailscale", "Tailscale: the full app, for a phone on your Tailscale network."],
      ["funnel", "Tailscale Funnel: the full app, at a public address. The phone needs no Tailscale."],
    ),
    ["telegram", "Telegram: allow, deny and answer questions in a chat with a bot of your own."],
    ["ntfy", "ntfy: allow and deny from a notification. It needs no account."],
    ["url", "An HTTPS address from your own proxy or tunnel: the full app."],
    [
      "lan",
      "The local network, with a self-signed certificate. It has no notifications, and may not work on an iPhone.",
    ],
    ...when(!publicUrl, ["link", "No phone for now: a browser on this machine."]),
  ];
}

async function setUp(way: Way, home: string, flags: InitFlags, talk: Dialogue): Promise<Reach> {
  if (way === "telegram") return telegram(flags, talk);
  if (way === "ntfy") {
    const reach = await ntfy(flags, talk);
    if (reach) return reach;
  }
  if (way === "tailscale" || way === "funnel") await setUpTailscale({ funnel: way === "funnel" });
  if (way === "url")
    await setUpUrl(flags.publicUrl ?? (await talk.line("The address, such as https://shonin.example: ")));
  if (way === "lan" && !readSettings(home).lan) {
    updateSettings(home, { lan: true });
    await refreshBridge(home, true);
  }
  const offer = await asHost((client) => client.call("pairing.offer", {}));
  talk.say(await describeOffer(offer));
  return { name: way, url: offer.url, code: offer.code, expiresAt: offer.expiresAt };
}

async function telegram({ tokenFile, apiUrl }: InitFlags, talk: Dialogue): Promise<Reach> {
  talk.say(CHAT_RISKS.telegram);
  if (!tokenFile)
    talk.say("In Telegram, send /newbot to @BotFather. It asks for a name, and gives you a token.");
  const token = tokenFile
    ? readBotToken(tokenFile)
    : await talk.line("Paste the token. It is not shown: ", true);
  const offer = await setUpTelegram(token, { apiUrl });
  talk.say(`${await qrCodeOf(offer.url)}\nScan this or open ${offer.url}, and press Start.`);
  return { name: "telegram", ...offer };
}

/** Without buttons nobody can answer there, and it gives nothing. */
async function ntfy(flags: InitFlags, talk: Dialogue): Promise<Reach | undefined> {
  talk.say(CHAT_RISKS.ntfy);
  if (flags.buttons ?? talk.isInteractive) talk.say(CHAT_RISKS.ntfyButtons);
  const buttons = flags.buttons ?? (await talk.agrees("Add Allow and Deny buttons?", false));
  const { url, lastError } = await setUpNtfy({ server: flags.server, topic: flags.topic, buttons });
  if (lastError) throw new ShoninError("failed", `ntfy is on, but does not work yet. ${lastError}`);
  talk.say(`${await qrCodeOf(url)}\nIn the ntfy app, subscribe to ${url}`);
  if (talk.isInteractive) await talk.line("Press Enter once you have subscribed. ");
  if (buttons) return { name: "ntfy", url };
  talk.say("ntfy will only alert you, so pair a browser to answer in.");
  return undefined;
}
