// A pairing code, as a terminal shows it.
import type { PairingOffer } from "../client/index.js";
import { span } from "./describe.js";
import { paint } from "./output.js";

export async function qrCodeOf(url: string): Promise<string> {
  return (await import("uqr")).renderUnicodeCompact(url, { border: 2 });
}

export async function describeOffer({ code, url, expiresAt, reachable }: PairingOffer): Promise<string> {
  const life = span(Date.parse(expiresAt) - Date.now());
  const lines = [`Open ${url}`, `or type the code ${paint("yellow", code)}. It works once, within ${life}.`];
  if (reachable) lines.unshift(await qrCodeOf(url));
  else {
    lines.push(
      "",
      "This link cannot work from a phone, which needs an HTTPS address that it can reach.",
      "Give the bridge one with `shonin reach tailscale` or `shonin reach url URL`.",
    );
  }
  return lines.join("\n");
}
