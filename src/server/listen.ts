import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import type { Settings } from "../home/settings.js";
import { DEFAULT_PORT } from "../protocol/constants.js";
import { messageOf, ShoninError } from "../protocol/errors.js";
import { httpsServer } from "./certificate.js";
import { bare, inUrl, isEveryAddress, isLoopback, lanAddress } from "./hosts.js";
import { selfSigned } from "./self-signed.js";

export interface Addresses {
  /** Plain HTTP, for the plugin, the hooks and the command line on this host. */
  localUrl: string;
  /** The origin that devices use, with no slash at its end. */
  publicUrl: string;
  /** Whether a phone could use `publicUrl`. */
  reachable: boolean;
  /** The host names that requests may use, besides `localhost` and addresses. */
  names: string[];
  /** Whether a proxy on this host stands in front of plain HTTP. */
  proxied: boolean;
}

const LOCAL = "127.0.0.1";

/**
 * Opens the listeners that the settings ask for. `adopt` is given each server before it listens. The result gives
 * their addresses under any public URL, which can change while they listen.
 */
export async function listen(
  settings: Settings,
  home: string,
  adopt: (server: Server) => void,
): Promise<(publicUrl: string | undefined) => Addresses> {
  const { port = DEFAULT_PORT, httpsPort = port && port + 1, host } = settings;
  const address = host === undefined ? undefined : await addressOf(host);
  const https = await prepareHttps(settings, home, address);

  // Binding to an address does no I/O, so no connection is accepted until this function has returned.
  const open = (server: Server, port: number, address: string | undefined, flag: string): Promise<number> => {
    adopt(server);
    return bind(server, port, address, flag);
  };
  const plainPort = await open(createServer(), port, address ?? LOCAL, "--port");
  if (address && address !== LOCAL && !isEveryAddress(address)) {
    await open(createServer(), plainPort, LOCAL, "--port");
  }
  const localUrl = `http://${LOCAL}:${plainPort}`;
  const httpsUrl =
    https && `https://${inUrl(https.name)}:${await open(https.server, httpsPort, address, "--https-port")}`;

  return (publicUrl) => {
    const url = new URL(publicUrl ?? httpsUrl ?? localUrl);
    const isServedBeyondLoopback = publicUrl !== undefined || !address || !isLoopback(address);
    return {
      localUrl,
      publicUrl: url.origin,
      reachable:
        url.protocol === "https:" &&
        isServedBeyondLoopback &&
        !isLoopback(url.hostname) &&
        !isEveryAddress(url.hostname),
      names: [
        url.hostname,
        ...(https?.names ?? []),
        ...(host ? [host, hostname()] : []),
        ...(settings.allowedHosts ?? []),
      ],
      proxied: publicUrl !== undefined,
    };
  };
}

async function addressOf(host: string): Promise<string> {
  try {
    return (await lookup(bare(host))).address;
  } catch {
    throw new ShoninError("failed", `Cannot listen on ${host}: it is neither an address nor a known name.`);
  }
}

/** The HTTPS server, if one is asked for, and the name by which devices should call it. */
async function prepareHttps(
  { tls, lan, publicUrl }: Settings,
  home: string,
  address: string | undefined,
): Promise<{ server: Server; name: string; names: string[] } | undefined> {
  if (tls) {
    const { server, names } = httpsServer(tls);
    const exact = names.filter((name) => !name.startsWith("*"));
    const name = exact.find((each) => !isLoopback(each)) ?? exact[0];
    if (name || publicUrl) return { server, names, name: name ?? LOCAL };
    throw new ShoninError("failed", `${tls.certFile} names no single host. Say which with --public-url.`);
  }
  if (!lan) return undefined;
  const name = address && !isEveryAddress(address) ? address : (lanAddress() ?? LOCAL);
  const { server } = httpsServer(await selfSigned(home, name));
  return { server, name, names: [`${hostname().split(".")[0]}.local`] };
}

/** Without an address it listens on all of them. It gives the port that it got. */
async function bind(
  server: Server,
  port: number,
  address: string | undefined,
  flag: string,
): Promise<number> {
  try {
    await once(server.listen(port, address), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const reasons: Record<string, string> = {
      EADDRINUSE: `it is in use. Choose another with ${flag}`,
      EACCES: `this user may not use it. Choose one above 1023 with ${flag}`,
      EADDRNOTAVAIL: "this machine has no such address. Check --host",
    };
    const why = reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new ShoninError(
      "failed",
      `Cannot listen on port ${port}${address ? ` of ${address}` : ""}: ${why}.`,
    );
  }
}
