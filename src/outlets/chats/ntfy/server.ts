import type { IncomingMessage } from "node:http";
import { isObject } from "../../../protocol/parse.js";
import { answered, linesOf, open, textOf, unreachable } from "../http.js";
import { ChatFailure, type Drawing, type Service } from "../service.js";
import type { NtfySettings } from "../settings.js";

/**
 * The server takes 4,095 bytes of text. But it cuts a message short, and keeps its buttons, to push it to a phone
 * in 4,000 bytes of JSON. This leaves room there for three buttons.
 */
const MOST_BYTES = 2800;
const ANSWER_MS = 10_000;
const PROBE_MS = 5000;
/** The server sends a keepalive every 45 s. */
const STREAM_SILENCE_MS = 120_000;
/** A limited sender gets one more request every 5 s, and is not told so. */
const LIMITED_MS = 5000;
/** The lowest two make no sound, and the lowest is not shown outside the app's list. */
const PRIORITY = { rings: 4, silent: 2, over: 1 };

export class NtfyServer implements Service {
  readonly mostButtons = 3;

  constructor(
    private readonly settings: Pick<NtfySettings, "url" | "topic" | "answerTopic">,
    private readonly signal: AbortSignal,
  ) {}

  fits({ title, body, link }: Omit<Drawing, "rows">): boolean {
    // The server's JSON spends six bytes on each of these.
    return Buffer.byteLength(JSON.stringify([title, body, link]).replace(/[<>&]/g, "\\u0000")) <= MOST_BYTES;
  }

  /** A message replaces any other that has its id, so a second try makes no second notification. */
  async post(drawing: Drawing, { subject, rings }: { subject: string; rings: boolean }): Promise<string> {
    await this.publish(subject, drawing, rings ? PRIORITY.rings : PRIORITY.silent);
    return subject;
  }

  edit(message: string, drawing: Drawing): Promise<void> {
    return this.publish(message, drawing, drawing.rows.length > 0 ? PRIORITY.silent : PRIORITY.over);
  }

  remind(message: string, card: Drawing, words: string): Promise<void> {
    return this.publish(message, { ...card, title: `${words} · ${card.title}` }, PRIORITY.rings);
  }

  async probe(): Promise<void> {
    const { url } = this.settings;
    const reply = await this.request("/v1/health", undefined, PROBE_MS, textOf);
    if (parsed(reply).healthy !== true)
      throw new ChatFailure(`${new URL(url).host} does not answer as a working ntfy server does.`);
  }

  /** Gives each message in the buttons' topic after `since`. It throws when the stream ends. */
  async follow(since: string, opened: () => void, take: (id: string, text: string) => void): Promise<void> {
    const path = `/${this.settings.answerTopic}/json?since=${encodeURIComponent(since)}`;
    await this.request(path, undefined, STREAM_SILENCE_MS, async (response) => {
      for await (const line of linesOf(response)) {
        const { event, id, message } = parsed(line);
        if (event === "open") opened();
        if (event === "message" && typeof id === "string" && typeof message === "string") take(id, message);
      }
      throw new Error("it closed the connection");
    });
  }

  private async publish(id: string, { title, body, link, rows }: Drawing, priority: number): Promise<void> {
    const { url, topic, answerTopic } = this.settings;
    const actions = rows.flat().map(({ label, token }) => ({
      action: "http",
      label,
      url: `${url}/${answerTopic}`,
      method: "POST",
      body: token,
      clear: true,
    }));
    const message = { topic, sequence_id: id, title, message: body, priority, click: link ?? undefined };
    const json = JSON.stringify(actions.length > 0 ? { ...message, actions } : message);
    await this.request("/", json, ANSWER_MS, textOf);
  }

  private async request<T>(
    path: string,
    json: string | undefined,
    silenceMs: number,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const { url, topic, answerTopic } = this.settings;
    try {
      const response = await open(url + path, { json, signal: this.signal, silenceMs });
      const { statusCode: status = 0, headers } = response;
      if (status === 200) return await read(response);
      const said = answered(url, status, parsed(await textOf(response)).error, [topic, answerTopic]);
      const advice =
        status === 401 || status === 403 ? " Let anybody use the topic, or use another server." : "";
      const waitMs = 1000 * Number(headers["retry-after"]) || (status === 429 ? LIMITED_MS : 0);
      throw new ChatFailure(said + advice, status, waitMs);
    } catch (error) {
      throw error instanceof ChatFailure ? error : unreachable(url, error);
    }
  }
}

function parsed(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
