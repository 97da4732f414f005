// Hermes's API server carries `shonin run`. It is switched on in `.env`.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { readIfPresent } from "../home/files.js";
import { planEdits } from "./edit-file.js";
import { ownerFor, profileOf, readConfig, rootOf } from "./hermes-home.js";
import type { Plan } from "./plan.js";
import type { Edit, SettingsFile } from "./settings-file.js";

const HERMES_DEFAULT_PORT = 8642;
const LOOPBACK = "127.0.0.1";

export async function planApiServer(home: string, hermesHome: string, config: SettingsFile): Promise<Plan> {
  // Hermes drops a profile that shares a gateway if it opens a port of its own.
  if (sharesGateway(hermesHome)) return [];
  const configured = (...at: string[]) =>
    config.get("platforms", "api_server", ...at) ?? config.get("gateway", "platforms", "api_server", ...at);
  const sparePort = await findSparePort(hermesHome);

  function edits(theirs: SettingsFile, current: SettingsFile): Edit[] {
    const enabled =
      /^(1|true|yes|on)$/i.test(String(theirs.get("API_SERVER_ENABLED"))) || configured("enabled");
    const hasKey = theirs.get("API_SERVER_KEY") || configured("extra", "key");
    if (enabled && hasKey) return [];
    const wanted: Record<string, unknown> = enabled ? {} : { API_SERVER_ENABLED: "true" };
    if (!hasKey) wanted.API_SERVER_KEY = current.get("API_SERVER_KEY") || randomBytes(32).toString("hex");

    // A key in `.env` is enough for Hermes to serve, so with one there the address is already in use.
    if (!theirs.get("API_SERVER_KEY")) {
      const host = theirs.get("API_SERVER_HOST") || configured("extra", "host");
      if (host && ![LOOPBACK, "localhost", "::1"].includes(String(host))) wanted.API_SERVER_HOST = LOOPBACK;
      if (!theirs.get("API_SERVER_PORT") && !configured("extra", "port")) {
        // After an earlier setup, what holds the port may be this very gateway.
        const port = current.get("API_SERVER_KEY") ? current.get("API_SERVER_PORT") : sparePort;
        if (port) wanted.API_SERVER_PORT = port;
      }
    }
    return Object.entries(wanted).map(([name, set]) => ({ at: [name], set }));
  }
  return planEdits({
    home,
    owner: ownerFor(hermesHome),
    path: join(hermesHome, ".env"),
    format: "env",
    edits,
  });
}

function sharesGateway(hermesHome: string): boolean {
  if (!profileOf(hermesHome)) return false;
  const root = readConfig(rootOf(hermesHome));
  return Boolean(root.get("multiplex_profiles") ?? root.get("gateway", "multiplex_profiles"));
}

/** Undefined if Hermes's default will do. That one is left to the default profile, running or not. */
async function findSparePort(hermesHome: string): Promise<string | undefined> {
  if (!profileOf(hermesHome) && (await isPortFree(HERMES_DEFAULT_PORT))) return undefined;
  const root = rootOf(hermesHome);
  const profiles = join(root, "profiles");
  const homes = [
    root,
    ...(existsSync(profiles) ? readdirSync(profiles) : []).map((name) => join(profiles, name)),
  ];
  const taken = homes
    .map((folder) => join(folder, ".env"))
    .map((path) => existsSync(path) && /API_SERVER_PORT\W+(\d+)/.exec(readIfPresent(path) ?? "")?.[1]);
  // Hermes's webhook listeners default to the ports just above its API server's.
  for (let port = 8660; port < 9000; port++) {
    if (!taken.includes(String(port)) && (await isPortFree(port))) return String(port);
  }
  return undefined;
}

export function isPortFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once("error", () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
