// `doctor --ping`: an ask that runs nothing goes out to the devices, and its answer comes back.
import { type BridgeFlags, openSource } from "../../agents/access.js";
import { error, type Finding, ok } from "../../protocol/finding.js";

export async function ping(
  bridge: BridgeFlags,
  waitSeconds: number,
  tell: (text: string) => void,
): Promise<Finding[]> {
  const source = await openSource("doctor", bridge);
  const started = new Date();
  try {
    const { cause, by } = await source.ask({
      // The time makes each ping a different call, which no grant covers.
      call: { tool: "ping", arguments: { sent: started.toISOString() }, reason: "A test. Nothing will run." },
      waitMs: waitSeconds * 1000,
      needsDevice: true,
      onRaised: ({ ask }) =>
        tell(`Answer the test ask ${ask} on a device, either way, within ${waitSeconds} s.`),
    });
    const seconds = ((Date.now() - started.getTime()) / 1000).toFixed(1);
    if (by) return [ok("ping", `The test ask was answered by ${by.name} after ${seconds} s.`)];
    if (cause === "nobody_to_ask")
      return [error("ping", "No device is paired to answer the test ask.", "Run `shonin pair`.")];
    const fix = "Open Shōnin on a paired device, and ping again. --wait gives you longer.";
    return [error("ping", `Nobody answered the test ask within ${waitSeconds} s.`, fix)];
  } finally {
    await source.close();
  }
}
