/** How the bridge reaches push services and chats. */
const NETWORK = /^(?:NODE_EXTRA_CA_CERTS|HTTPS?_PROXY|https?_proxy|NO_PROXY|no_proxy)$/;
const BASICS = /^(?:PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|LD_LIBRARY_PATH|SHONIN_LOG_LEVEL)$/;

type Environment = Record<string, string>;

/** Whoever starts a bridge may hold a model provider's keys, which the bridge has no use for. The plugin has the same list. */
export function bridgeEnvironment(home: string): Environment {
  return { ...inherited(BASICS), ...serviceEnvironment(home) };
}

/** A service manager sets the basics itself. */
export function serviceEnvironment(home: string): Environment {
  return { ...inherited(NETWORK), SHONIN_HOME: home };
}

function inherited(names: RegExp): Environment {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      names.test(name) && value ? [[name, value]] : [],
    ),
  );
}
