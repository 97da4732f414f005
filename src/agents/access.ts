// How a hook, the MCP server or a script's command reaches the bridge as a source.

import { ShoninSource } from "../client/source.js";
import { localUrl } from "../home/address.js";
import { readIfPresent } from "../home/files.js";
import { readJoined } from "../home/joined.js";
import { homeFiles, shoninHome } from "../home/paths.js";
import { ensureBridge, reviverOf } from "../launch/starter.js";
import { ShoninError } from "../protocol/errors.js";

/** A bridge that has been away this long is not restarting, and the agent's own prompt is the better hope. */
export const OUTAGE_MS = 30_000;
/** The bridge keeps less than this of a call's output. */
export const OUTPUT_LENGTH = 16_000;

export interface BridgeFlags {
  /** SHONIN_HOME unless given. */
  home?: string;
  /** With `tokenFile`: a bridge on another host, or under another user. */
  url?: string;
  tokenFile?: string;
}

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

/** Flags that name no bridge and no token mean the bridge that this home has joined, if it has joined one. */
function withJoined(flags: BridgeFlags): BridgeFlags {
  return flags.url || flags.tokenFile ? flags : { ...flags, ...readJoined(flags.home ?? shoninHome()) };
}

/** With `mayStart`, it starts this home's bridge if none runs and an agent has been connected. */
export async function wayTo(flags: BridgeFlags, mayStart = true): Promise<{ url(): string; token: string }> {
  checkBridgeFlags(flags);
  const { url, tokenFile, home = shoninHome() } = withJoined(flags);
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
  const chosen = withJoined(flags);
  const { url, token } = await wayTo(chosen);
  const revive = reviverOf(home);
  const redial = (): string => {
    if (!chosen.url) revive();
    return url();
  };
  return new ShoninSource({ url: redial, token, agent, outageMs });
}
