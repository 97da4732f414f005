import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { deviceAccess, withBridge } from "../../home/access.js";
import { shoninHome } from "../../home/paths.js";
import type { QuietHours } from "../../protocol/push.js";
import type { ChatService, ChatStatus } from "../../protocol/reach.js";
import { define } from "../define.js";
import { listOr, span } from "../describe.js";
import { qrCodeOf } from "../offer.js";
import { confirm, type JsonOption, note, paint, print } from "../output.js";
import { addressWays } from "./addresses.js";

/** One row of `shonin reach`. Other fields go into its JSON. */
export interface WayRow {
  name: string;
  url: string;
  /** How it is doing, as a sentence. */
  summary: string;
}

/** Defines a subcommand of `reach`, with --json and --yes. Its action must read those with `optsWithGlobals()`. */
export type DefineWay = (usage: string, description: string, example: string) => Command;

/** Some ways to the phone. */
export interface Ways {
  /** The names that `reach off` takes. */
  names: readonly string[];
  addCommands(command: DefineWay): void;
  /** Those that are on. */
  list(): Promise<WayRow[]>;
  off(name: string, options: Flags): Promise<void>;
}

type Flags = JsonOption & { yes?: boolean };

const chats = () => import("../chats.js");

const chatWays: Ways = {
  names: ["telegram", "ntfy"],
  addCommands: addChatCommands,
  list: async () =>
    (await (await chats()).listChats()).map((chat) => ({ ...chat, summary: summaryOf(chat) })),
  off: async (name) => (await chats()).turnChatOff(name as ChatService),
};

export function addReachCommands(program: Command): void {
  const all: Ways[] = [addressWays, chatWays];
  const withYes = (command: Command): Command => command.option("--yes", "do not ask for confirmation");
  const reach = withYes(define(program, "reach", "List the ways to your phone that are on.", "shonin reach"));
  reach.action(async (options: JsonOption) => {
    const rows = (await Promise.all(all.map((ways) => ways.list()))).flat();
    const none = "No way to a phone is on. `shonin reach --help` lists them.";
    print(
      options,
      rows,
      listOr(none, ({ name, url, summary }) => `${paint("bold", name)}  ${url}\n  ${summary}`),
    );
  });
  const command: DefineWay = (...rest) => withYes(define(reach, ...rest));
  for (const ways of all) ways.addCommands(command);
  command("off", "Turn a way to your phone off.", "shonin reach off ntfy")
    .addArgument(new Argument("<name>", "the way to turn off").choices(all.flatMap(({ names }) => names)))
    .action(async (name: string, _: Flags, self: Command) => {
      const flags: Flags = self.optsWithGlobals();
      await all.find(({ names }) => names.includes(name))?.off(name, flags);
      print(flags, { name, off: true }, () => `Turned ${name} off.`);
    });
}

function addChatCommands(command: DefineWay): void {
  command(
    "telegram",
    "Answer asks in Telegram, through a bot of your own. Send /newbot to @BotFather to get its token.",
    "shonin reach telegram --token-file bot.token",
  )
    .option("--token-file <file>", "a file that holds the bot's token (default: the bot in use)")
    .option("--api-url <url>", "a Bot API server of your own")
    .action((_: Flags, self: Command) => telegram(self.optsWithGlobals()));

  command("ntfy", "Get alerts in the ntfy app.", "shonin reach ntfy")
    .option("--server <url>", "the ntfy server (default: the one in use, or else https://ntfy.sh)")
    .option("--topic <name>", "the topic (default: the one in use, or else a random one)")
    .option("--buttons", "add Allow and Deny buttons, which anybody who knows the topic can press")
    .action((_: Flags, self: Command) => ntfy(self.optsWithGlobals()));

  command("alerts", "Choose when a chat alerts you.", "shonin reach alerts telegram --quiet 22:00-07:00")
    .addArgument(new Argument("<name>", "the chat service").choices(chatWays.names))
    .option("--quiet <hours>", "hold alerts in these hours of this machine's time zone, or `off`", quietHours)
    .addOption(new Option("--finished <state>", "whether to tell of finished turns").choices(["on", "off"]))
    .action(async (name: ChatService, _: Flags, self: Command) => {
      const flags: Flags & { quiet?: QuietHours | "off"; finished?: string } = self.optsWithGlobals();
      const { quiet, finished } = flags;
      const status = await (await chats()).chooseAlerts(name, {
        quietHours: quiet === "off" ? null : quiet,
        onFinished: finished === undefined ? undefined : finished === "on",
      });
      print(flags, status, summaryOf);
    });

  command(
    "replies",
    "Let a reply in Telegram continue a finished turn. Only a paired terminal can turn this on.",
    "shonin reach replies on",
  )
    .addArgument(new Argument("<state>", "whether replies go to the agent").choices(["on", "off"]))
    .action(async (state: string, _: Flags, self: Command) => {
      const flags: Flags = self.optsWithGlobals();
      const status = state === "on" ? await turnRepliesOn(flags) : await (await chats()).turnRepliesOff();
      print(flags, status, () => `Replies from Telegram are ${state}.`);
    });
}

async function telegram(flags: Flags & { tokenFile?: string; apiUrl?: string }): Promise<void> {
  const { CHAT_RISKS, readBotToken, setUpTelegram } = await chats();
  const token = flags.tokenFile === undefined ? undefined : readBotToken(flags.tokenFile);
  note(CHAT_RISKS.telegram);
  const offer = await setUpTelegram(token, flags);
  const lines = [
    ...(flags.json ? [] : [await qrCodeOf(offer.url)]),
    `Open ${offer.url} on your phone and press Start,`,
    `or send the bot ${paint("yellow", `/start ${offer.code}`)}`,
    `The code works once, within ${span(Date.parse(offer.expiresAt) - Date.now())}.`,
    ...(token ? ["Shōnin has its own copy of the token, so you can delete the file."] : []),
  ];
  print(flags, offer, () => lines.join("\n"));
}

async function ntfy(flags: Flags & { server?: string; topic?: string; buttons?: boolean }): Promise<void> {
  const { CHAT_RISKS, setUpNtfy } = await chats();
  note(CHAT_RISKS.ntfy);
  if (flags.topic) note("A topic that you choose may be guessed. Without --topic, it is a random one.");
  if (flags.buttons) await confirm(CHAT_RISKS.ntfyButtons, flags);
  const { url, lastError } = await setUpNtfy(flags);
  if (lastError) note(`ntfy is on, but does not work yet. ${lastError}`);
  const lines = [
    ...(flags.json ? [] : [await qrCodeOf(url)]),
    `In the ntfy app, subscribe to ${url}`,
    ...(flags.buttons
      ? []
      : ["It only alerts you. Answer on a paired device, or run this again with --buttons."]),
  ];
  print(flags, { url }, () => lines.join("\n"));
}

async function turnRepliesOn(flags: Flags): Promise<ChatStatus> {
  const access = deviceAccess();
  await confirm((await chats()).CHAT_RISKS.replies, flags);
  // A terminal that is paired with a bridge elsewhere has that bridge's address.
  if (typeof access.url !== "string")
    await (await import("../../launch/starter.js")).ensureBridge(shoninHome(), true);
  return withBridge(access, (client) => client.call("reach.replies", { on: true }));
}

function quietHours(value: string): QuietHours | "off" {
  if (value === "off") return value;
  const [, from, to] = /^((?:[01]\d|2[0-3]):[0-5]\d)-((?:[01]\d|2[0-3]):[0-5]\d)$/.exec(value) ?? [];
  if (!from || !to) throw new InvalidArgumentError("Give hours such as 22:00-07:00, or off.");
  return { from, to, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
}

function summaryOf({ name, device, replies, onFinished, quietHours: quiet, lastError }: ChatStatus): string {
  const nobody = name === "ntfy" ? "It only alerts." : "No chat is paired.";
  return [
    device ? `It answers as ${device.name}, whose id is ${device.id}.` : nobody,
    ...(name === "telegram" && device ? [`Replies are ${replies ? "on" : "off"}.`] : []),
    ...(quiet ? [`It is quiet from ${quiet.from} to ${quiet.to}, ${quiet.timeZone} time.`] : []),
    ...(onFinished ? [] : ["It does not tell of finished turns."]),
    ...(lastError ? [lastError] : []),
  ].join(" ");
}
