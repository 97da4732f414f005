// `shonin rules check`. It is apart from the other commands, which start without the shell parser.
import { reportOf } from "../agents/calls.js";
import { deviceAccess, withBridge } from "../home/access.js";
import { ShoninError } from "../protocol/errors.js";
import { describeCheck } from "./describe-rules.js";
import { type JsonOption, print } from "./output.js";

export async function checkRules(
  command: string,
  options: JsonOption & { folder?: string; agent?: string },
): Promise<void> {
  if (!command.trim()) throw new ShoninError("usage", "Give the command to check.");
  const { call } = reportOf(
    { tool: "Bash", input: { command }, folder: options.folder ?? process.cwd() },
    {},
  );
  const checked = await withBridge(deviceAccess(), (client) =>
    client.call("rules.check", { call, agent: options.agent }),
  );
  print(options, checked, describeCheck);
}
