import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./scratch.js";

const BOT = { id: 123456, is_bot: true, first_name: "Hermes", username: "hermes_bot" };
const person = (id) => ({ id, is_bot: false, first_name: `Person ${id}` });
const chatOf = (id) => ({ id: Number(id), type: "private", first_name: `Person ${id}` });

/** By token. Profiles that share a gateway may all use one proxy, so any server serves any bot. */
const bots = new Map<string, TelegramServer>();

/** As much of Telegram's Bot API as a bot needs to chat and show buttons. */
export class TelegramServer {
  /** What the bot has sent, as it stands after any edit. `buttons` holds each button's data. */
  readonly messages: { id: number; chat: number; text: string; buttons: string[] }[] = [];
  private readonly token = `${BOT.id + bots.size}:token`;
  private readonly updates: any[] = [];
  private readonly acknowledged = new Set<string>();
  private readonly held = new Map<string, Promise<void>>();
  private serial = 0;
  private readonly server = createServer(async (request, response) => {
    // A gateway that is being stopped breaks off its request.
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const fields = Object.fromEntries(new URLSearchParams(body));
    const [, token, method] = /\/bot([^/]+)\/(\w+)$/.exec(request.url ?? "") ?? [];
    const result = await bots.get(token)?.serve(method, fields);
    await bots.get(token)?.held.get(method);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ ok: true, result }));
  });

  static async start() {
    const telegram = new TelegramServer();
    bots.set(telegram.token, telegram);
    await once(telegram.server.listen(0, "127.0.0.1"), "listening");
    return telegram;
  }

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** The variables and the settings that lead a Hermes profile here. */
  profile() {
    const env = {
      TELEGRAM_BOT_TOKEN: this.token,
      TELEGRAM_ALLOW_ALL_USERS: "true",
      // Whatever the adapter sends goes to the stand-in. Given an address, which it never uses, it looks up none.
      TELEGRAM_PROXY: this.url,
      HERMES_TELEGRAM_DISABLE_FALLBACK_IPS: "1",
      TELEGRAM_FALLBACK_IPS: "100.64.0.1",
    };
    return {
      env,
      config: { platforms: { telegram: { enabled: true, extra: { base_url: `${this.url}/bot` } } } },
    };
  }

  /** Waits for the bot's prompt that holds this text, and gives it with the data of its "once" button. */
  async prompt(text) {
    const message = await until(
      () => this.messages.find((each) => each.buttons.length > 0 && each.text.includes(text)),
      "a prompt",
    );
    return { message, allow: message.buttons.find((data) => data.includes("once")) };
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

  /** Keeps the bot waiting for the replies to this method, until the result is called. */
  hold(method) {
    let release;
    this.held.set(
      method,
      new Promise((resolve) => {
        release = resolve;
      }),
    );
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
        return true;
      default:
        return true;
    }
  }
}
