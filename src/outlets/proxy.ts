import { getProxyForUrl } from "proxy-from-env";

/** The proxy that HTTPS_PROXY and NO_PROXY give for this address. Plain HTTP is never sent through one. */
export function proxyFor(url: string): string | undefined {
  return (url.startsWith("https:") && getProxyForUrl(url)) || undefined;
}
