import type { Command } from "commander";
import type { Result } from "../../client/index.js";
import { hostAccess, withBridge } from "../../home/access.js";
import { define } from "../define.js";
import { listOr } from "../describe.js";
import { confirm, type JsonOption, print } from "../output.js";

type Passkey = Result<"passkeys.list">[number];

export function addPasskeyCommands(program: Command): void {
  const passkey = define(
    program,
    "passkey",
    "List the passkeys. While there is one, `always`, smart-denied asks and wider rules need one.",
    "shonin passkey",
  );
  passkey.action(async (options: JsonOption) => {
    const list = await withBridge(hostAccess(), (client) => client.call("passkeys.list", {}));
    const describe = ({ name, origin, createdAt }: Passkey): string => `${createdAt}  ${origin}  ${name}`;
    print(options, list, listOr("No passkey is set. Add one on the receiver's Devices screen.", describe));
  });

  define(passkey, "off", "Remove every passkey. It works only on the bridge's host.", "shonin passkey off")
    .option("--yes", "confirm")
    .action(async (options: { yes?: boolean }, command: Command) => {
      await confirm(
        "Any paired device will be able to allow always, to allow a smart-denied call, and to make allow rules.",
        options,
      );
      const result = await withBridge(hostAccess(), (client) => client.call("passkeys.reset", {}));
      print(command.optsWithGlobals(), result, ({ removed }) => `Passkeys are off. Removed: ${removed}.`);
    });
}
