import { onTestFinished } from "vitest";
import { ShoninSource } from "../../src/client/index.js";

/** A program on the socket, which is closed when the test ends. */
export function sourceOf(bridge, options = {}) {
  const source = new ShoninSource({ url: () => bridge.url, token: bridge.token("source"), ...options });
  onTestFinished(() => source.close());
  return source;
}

/** Raises a command, a call or a whole request. Gives the ask as it then stands, and the promise of its outcome. */
export async function raise(source, phone, what, options = {}) {
  const call = typeof what === "string" ? { tool: "Bash", arguments: { command: what } } : what;
  let outcome;
  const id = await new Promise((resolve, reject) => {
    outcome = source.ask({
      ...(what.question ? what : { call }),
      onRaised: ({ ask }) => resolve(ask),
      ...options,
    });
    outcome.then(({ ask }) => resolve(ask), reject);
  });
  return { outcome, ask: await phone.call("asks.get", { id }) };
}
