// Sets up Telegram and ntfy, for `reach` and `init`. Each call starts this home's bridge if none runs.
import { setTimeout as sleep } from "node:timers/promises";
import { ensureBridge } from "../agents/access.js";
import { type Result, type ShoninClient, ShoninError } from "../client/index.js";
import { hostAccess, withBridge } from "../home/access.js";
import { shoninHome } from "../home/paths.js";
import type { ChatService, ChatStatus, Language } from "../protocol/reach.js";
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

const POLL_MS = 250;

async function asHost<T>(work: (client: ShoninClient) => Promise<T>): Promise<T> {
  await ensureBridge(shoninHome(), true);
  return withBridge(hostAccess(), work);
}

/** Opening `url`, or sending `/start CODE` to the bot, pairs that chat. */
export async function setUpTelegram(
  botToken: string,
  { apiUrl }: { apiUrl?: string } = {},
): Promise<Result<"reach.telegram">> {
  const token = botToken.trim();
  const file = hermesUsingBot(shoninHome(), token);
  if (file) {
    throw new ShoninError(
      "failed",
      `This is the token of Hermes's own bot (see ${file}). Telegram serves a bot to one program at a time, so Hermes would lose its messages. Send /newbot to @BotFather to make a bot for Shōnin.`,
    );
  }
  return asHost((client) => client.call("reach.telegram", { token, apiUrl }));
}

/** `url` is the topic to subscribe to. */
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

/** Gives the Telegram chat once the latest code has paired it. It throws if the code expires first. */
export function waitForChat(signal?: AbortSignal): Promise<{ id: string; name: string }> {
  return asHost(async (client) => {
    for (let until: string | undefined; ; await sleep(POLL_MS, undefined, { signal })) {
      const status = (await client.call("reach.list", {})).find(({ name }) => name === "telegram");
      if (status?.codeExpiresAt) until = status.codeExpiresAt;
      else if (status?.device && !(until && Date.parse(until) <= Date.now())) return status.device;
      else throw new ShoninError("failed", "No chat was paired in time. Run `shonin reach telegram` again.");
    }
  });
}

export function listChats(): Promise<ChatStatus[]> {
  return asHost((client) => client.call("reach.list", {}));
}

export async function turnChatOff(name: ChatService): Promise<void> {
  await asHost((client) => client.call("reach.off", { name }));
}

export function turnRepliesOff(): Promise<ChatStatus> {
  return asHost((client) => client.call("reach.replies", { on: false }));
}
