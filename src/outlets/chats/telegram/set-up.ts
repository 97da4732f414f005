// Turns Telegram on, and pairs a chat.
import { hash, randomBytes } from "node:crypto";
import type { Message } from "grammy/types";
import type { ParsedParams, Result } from "../../../protocol/catalogue.js";
import { messageOf, ShoninError } from "../../../protocol/errors.js";
import type { OutletNeeds } from "../../outlet.js";
import { DEFAULT_CHOICES, type Slot, withoutSlash } from "../connection.js";
import type { TelegramSettings } from "../settings.js";
import { Bot } from "./bot.js";

const PUBLIC_API = "https://api.telegram.org";
const CODE_MS = 10 * 60_000;

/** A bot keeps its number when its token is renewed. */
export function botOf({ url, token }: Pick<TelegramSettings, "url" | "token">): string {
  return `${url} ${token.split(":")[0]}`;
}

/** The chat that is paired with this bot stays so until the new code is used. */
export async function turnTelegramOn(
  slot: Slot<TelegramSettings>,
  request: ParsedParams<"reach.telegram">,
): Promise<Result<"reach.telegram">> {
  const { url, token } = accessFor(request, slot.get());
  const username = await usernameOf(new Bot(url, token, new AbortController().signal));
  const code = randomBytes(10).toString("hex");
  const offer = { hash: hash("sha256", code), expiresAt: new Date(Date.now() + CODE_MS).toISOString() };
  const before = slot.get();
  const isSameBot = before && botOf(before) === botOf({ url, token });
  const unpaired = { language: "en", credential: null, chat: null, repliesBy: null } as const;
  slot.set({ ...(isSameBot ? before : { ...DEFAULT_CHOICES, ...unpaired }), url, token, username, offer });
  return { url: `https://t.me/${username}?start=${code}`, code, expiresAt: offer.expiresAt };
}

export function liveOffer(settings: TelegramSettings | undefined): TelegramSettings["offer"] {
  return settings?.offer && Date.parse(settings.offer.expiresAt) > Date.now() ? settings.offer : null;
}

/** Pairs the chat if this is `/start` with the live code. It takes the place of the chat before, with replies off. */
export function redeem(
  { credentials }: OutletNeeds,
  slot: Slot<TelegramSettings>,
  message: Message,
): boolean {
  const { chat, from, text = "" } = message;
  const settings = slot.get();
  const code = /^\/start(?:@\w+)?\s+(\w+)\s*$/.exec(text)?.[1]?.toLowerCase();
  if (!settings || !code || !from || chat.type !== "private") return false;
  if (liveOffer(settings)?.hash !== hash("sha256", code)) return false;
  const person = from.username ? `@${from.username}` : from.first_name;
  slot.set({
    ...settings,
    credential: credentials.admitChat("telegram", `Telegram (${person})`).id,
    chat: { id: chat.id, user: from.id },
    language: from.language_code?.startsWith("ja") ? "ja" : "en",
    offer: null,
    repliesBy: null,
  });
  return true;
}

/** A stored token goes only to the server that it was given for. */
function accessFor(
  { token, apiUrl }: ParsedParams<"reach.telegram">,
  before: TelegramSettings | undefined,
): { url: string; token: string } {
  const url = withoutSlash(apiUrl ?? before?.url ?? PUBLIC_API);
  if (token) return { url, token };
  if (before?.url === url) return before;
  throw new ShoninError(
    "usage",
    "Give the bot's token, with --token-file. Send /newbot to @BotFather for one.",
  );
}

async function usernameOf(bot: Bot): Promise<string> {
  const me = await bot
    .call((api) => api.getMe())
    .catch((error) => Promise.reject(new ShoninError("failed", messageOf(error))));
  if (!/^\w+$/.test(me?.username ?? "")) throw new ShoninError("failed", "That server is not the Bot API.");
  // If this cannot be learnt now, the first poll says so.
  const webhook = await bot.call((api) => api.getWebhookInfo()).catch(() => undefined);
  if (webhook?.url) {
    throw new ShoninError(
      "failed",
      `@${me.username} sends its messages to another program's webhook. Send /newbot to @BotFather to make a bot for Shōnin alone.`,
    );
  }
  return me.username;
}
