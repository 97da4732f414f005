import type { CallbackQuery, Message } from "grammy/types";
import type { OutletNeeds } from "../../outlet.js";
import { press, type } from "../answers.js";
import { Board } from "../board.js";
import type { Connection, Slot } from "../connection.js";
import { Health } from "../health.js";
import type { TelegramSettings } from "../settings.js";
import { WORDS } from "../words.js";
import { Bot } from "./bot.js";
import { shows, TelegramChat } from "./chat.js";
import { botOf, liveOffer, redeem } from "./set-up.js";
import { readUpdates } from "./updates.js";

/** The most that the answer to a press may hold. */
const TOAST_LENGTH = 200;

/** It hears one person, in one private chat. A stranger's message gets no answer, unless it holds the live code. */
export function connectTelegram(needs: OutletNeeds, slot: Slot<TelegramSettings>): Connection {
  const settings = slot.get() as TelegramSettings;
  const { url, token, chat, credential } = settings;
  const health = new Health("telegram", needs);
  const bot = new Bot(url, token, health.signal);
  const choices = () => {
    const now = slot.get() ?? settings;
    return { ...now, replies: now.repliesBy !== null };
  };
  const service = chat && new TelegramChat(bot, chat.id);
  const board =
    service && credential
      ? new Board(needs, { id: credential, service, credential, choices }, health)
      : undefined;
  const isOwner = (user: number | undefined, where: number | undefined): boolean =>
    chat !== null && user === chat.user && where === chat.id;

  async function pressed({ id, from, message, data = "" }: CallbackQuery): Promise<void> {
    const words =
      board && message && isOwner(from.id, message.chat.id)
        ? await press(needs, board, data, {
            message: String(message.message_id),
            shows: (drawing) => shows(message as Partial<Message>, data, drawing),
          })
        : WORDS.notPaired[choices().language];
    const text = words.slice(0, TOAST_LENGTH).toWellFormed();
    // This fails for a press that is old. The card shows the outcome anyway.
    await bot.call((api) => api.answerCallbackQuery(id, { text })).catch(() => {});
  }

  async function heard(message: Message): Promise<void> {
    const { from, text, reply_to_message: replied } = message;
    if (redeem(needs, slot, message)) {
      // Pairing has replaced this connection, and ended its requests.
      const newcomer = new TelegramChat(new Bot(url, token, AbortSignal.timeout(10_000)), message.chat.id);
      return newcomer.say(WORDS.paired[choices().language]).catch(() => {});
    }
    if (!board || !service || !isOwner(from?.id, message.chat.id)) return;
    const words = text?.startsWith("/start")
      ? WORDS.paired[choices().language]
      : await type(needs, board, text ?? "", text && replied ? String(replied.message_id) : undefined);
    await board.tell(() => service.say(words, message.message_id));
  }

  needs.background(
    readUpdates(needs.db, bot, health, {
      botId: botOf(settings),
      isWanted: () => chat !== null || liveOffer(slot.get()) !== null,
      take({ callback_query: query, message }) {
        if (query) needs.background(pressed(query));
        if (message) needs.background(heard(message));
      },
    }),
  );

  return {
    health,
    board,
    probe: () => bot.call((api) => api.getMe()),
    refresh: () => board?.redrawAll(),
    status: () => ({
      url: `https://t.me/${choices().username}`,
      codeExpiresAt: liveOffer(slot.get())?.expiresAt ?? null,
      replies: choices().replies,
    }),
  };
}
