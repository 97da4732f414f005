// Sets up Telegram and ntfy, for `reach` and `init`. Each call starts this home's bridge if none runs.
import { existsSync } from "node:fs";
import { type Result, ShoninError } from "../client/index.js";
import { readIfPresent } from "../home/files.js";
import { homeFiles, shoninHome } from "../home/paths.js";
import { asHost } from "../launch/as-host.js";
import type { AlertChoices, ChatService, ChatStatus, Language } from "../protocol/reach.js";
import { hermesUsingBot } from "../setup/hermes-bot.js";
import { inLanguage } from "./describe.js";

/** What the person must be told before each is turned on. */
export const CHAT_RISKS = {
  telegram:
    "Cards go through Telegram, with secrets masked where they can be recognised. Telegram, and every device that is signed in to your account, can read the cards and answer them.",
  ntfy: "Cards go through the ntfy server, with secrets masked where they can be recognised. That server, and anybody who knows the topic, can read the cards.",
  ntfyButtons:
    "With buttons, whoever can read a card can also answer it, and so allow a command that is not high risk. Keep the topic as secret as a password.",
  replies:
    "A reply tells the agent what to do, and the starter set of rules lets it write code and run it without asking. Together they let Telegram, and anybody who is signed in to your account, run any code on this machine.",
};

export function readBotToken(file: string): string {
  const token = readIfPresent(file);
  if (token !== null) return token;
  // The name is not repeated, since it may be the token itself.
  throw new ShoninError("usage", "--token-file names no file. Save the token in a file, and give its path.");
}

/** Opening `url`, or sending `/start CODE` to the bot, pairs that chat. With no token, the bot in use is kept. */
export async function setUpTelegram(
  botToken: string | undefined,
  { apiUrl }: { apiUrl?: string } = {},
): Promise<Result<"reach.telegram">> {
  const token = botToken?.trim();
  const file = token && hermesUsingBot(shoninHome(), token);
  if (file) {
    throw new ShoninError(
      "failed",
      `This is the token of Hermes's own bot (see ${file}). Telegram serves a bot to one program at a time, so Hermes would lose its messages. Send /newbot to @BotFather to make a bot for Shōnin.`,
    );
  }
  return asHost((client) => client.call("reach.telegram", { token, apiUrl }));
}

/** `url` is the topic to subscribe to. It is turned on even if its server is down, and `lastError` then says so. */
export function setUpNtfy({
  server,
  topic,
  buttons,
}: {
  server?: string;
  topic?: string;
  buttons?: boolean;
} = {}): Promise<Result<"reach.ntfy">> {
  const language = inLanguage({ en: "en", ja: "ja" }) as Language;
  return asHost((client) => client.call("reach.ntfy", { server, topic, buttons, language }));
}

function isAnyOn(): boolean {
  return existsSync(homeFiles(shoninHome()).chats);
}

/** With no chat on, no bridge is started to say so. */
export async function listChats(): Promise<ChatStatus[]> {
  return isAnyOn() ? asHost((client) => client.call("reach.list", {})) : [];
}

export function chooseAlerts(name: ChatService, choices: Partial<AlertChoices>): Promise<ChatStatus> {
  return asHost((client) => client.call("reach.alerts", { name, ...choices }));
}

export async function turnChatOff(name: ChatService): Promise<void> {
  if (isAnyOn()) await asHost((client) => client.call("reach.off", { name }));
}

export function turnRepliesOff(): Promise<ChatStatus> {
  return asHost((client) => client.call("reach.replies", { on: false }));
}
