/** As typed, not as a URL parser would normalise it, so that a look-alike in it is escaped rather than encoded. */
export function hostOf(url: string): string | undefined {
  const authority = /^[a-z][a-z\d+.-]*:\/\/([^/?#\s]+)/i.exec(url)?.[1];
  // Programs disagree on where a backslash ends the host.
  return authority?.includes("\\") ? authority : authority?.slice(authority.lastIndexOf("@") + 1);
}

/** The host and the path, without the scheme, the password and the query. */
export function addressOf(url: string): string {
  const path = /^[^/]*\/\/[^/?#]*([^?#]*)/.exec(url)?.[1] ?? "";
  return (hostOf(url) ?? url) + (path === "/" ? "" : path);
}

/** The name that a rule is compared with: in lower case, with no port and no final dot. */
export function domainOf(host: string): string {
  return host.toLowerCase().replace(/\.?(?::\d*)?$/, "");
}

export function isLocalHost(host: string): boolean {
  return /^(?:(?:[\w-]+\.)*localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\])$/.test(domainOf(host));
}

/** These hand out a cloud machine's credentials. */
export function isMetadataHost(host: string): boolean {
  return /^(?:169\.254\.\d+\.\d+|metadata\.google\.internal)$/.test(domainOf(host));
}
