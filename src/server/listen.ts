import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Settings } from "../home/settings.js";
import { DEFAULT_PORT } from "../protocol/constants.js";
import { messageOf, ShoninError } from "../protocol/errors.js";

export interface Addresses {
  /** Plain HTTP, for the plugin, the hooks and the command line on this host. */
  localUrl: string;
  /** The origin that devices use, with no slash at its end. */
  publicUrl: string;
  /** Whether a phone could use `publicUrl`. */
  reachable: boolean;
}

/** Opens the listeners that the settings ask for. `adopt` is given each server before it listens. */
export async function listen(
  settings: Settings,
  _home: string,
  adopt: (server: Server) => void,
): Promise<Addresses> {
  const { port = DEFAULT_PORT, host = "127.0.0.1" } = settings;
  const server = createServer();
  adopt(server);
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const why = inUse ? "it is in use. Choose another with --port" : messageOf(error);
    throw new ShoninError("failed", `Cannot listen on port ${port} of ${host}: ${why}.`);
  }
  const localUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const publicUrl = settings.publicUrl ? new URL(settings.publicUrl).origin : localUrl;
  return { localUrl, publicUrl, reachable: publicUrl.startsWith("https:") };
}
