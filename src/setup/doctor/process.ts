// Whether this home's bridge can start, answers, and is the build that is installed.
import { readAddress } from "../../home/address.js";
import { homeFiles } from "../../home/paths.js";
import { ensureBridge, isCurrent } from "../../launch/starter.js";
import { messageOf } from "../../protocol/errors.js";
import { error, type Finding, warning } from "../../protocol/finding.js";

const RESTART = "Run `shonin service restart`. Waiting asks are kept.";

/** Starts the bridge as an ask would. With `wanted`, it does so though no agent with a hook is connected. */
export async function checkStart(home: string, wanted: boolean): Promise<Finding[]> {
  try {
    await ensureBridge(home, wanted);
  } catch (cause) {
    return [
      error(
        "bridge",
        messageOf(cause),
        `Mend that. The bridge's settings, its port included, are in ${homeFiles(home).settings}.`,
      ),
    ];
  }
  const address = readAddress(home);
  if (!address || isCurrent(address)) return [];
  return [
    warning(
      "bridge-build",
      `The bridge (process ${address.pid}) is another build than this command.`,
      RESTART,
    ),
  ];
}

/** For a bridge that could not be reached. `otherwise` is the fix if none is running. */
export function explainSilence(home: string, otherwise: string): Finding {
  const address = readAddress(home);
  return address
    ? error(
        "bridge",
        `The bridge (process ${address.pid}) runs, but does not answer at ${address.url}.`,
        RESTART,
      )
    : error("bridge", `No bridge answers for ${home}.`, otherwise);
}
