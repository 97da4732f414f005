import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { until } from "../../support/scratch.js";

export const OWNER = { id: 7001, is_bot: false, first_name: "Owner", username: "owner", language_code: "en" };
export const STRANGER = { id: 7002, is_bot: false, first_name: "Stranger" };
const BOT = { id: 4242, is_bot: true, first_name: "Approvals", username: "approvals_bot" };

class Refusal {
  constructor(
    readonly error_code: number,
    readonly description: string,
    readonly parameters?,
  ) {}
}

/** Telegram's Bot API for one bot. It refuses what Telegram refuses, and whatever else it does not know. */
export class BotApi {
  readonly token = `${BOT.id}:${randomBytes(26).toString("base64url")}`;
  /** What the bot has sent, as it stands after any edit. */
  readonly messages: any[] = [];
  /** Requests that broke one of the API's rules. */
  readonly violations: string[] = [];
  /** Requests that came while their method was limited. */
  early = 0;
  webhook = "";
  /** Methods that answer with a gateway's error page, or never. */
  readonly broken = new Map<string, "fails" | "hangs">();
  private updates: any[] = [];
  private readonly started = new Set<number>();
  private readonly toasts = new Map<string, string | null>();
  private readonly limits = new Map<string, { seconds: number; until?: number }>();
  private poller: { wake(): void; end(refusal: Refusal): void } | undefined;
  private serial = 0;
  private readonly server = createServer(async (request, response) => {
    const [, token, method] = /^\/bot([^/]+)\/(\w+)$/.exec(request.url ?? "") ?? [];
    const fields = await json(request).catch(() => null);
    if (fields === null || this.broken.get(method) === "hangs") return;
    if (this.broken.has(method))
      return void response.writeHead(502).end(`<h1>Bad Gateway: ${request.url}</h1>`);
    try {
      if (token !== this.token) throw new Refusal(401, "Unauthorized");
      this.checkLimit(method);
      response.end(JSON.stringify({ ok: true, result: await this.serve(method, fields) }));
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      response.writeHead(refusal.error_code).end(JSON.stringify({ ok: false, ...refusal }));
    }
  });

  static async start() {
    const api = new BotApi();
    await once(api.server.listen(0, "127.0.0.1"), "listening");
    return api;
  }

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** The newest message that holds this text. */
  message(text: string, also = /./) {
    return until(
      () => this.messages.findLast((each) => each.text.includes(text) && also.test(each.text)),
      text,
    );
  }

  /** Gives the message's id. */
  say(text, { from = OWNER, chat = { id: from.id, type: "private" }, replyTo }: any = {}) {
    this.started.add(chat.id);
    const message = { message_id: ++this.serial, date: 1, from, chat, text, reply_to_message: replyTo };
    this.update({ message });
    return message.message_id;
  }

  /** Says something, and gives the bot's answer to it. */
  async ask(text, options?) {
    const id = this.say(text, options);
    return (await until(() => this.messages.find(({ repliesTo }) => repliesTo === id), "an answer")).text;
  }

  /** `message` may be an old copy, as a client may still show. Gives what the bot answered the press with. */
  press(message, word, from = OWNER): Promise<string> {
    const id = String(++this.serial);
    const data = buttonsOf(message).find(({ text }) => text.includes(word))?.callback_data ?? word;
    this.toasts.set(id, null);
    this.update({
      callback_query: { id, from, chat_instance: "1", data, message: structuredClone(message) },
    });
    return until(() => this.toasts.get(id), "the answer to a press");
  }

  remove(message) {
    this.messages.splice(this.messages.indexOf(message), 1);
  }

  /** The next call of this method gets 429, and so does every other until the time is over. */
  limit(method, seconds) {
    this.limits.set(method, { seconds });
  }

  close() {
    this.poller?.wake();
    this.server.close().closeAllConnections();
  }

  private checkLimit(method) {
    const limit = this.limits.get(method);
    if (!limit || (limit.until ?? Infinity) <= performance.now()) return;
    if (limit.until) this.early++;
    limit.until ??= performance.now() + limit.seconds * 1000;
    throw new Refusal(429, `Too Many Requests: retry after ${limit.seconds}`, { retry_after: limit.seconds });
  }

  private update(content) {
    this.updates.push({ update_id: ++this.serial, ...content });
    this.poller?.wake();
  }

  private require(holds, rule) {
    if (holds) return;
    this.violations.push(rule);
    throw new Refusal(400, `Bad Request: ${rule}`);
  }

  private serve(method, fields) {
    switch (method) {
      case "getMe":
        return BOT;
      case "getWebhookInfo":
        return { url: this.webhook, has_custom_certificate: false, pending_update_count: 0 };
      case "getUpdates":
        return this.poll(fields);
      case "sendMessage": {
        this.require(this.started.has(fields.chat_id), "chat not found");
        const chat = { id: fields.chat_id, type: "private" };
        const how = { silent: fields.disable_notification, repliesTo: fields.reply_parameters?.message_id };
        this.messages.push({
          message_id: ++this.serial,
          date: 1,
          from: BOT,
          chat,
          ...how,
          ...this.content(fields),
        });
        return this.messages.at(-1);
      }
      case "editMessageText":
        return this.edit(fields);
      case "answerCallbackQuery":
        this.require(this.toasts.get(fields.callback_query_id) === null, "query ID is invalid");
        this.require(fields.text.length <= 200, "MESSAGE_TOO_LONG");
        this.toasts.set(fields.callback_query_id, fields.text);
        return true;
      default:
        return this.require(false, `unknown method ${method}`);
    }
  }

  private async poll({ offset = 0, timeout = 0 }) {
    this.require(timeout <= 50, "timeout is too long");
    if (this.webhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
    this.poller?.end(new Refusal(409, "Conflict: terminated by other getUpdates request"));
    this.updates = this.updates.filter(({ update_id }) => update_id >= offset);
    if (this.updates.length > 0) return this.updates;
    await new Promise<void>((wake, end) => {
      this.poller = { wake, end };
      setTimeout(wake, timeout * 1000).unref();
    });
    return this.updates;
  }

  private edit(fields) {
    const message = this.messages.find(
      ({ message_id, chat }) => message_id === fields.message_id && chat.id === fields.chat_id,
    );
    if (!message) throw new Refusal(400, "Bad Request: message to edit not found");
    const content = this.content(fields);
    const face = ({ text, reply_markup }) => JSON.stringify([text, reply_markup]);
    if (face(content) === face(message)) throw new Refusal(400, "Bad Request: message is not modified");
    return Object.assign(message, content);
  }

  private content({ text: sent, entities = [], parse_mode, link_preview_options, reply_markup }) {
    this.require(sent.isWellFormed(), "strings must be encoded in UTF-8");
    const text = sent.replace(/[\r\u2028-\u202e]|\u030a|\u0333|\u033f/g, "").trim();
    this.require(text.length > 0 && text.length <= 4096, "message is empty or too long");
    this.require(!parse_mode && link_preview_options?.is_disabled, "text must not be parsed or previewed");
    this.require(
      entities.every(({ offset, length }) => offset + length <= sent.length),
      "entity ends after the end of the text",
    );
    const buttons = buttonsOf({ reply_markup });
    this.require(buttons.length <= 100, "reply markup is too long");
    for (const { text, callback_data } of buttons)
      this.require(text && callback_data && Buffer.byteLength(callback_data) <= 64, "BUTTON_DATA_INVALID");
    return { text, entities, reply_markup };
  }
}

export function buttonsOf(message) {
  return message.reply_markup?.inline_keyboard.flat() ?? [];
}

export function labelsOf(message) {
  return buttonsOf(message).map(({ text }) => text);
}
