import type { Message } from "grammy/types";
import { escapeOf } from "../../../protocol/shown-format.js";
import { ChatFailure, type Drawing, type Service } from "../service.js";
import type { Bot } from "./bot.js";

const MOST_CHARACTERS = 4096;

/** One private chat with the bot. */
export class TelegramChat implements Service {
  readonly mostButtons = 100;

  constructor(
    private readonly bot: Bot,
    private readonly chat: number,
  ) {}

  fits(drawing: Omit<Drawing, "rows">): boolean {
    return textOf(drawing).length <= MOST_CHARACTERS;
  }

  async post(drawing: Drawing, { rings }: { rings: boolean }): Promise<string> {
    const other = { ...formOf(drawing), disable_notification: !rings };
    const sent = await this.bot.call((api) => api.sendMessage(this.chat, textOf(drawing), other));
    return String(sent.message_id);
  }

  async edit(message: string, drawing: Drawing): Promise<void> {
    try {
      await this.bot.call((api) =>
        api.editMessageText(this.chat, Number(message), textOf(drawing), formOf(drawing)),
      );
    } catch (error) {
      if (!(error instanceof ChatFailure && error.message.includes("is not modified"))) throw error;
    }
  }

  remind(message: string, _: Drawing, words: string): Promise<void> {
    return this.say(words, Number(message), true);
  }

  async say(words: string, replyTo?: number, rings = false): Promise<void> {
    const text = words.slice(0, MOST_CHARACTERS).toWellFormed();
    await this.bot.call((api) =>
      api.sendMessage(this.chat, text, {
        link_preview_options: { is_disabled: true },
        disable_notification: !rings,
        reply_parameters: replyTo ? { message_id: replyTo, allow_sending_without_reply: true } : undefined,
      }),
    );
  }
}

/** Whether the message in which `token` was pressed has this drawing's text, and its words on that button. */
export function shows(message: Partial<Message>, token: string, drawing: Drawing): boolean {
  const label = drawing.rows.flat().find((button) => button.token === token)?.label;
  const pressed = (message.reply_markup?.inline_keyboard.flat() ?? []).filter(
    (button) => "callback_data" in button && button.callback_data === token,
  );
  return message.text === textOf(drawing) && pressed.every(({ text }) => text === intact(label ?? ""));
}

function textOf(drawing: Omit<Drawing, "rows">): string {
  return blockOf(drawing) + (drawing.link ? `\n${drawing.link}` : "");
}

function blockOf({ title, body }: Omit<Drawing, "rows">): string {
  return intact(`${title}\n${body}`);
}

/** Telegram would trim the text, and drop three combining marks from it. */
function intact(text: string): string {
  return text.replace(/\u030a|\u0333|\u033f/g, escapeOf).trim();
}

/** In a `pre` block Telegram makes no link, command or mention of what an agent wrote. */
function formOf(drawing: Drawing) {
  const rows = drawing.rows.map((row) =>
    row.map(({ label, token }) => ({ text: intact(label), callback_data: token })),
  );
  return {
    entities: [{ type: "pre" as const, offset: 0, length: blockOf(drawing).length }],
    link_preview_options: { is_disabled: true },
    reply_markup: rows.length > 0 ? { inline_keyboard: rows } : undefined,
  };
}
