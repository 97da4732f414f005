// How a hook, the MCP server or a script's command reaches the bridge as a source.
import { setTimeout as sleep } from "node:timers/promises";
import { ShoninSource } from "../client/source.js";
import { localUrl, readAddress } from "../home/address.js";
import { readIfPresent, readJsonIfPresent } from "../home/files.js";
import { cliPath, homeFiles, shoninHome } from "../home/paths.js";
import { ShoninError } from "../protocol/errors.js";

export interface BridgeFlags {
  /** SHONIN_HOME unless given. */
  home?: string;
  /** With `tokenFile`: a bridge on another host, or under another user. */
  url?: string;
  tokenFile?: string;
}

const START_MS = 10_000;

export function checkBridgeFlags({ url, tokenFile }: BridgeFlags): void {
  // The host's own token must never be sent to an address that somebody typed.
  if (url && !tokenFile) throw new ShoninError("usage", "--url needs --token-file.");
  if (url && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    throw new ShoninError("usage", "--url needs an http(s) URL.");
  }
}

export function readToken(file: string): string {
  const token = readIfPresent(file)?.trim();
  if (token && /^[!-~]+$/.test(token)) return token;
  throw new ShoninError("failed", `${file} must exist and hold only a source's token.`);
}

/** With `mayStart`, it starts this home's bridge if none runs and an agent has been connected. */
export async function wayTo(flags: BridgeFlags, mayStart = true): Promise<{ url(): string; token: string }> {
  checkBridgeFlags(flags);
  const { url, tokenFile, home = shoninHome() } = flags;
  if (url && tokenFile) return { url: () => url, token: readToken(tokenFile) };
  if (mayStart) await ensureBridge(home);
  localUrl(home);
  return { url: () => localUrl(home), token: readToken(tokenFile ?? homeFiles(home).sourceToken) };
}

/** While its asks wait, it also starts this home's bridge again if that has gone. */
export async function openSource(
  agent: string,
  flags: BridgeFlags & { outageMs?: number } = {},
): Promise<ShoninSource> {
  const { home = shoninHome(), outageMs } = flags;
  const { url, token } = await wayTo(flags);
  const starter = new Starter(home);
  const redial = (): string => {
    if (!flags.url && !readAddress(home)) starter.restart();
    return url();
  };
  return new ShoninSource({ url: redial, token, agent, outageMs });
}

/** Starts this home's bridge if none runs, and either an agent has been connected or it is `wanted` anyway. */
export function ensureBridge(home: string, wanted = false): Promise<void> {
  return new Starter(home, wanted).ensure();
}

/** Of several that start a bridge at once, the lock lets one through. */
class Starter {
  private startedAt = -Infinity;
  private giveUpAt = 0;
  private missedAt = -Infinity;
  private missingSince = 0;

  constructor(
    private readonly home: string,
    private readonly wanted = false,
  ) {}

  /** Returns when a bridge runs, or when there is none to wait for. */
  async ensure(): Promise<void> {
    if (readAddress(this.home) || !this.spawn()) return;
    this.giveUpAt = performance.now() + START_MS;
    while (!readAddress(this.home) && performance.now() < this.giveUpAt) await sleep(25);
  }

  /** Whoever ran the last bridge gets a few seconds to bring it back, with their own flags. */
  restart(): void {
    const now = performance.now();
    if (now - this.missedAt > START_MS / 2) this.missingSince = now;
    this.missedAt = now;
    if (now - this.missingSince > 3000 && now - this.startedAt > START_MS) this.spawn();
  }

  private spawn(): boolean {
    const settings = readJsonIfPresent<{ agents?: string[] }>(homeFiles(this.home).settings);
    if (!this.wanted && !settings?.agents?.length) return false;
    this.startedAt = performance.now();
    process
      .getBuiltinModule("node:child_process")
      .spawn(process.execPath, [cliPath, "serve", "--managed"], {
        cwd: this.home,
        env: { ...process.env, SHONIN_HOME: this.home },
        detached: true,
        stdio: "ignore",
      })
      .on("error", () => {})
      // It failed, or lost the lock to one that is about to serve.
      .on("exit", () => {
        this.giveUpAt = Math.min(this.giveUpAt, performance.now() + 2000);
      })
      .unref();
    return true;
  }
}
