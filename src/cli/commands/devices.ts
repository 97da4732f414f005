import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { type Result, ShoninError } from "../../client/index.js";
import { type Access, deviceAccess, hostAccess, withBridge } from "../../home/access.js";
import { writeAtomically } from "../../home/files.js";
import { readJoined } from "../../home/joined.js";
import { shoninHome } from "../../home/paths.js";
import { define } from "../define.js";
import { describeDevice, inLanguage, listOr } from "../describe.js";
import { wholeId } from "../ids.js";
import { logIn, terminalName } from "../login.js";
import { describeOffer } from "../offer.js";
import { type JsonOption, note, print } from "../output.js";

export function addDeviceCommands(program: Command): void {
  define(
    program,
    "pair",
    "Make a one-time code that pairs a device. It replaces any earlier code.",
    "shonin pair",
  ).action(async (options: JsonOption) => {
    const joined = readJoined(shoninHome());
    if (joined)
      note(`This host's asks go to ${joined.url}. To answer them, run \`shonin pair\` on that host.\n`);
    await (await import("../host-bridge.js")).ensureHostBridge(shoninHome());
    const offer = await withBridge(hostAccess(), (client) => client.call("pairing.offer", {}));
    const text = options.json ? "" : await describeOffer(offer);
    print(options, offer, () => text);
  });

  define(program, "login <code...>", "Make this terminal a paired device.", "shonin login 7K2QD-M9XTB")
    .option("--url <url>", "the bridge's address, if it is not the one in SHONIN_HOME")
    .option("--name <name>", "what to call this device", terminalName())
    .action(login);

  const devices = define(program, "devices", "List the paired devices, oldest first.", "shonin devices");
  devices.action(async (options: JsonOption) => {
    const list = await withBridge(deviceAccess(), (client) => client.call("devices.list", {}));
    print(options, list, listOr("No device is paired.", describeDevice));
  });
  addRevoke(devices, "device", "shonin devices revoke device-3fa2c01b77e4", deviceAccess);
  define(
    devices,
    "rename <id> <name>",
    "Rename a device.",
    'shonin devices rename device-3fa2c01b77e4 "Work phone"',
  ).action(async (id: string, name: string, _: JsonOption, command: Command) => {
    const device = await withBridge(deviceAccess(), async (client) =>
      client.call("devices.rename", { id: wholeId(id, await client.call("devices.list", {})), name }),
    );
    print(command.optsWithGlobals(), device, describeDevice);
  });

  const credentials = define(
    program,
    "credentials",
    "List the tokens issued to sources and supervisors.",
    "shonin credentials",
  );
  credentials.action(async (options: JsonOption) => {
    const list = await withBridge(hostAccess(), (client) => client.call("credentials.list", {}));
    print(options, list, listOr("No credential has been issued.", describeDevice));
  });
  addRevoke(credentials, "credential", "shonin credentials revoke source-90c1d2aa04b3", hostAccess);
  define(
    credentials,
    "issue <name>",
    "Make a token for an agent on another host or under another user. It can ask, and cannot decide.",
    "shonin credentials issue build-server --out build-server.token",
  )
    .addOption(new Option("--role <role>", "what it may do").choices(["source"]).default("source"))
    .requiredOption("--out <file>", "a new file for the token")
    .option("--no-gateway", "do not let it link a Hermes gateway, which would be sent your chat")
    .action(async (name: string, { out, gateway }: { out: string; gateway: boolean }, command: Command) => {
      if (existsSync(out)) throw new ShoninError("failed", `${out} already exists. Name a new file.`);
      const { credential, token } = await withBridge(hostAccess(), (client) =>
        client.call("credentials.issue", { name, role: "source", mayLink: gateway }),
      );
      writeAtomically(resolve(out), `${token}\n`);
      print(command.optsWithGlobals(), credential, () => `${credential.id}: its token is in ${out}.`);
    });
}

function addRevoke(
  parent: Command,
  what: "device" | "credential",
  example: string,
  access: () => Access,
): void {
  define(parent, "revoke <id>", `Revoke a ${what} at once.`, example).action(
    async (typed: string, _: JsonOption, command: Command) => {
      const { id, remains } = await withBridge(access(), async (client) => {
        const id = wholeId(typed, await client.call(`${what}s.list`, {}));
        return { id, ...(await client.call("devices.revoke", { id })) };
      });
      const lines = [`Revoked ${id}.`, ...(remains ? describeRemains(remains) : [])];
      print(command.optsWithGlobals(), { id, revoked: true, remains }, () => lines.join("\n"));
    },
  );
}

function describeRemains({
  credentials,
  grants,
  unreachable,
}: NonNullable<Result<"devices.revoke">["remains"]>): string[] {
  const made = [
    ...credentials.map(
      ({ id, role, name }) =>
        `  shonin ${role === "device" ? "devices" : "credentials"} revoke ${id}    ${role}: ${name}`,
    ),
    ...grants.map(({ id, reach }) => `  shonin grants revoke ${id}    ${inLanguage(reach)}`),
  ];
  return [
    ...(made.length > 0
      ? ["It made these, which are still in force. If it was lost, revoke them too:", ...made]
      : []),
    ...unreachable.map((name) => `The gateway ${name} is not linked. Look at \`shonin grants\` once it is.`),
  ];
}

async function login(words: string[], options: JsonOption & { url?: string; name: string }): Promise<void> {
  const typed = words.join(" ");
  // The whole link will do as well as its code.
  const [, linkUrl, linkCode] = /^(https?:\/\/[^/#]+)\/?#pair=(.+)$/.exec(typed) ?? [];
  const url = options.url ?? linkUrl;
  if (url !== undefined && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    throw new ShoninError("usage", "--url needs an address that begins with http:// or https://.");
  }
  const identity = await logIn(linkCode ?? typed, options.name, url);
  print(
    options,
    { id: identity.device, name: options.name },
    ({ id }) => `This terminal is paired as ${id}.`,
  );
}
