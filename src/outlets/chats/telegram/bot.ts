import type { Api, GrammyError, HttpError } from "grammy/web";
import { answered, open, textOf, unreachable } from "../http.js";
import { ChatFailure } from "../service.js";

const ANSWER_MS = 10_000;
/** How long Telegram holds a request for updates while it has none. */
export const POLL_SECONDS = 30;
/** Each try ends the other program's poll, so it is not made often. */
const CONFLICT_MS = 5000;

const ADVICE: Record<number, string> = {
  401: "The token is wrong or has been revoked. Get it from @BotFather, and run `shonin reach telegram` with it.",
  403: "Unblock the bot in Telegram.",
  404: "Check the token, and the Bot API's address if you gave one.",
  409: "Another program uses this bot. Send /newbot to @BotFather to make one for Shōnin alone.",
};

/** The Bot API. grammY is loaded with the first call. */
export class Bot {
  private api: Promise<Api> | undefined;

  constructor(
    private readonly url: string,
    private readonly token: string,
    private readonly signal: AbortSignal,
  ) {}

  /** It throws only a `ChatFailure`, since grammY's own errors hold the whole request. */
  async call<T>(work: (api: Api) => Promise<T>): Promise<T> {
    this.api ??= import("./api.js").then(
      ({ Api }) => new Api(this.token, { apiRoot: this.url, fetch: this.fetch as typeof fetch }),
    );
    try {
      return await work(await this.api);
    } catch (error) {
      throw this.failureOf(error as GrammyError & HttpError);
    }
  }

  private readonly fetch = async (url: string, { body }: { body: string }): Promise<unknown> => {
    const silenceMs = ANSWER_MS + (url.endsWith("/getUpdates") ? POLL_SECONDS * 1000 : 0);
    const response = await open(url, { json: body, signal: this.signal, silenceMs });
    const text = await textOf(response);
    const json = (): unknown => {
      try {
        return { error_code: response.statusCode, ...JSON.parse(text) };
      } catch {
        return { error_code: response.statusCode, description: "this is not the Bot API" };
      }
    };
    return { json };
  };

  private failureOf(error: GrammyError & HttpError): ChatFailure {
    const { error_code: status, description, parameters } = error;
    if (status === undefined) return unreachable(this.url, error.error ?? error);
    const said = answered(this.url, status, description, [this.token]);
    const waitMs = 1000 * Number(parameters.retry_after) || (status === 409 ? CONFLICT_MS : 0);
    return new ChatFailure([said, ADVICE[status]].filter(Boolean).join(" "), status, waitMs);
  }
}
