import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./scratch.js";

const BOT = { id: 123456, is_bot: true, first_name: "Hermes", username: "hermes_bot" };
const person = (id) => ({ id, is_bot: false, first_name: `Person ${id}` });
const chatOf = (id) => ({ id: Number(id), type: "private", first_name: `Person ${id}` });

/** As much of Telegram's Bot API as a bot needs to chat and show buttons. */
export class TelegramServer {
  /** What the bot has sent, as it stands after any edit. `buttons` holds each button's data. */
  readonly messages: { id: number; chat: number; text: string; buttons: string[] }[] = [];
  private readonly updates: any[] = [];
  private readonly acknowledged = new Set<string>();
  private held = Promise.resolve();
  private serial = 0;
  private readonly server = createServer(async (request, response) => {
    // A gateway that is being stopped breaks off its request.
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const fields = Object.fromEntries(new URLSearchParams(body));
    const result = await this.serve(request.url?.split("/").at(-1), fields);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ ok: true, result }));
  });

  static async start() {
    const telegram = new TelegramServer();
    await once(telegram.server.listen(0, "127.0.0.1"), "listening");
    return telegram;
  }

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  say(chat, text) {
    this.update({ message: { ...this.wire({ id: ++this.serial, chat, text }), from: person(chat) } });
  }

  /** Resolves once the bot acknowledges the press. A client may still show buttons that the bot has removed. */
  async press(message, data) {
    const id = String(++this.serial);
    this.update({
      callback_query: {
        id,
        from: person(message.chat),
        chat_instance: "1",
        data,
        message: this.wire(message),
      },
    });
    await until(() => this.acknowledged.has(id), "the press to be acknowledged");
  }

  /** Keeps the bot waiting for the replies to its acknowledgements, until the result is called. */
  holdAcknowledgements() {
    let release;
    this.held = new Promise((resolve) => {
      release = resolve;
    });
    return release;
  }

  close() {
    this.server.close().closeAllConnections();
  }

  private update(content) {
    this.updates.push({ update_id: ++this.serial, ...content });
  }

  private wire({ id, chat, text }) {
    return { message_id: id, date: Math.floor(Date.now() / 1000), chat: chatOf(chat), from: BOT, text };
  }

  private async serve(method, fields) {
    const buttons = JSON.parse(fields.reply_markup ?? "{}").inline_keyboard?.flat() ?? [];
    const content = { text: fields.text, buttons: buttons.map((button) => button.callback_data) };
    switch (method) {
      case "getMe":
        return BOT;
      case "getWebhookInfo":
        return { url: "", has_custom_certificate: false, pending_update_count: 0 };
      case "getUpdates":
        while (this.updates[0]?.update_id < Number(fields.offset ?? 0)) this.updates.shift();
        await sleep(this.updates.length > 0 ? 0 : 50);
        return this.updates;
      case "sendMessage":
        this.messages.push({ id: ++this.serial, chat: Number(fields.chat_id), ...content });
        return this.wire(this.messages.at(-1));
      case "editMessageText":
        return this.wire(
          Object.assign(
            this.messages.find(({ id }) => id === Number(fields.message_id)),
            content,
          ),
        );
      case "answerCallbackQuery":
        this.acknowledged.add(fields.callback_query_id);
        await this.held;
        return true;
      default:
        return true;
    }
  }
}
