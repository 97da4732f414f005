// Which names and addresses are this machine's.
import { BlockList, isIP, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Interfaces of containers, virtual machines and VPNs, which a phone on the Wi-Fi cannot reach. */
const VIRTUAL =
  /^(docker|br-|bridge|veth|virbr|vmnet|vboxnet|lx[cd]br|podman|cni|u?tun|tap|wg|tailscale|zt)/i;
const HOME_NETWORKS = [/^192\.168\./, /^10\./, /^172\.(1[6-9]|2\d|3[01])\./, /./];

/** A URL writes an IPv6 address in brackets; sockets and certificates do not. */
export function bare(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

export function inUrl(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

export function isAddress(host: string): boolean {
  return isIP(bare(host)) !== 0;
}

export function isLoopback(host: string): boolean {
  const address = bare(host);
  if (!isIP(address)) return /(^|\.)localhost\.?$/.test(host);
  return LOOPBACK.check(address, isIPv6(address) ? "ipv6" : "ipv4");
}

export function isEveryAddress(host: string): boolean {
  return host === "0.0.0.0" || bare(host) === "::";
}

/** `*.example.com` covers every name under that domain, and not the domain itself. */
export function isListed(name: string, patterns: readonly string[]): boolean {
  return patterns.some((written) => {
    const pattern = written.toLowerCase();
    return pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern;
  });
}

/** The address most likely to be the one that the local network knows, if there is any. */
export function lanAddress(interfaces = networkInterfaces()): string | undefined {
  const addresses = Object.entries(interfaces)
    .flatMap(([name, entries]) => (VIRTUAL.test(name) ? [] : (entries ?? [])))
    .filter(
      ({ family, internal, address }) => family === "IPv4" && !internal && !address.startsWith("169.254."),
    )
    .map(({ address }) => address);
  return HOME_NETWORKS.flatMap((network) => addresses.filter((address) => network.test(address)))[0];
}
