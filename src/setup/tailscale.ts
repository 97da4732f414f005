// Has Tailscale serve the bridge, through its own command. What the person serves is never changed for good.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { TailscaleRecord } from "../home/settings.js";
import { messageOf, ShoninError } from "../protocol/errors.js";

/** The macOS app puts no command on PATH. */
const MAC_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
/** The only ports that Funnel takes. Serve keeps to them too, so that the address outlasts a change to Funnel. */
const PORTS = [443, 8443, 10_000];
const ANSWER_MS = 15_000;
const CONSENT_MS = 10 * 60_000;
/** Where Serve or Funnel is not enabled, the command prints a link to the admin console and may wait there. */
const NOT_ENABLED = /not enabled[\s\S]*https:\/\/\S+\s/;

type Mode = TailscaleRecord["before"];

interface Status {
  BackendState?: string;
  Self?: { DNSName?: string };
  CertDomains?: string[] | null;
}

interface ServeConfig {
  TCP?: Record<string, { HTTPS?: boolean }>;
  Web?: Record<string, { Handlers?: Record<string, { Proxy?: string }> }>;
  AllowFunnel?: Record<string, boolean>;
  /** What is served by commands that still run in a terminal. */
  Foreground?: Record<string, ServeConfig>;
}

/** What Tailscale does at one address. */
interface Site {
  url: URL;
  free: boolean;
  /** Where `/` is forwarded to. */
  target: string | undefined;
  /** Whether other paths are served there too. */
  shared: boolean;
  mode: Mode;
}

/** Given Tailscale's own words when it waits for the person. Without one, nothing waits. */
export type Tell = (text: string) => void;

export async function tailscaleRuns(): Promise<boolean> {
  return machineName().then(Boolean, () => false);
}

/** `target` is the bridge's local URL. `earlier` is what the last call gave, if that is still in force. */
export async function serveWithTailscale(
  target: string,
  { funnel, earlier, tell }: { funnel: boolean; earlier?: TailscaleRecord; tell?: Tell },
): Promise<TailscaleRecord & { funnel: boolean }> {
  const name = await machineName();
  const config = await serveConfig();
  const served = Object.keys(config.TCP ?? {}).map(Number);
  const sites = [...PORTS, ...served].map((port) => siteAt(new URL(`https://${name}:${port}`), config));
  const ours = sites.find((each) => earlier && isRecorded(each, earlier));
  const site = ours ?? sites.find((each) => isSame(each.target, target)) ?? sites.find((each) => each.free);
  if (!site) {
    throw failure(
      `Tailscale already serves other things on ports ${PORTS.join(", ")}. Free one (see \`tailscale serve status\`), and try again.`,
    );
  }
  const before = ours && earlier ? earlier.before : site.mode;
  const mode = funnel || before === "funnel" ? "funnel" : "serve";
  if (site.shared && site.mode !== mode) {
    throw failure(
      `Tailscale serves other paths at ${site.url.origin} too, and Funnel is on or off for all of them at once. Change it yourself with \`tailscale ${mode}\`.`,
    );
  }
  if (site.mode !== mode || !isSame(site.target, target)) await change(site.url, mode, target, tell);
  // Some control servers let the command succeed, although no certificate can be had.
  if (!(await ask<Status>("status")).CertDomains?.length) {
    if (site.free) await change(site.url, "none", target);
    throw failure(
      "Your Tailscale network has no HTTPS certificates. Enable them at https://login.tailscale.com/admin/dns, and try again.",
    );
  }
  return { url: site.url.origin, target, before, funnel: mode === "funnel" };
}

/** Puts the address back as it was found, unless the person has put it to another use since. */
export async function restoreTailscale(record: TailscaleRecord): Promise<void> {
  const site = siteAt(new URL(record.url), await serveConfig());
  if (!isRecorded(site, record) || site.mode === record.before) return;
  await change(site.url, record.before, record.target);
}

/** How Tailscale serves that address now. */
export async function tailscaleMode(record: TailscaleRecord): Promise<Mode> {
  await machineName();
  const site = siteAt(new URL(record.url), await serveConfig());
  return isRecorded(site, record) ? site.mode : "none";
}

function isRecorded(site: Site, record: TailscaleRecord): boolean {
  return site.url.origin === record.url && isSame(site.target, record.target);
}

function isSame(written: string | undefined, target: string): boolean {
  return written?.replace("//localhost:", "//127.0.0.1:").replace(/\/$/, "") === target;
}

function siteAt(url: URL, config: ServeConfig): Site {
  const port = url.port || "443";
  const key = `${url.hostname}:${port}`;
  const handlers = (config.TCP?.[port]?.HTTPS && config.Web?.[key]?.Handlers) || {};
  const { "/": root, ...others } = handlers;
  return {
    url,
    free: [config, ...Object.values(config.Foreground ?? {})].every(({ TCP }) => !TCP?.[port]),
    target: root?.Proxy,
    shared: Object.keys(others).length > 0,
    mode: !root ? "none" : config.AllowFunnel?.[key] ? "funnel" : "serve",
  };
}

async function change(url: URL, mode: Mode, target: string, tell?: Tell): Promise<void> {
  const port = `--https=${url.port || 443}`;
  // Without the path, `off` would remove every path of the port.
  const words = mode === "none" ? ["serve", port, "--set-path=/", "off"] : [mode, "--bg", port, target];
  const { said } = await run(words, tell);
  // The exit code does not tell: it is 0 when the feature has yet to be enabled.
  const site = siteAt(url, await serveConfig());
  if (site.mode === mode && (mode === "none" || isSame(site.target, target))) return;
  if (/access denied/i.test(said)) {
    throw failure(
      "Tailscale does not let this user change what it serves. Run `sudo tailscale set --operator=$USER` once, and try again.",
    );
  }
  const next = NOT_ENABLED.test(`${said}\n`) ? "\nOnce it is enabled, run this command again." : "";
  throw failure(`\`tailscale ${words.join(" ")}\` did not take effect. Tailscale says:\n${said}${next}`);
}

async function machineName(): Promise<string> {
  const { BackendState: state, Self } = await ask<Status>("status");
  if (state !== "Running") {
    const reasons: Record<string, string> = {
      NeedsLogin: "is not logged in. Run `tailscale up`",
      Stopped: "is switched off. Run `tailscale up`",
      NeedsMachineAuth: "waits for an administrator to approve this machine. Have it approved",
    };
    throw failure(`Tailscale ${reasons[state ?? ""] ?? "is not connected yet. Wait"}, and try again.`);
  }
  const name = Self?.DNSName?.replace(/\.$/, "");
  if (name && /^[\w.-]+$/.test(name)) return name;
  throw failure(
    "This machine has no Tailscale name. Enable MagicDNS at https://login.tailscale.com/admin/dns, and try again.",
  );
}

function serveConfig(): Promise<ServeConfig> {
  return ask("serve", "status");
}

async function ask<T>(...words: string[]): Promise<T> {
  const { stdout, said } = await run([...words, "--json"]);
  try {
    return JSON.parse(stdout) ?? {};
  } catch {
    throw failure(`\`tailscale ${words.join(" ")}\` failed: ${said || "it gave no answer."}`);
  }
}

/** `said` is both streams, in the order in which they came. */
function run(words: string[], tell?: Tell): Promise<{ stdout: string; said: string }> {
  const program = process.platform === "darwin" && existsSync(MAC_APP) ? MAC_APP : "tailscale";
  const env = { ...process.env, TAILSCALE_BE_CLI: "1" };
  const child = spawn(program, words, { env, stdio: ["ignore", "pipe", "pipe"] });
  let [stdout, said, waits] = ["", "", false];
  let patience = setTimeout(() => child.kill(), ANSWER_MS);
  const hear = (text: string): void => {
    said += text;
    if (waits || words.includes("--json") || !NOT_ENABLED.test(said)) return;
    waits = true;
    tell?.(said.trim());
    clearTimeout(patience);
    patience = setTimeout(() => child.kill(), tell ? CONSENT_MS : 0);
  };
  child.stderr.setEncoding("utf8").on("data", hear);
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    stdout += text;
    hear(text);
  });
  return new Promise<{ stdout: string; said: string }>((resolve, reject) => {
    child.on("close", () => resolve({ stdout, said: said.trim() }));
    child.on("error", (error: NodeJS.ErrnoException) => {
      const missing = "Tailscale is not installed. Get it from https://tailscale.com/download, and log in.";
      reject(failure(error.code === "ENOENT" ? missing : `Cannot run tailscale: ${messageOf(error)}`));
    });
  }).finally(() => clearTimeout(patience));
}

function failure(message: string): ShoninError {
  return new ShoninError("failed", message);
}
