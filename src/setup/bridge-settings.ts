// The part of `setup` that is about how the bridge listens.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { homeFiles } from "../home/paths.js";
import { checkSettings, readSettings, type Settings, updateSettings } from "../home/settings.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { differences, type Plan } from "./plan.js";

/** An option that is absent keeps its earlier value; `false` switches it off. */
export interface ListenOptions {
  port?: number;
  httpsPort?: number;
  publicUrl?: string | false;
  lan?: boolean;
  tls?: false;
  tlsCert?: string;
  tlsKey?: string;
}

export function planBridgeSettings(home: string, options: ListenOptions): Plan {
  const { port, httpsPort, publicUrl, lan } = options;
  const given = Object.entries({ port, httpsPort, publicUrl, lan, tls: certificate(options) ?? options.tls });
  const changes: Settings = Object.fromEntries(
    given
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, value === false ? undefined : value]),
  );
  const old = readSettings(home);
  const summary = differences(old, checkSettings({ ...old, ...changes }, "The new settings"));
  if (summary.length === 0) return [];
  return [{ path: homeFiles(home).settings, summary, apply: () => updateSettings(home, changes) }];
}

function certificate({ tlsCert, tlsKey }: ListenOptions): Settings["tls"] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (!tlsCert || !tlsKey) throw new ShoninError("usage", "--tls-cert and --tls-key go together.");
  try {
    createSecureContext({ cert: readFileSync(tlsCert), key: readFileSync(tlsKey) });
  } catch (error) {
    throw new ShoninError("failed", `Cannot use ${tlsCert} with ${tlsKey}: ${messageOf(error)}`);
  }
  return { certFile: resolve(tlsCert), keyFile: resolve(tlsKey) };
}
