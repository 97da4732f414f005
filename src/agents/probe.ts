// `doctor` runs an installed hook with a made-up event. The hook then goes the whole way to its bridge, and raises no ask.
import { ShoninClient } from "../client/client.js";
import { installedBuild } from "../home/paths.js";
import { type BridgeFlags, wayTo } from "./access.js";

export interface ProbeReply {
  /** The hook's own build. */
  build: string;
}

export async function answerProbe(flags: BridgeFlags): Promise<ProbeReply> {
  const { url, token } = await wayTo(flags);
  (await new ShoninClient({ url, identity: { token }, watch: false, reconnect: false }).connect()).close();
  return { build: installedBuild() };
}
