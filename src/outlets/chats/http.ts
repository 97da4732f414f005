import type { IncomingMessage } from "node:http";
import { escapeLine } from "../../consent/index.js";
import { messageOf } from "../../protocol/errors.js";
import { proxyFor } from "../proxy.js";
import { ChatFailure } from "./service.js";

/** More than any honest reply holds. */
const MOST_CHARACTERS = 8_000_000;

interface Request {
  /** With this it is a POST. */
  json?: string;
  signal: AbortSignal;
  /** The request fails once the server has been silent for this long. */
  silenceMs: number;
}

/** Node 20's `fetch` cannot use a proxy. No redirect is followed, since a URL may hold a token. */
export async function open(url: string, { json, signal, silenceMs }: Request): Promise<IncomingMessage> {
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const proxy = proxyFor(url);
  const agent = proxy ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy) : undefined;
  const post = json === undefined ? {} : { method: "POST", headers: { "content-type": "application/json" } };
  return new Promise((resolve, reject) => {
    const silence = (): Error => new Error(`no answer within ${silenceMs / 1000} s`);
    const sent = request(url, { ...post, agent, signal }, (response) => {
      clearTimeout(overdue);
      resolve(response.setEncoding("utf8").setTimeout(silenceMs, () => response.destroy(silence())));
    });
    // A request that still waits for its proxy has no socket to time out, and reports nothing when it is destroyed.
    const overdue = setTimeout(() => fail(silence()), silenceMs).unref();
    const fail = (error: Error): void => {
      clearTimeout(overdue);
      sent.destroy();
      reject(error);
    };
    sent.on("error", fail).end(json);
  });
}

export async function* linesOf(response: IncomingMessage): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of response) {
    const lines = (rest + chunk).split("\n");
    rest = bounded(lines.pop() as string);
    yield* lines;
  }
}

export async function textOf(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of response) text = bounded(text + chunk);
  return text;
}

export function unreachable(url: string, cause: unknown): ChatFailure {
  const why = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
  return new ChatFailure(`${new URL(url).host} could not be reached: ${why}.`);
}

/** `said` is the server's own text, from which `secrets` are taken out. */
export function answered(url: string, status: number, said: unknown, secrets: string[]): string {
  const text = secrets.reduce((rest, secret) => rest.replaceAll(secret, "…"), String(said ?? ""));
  const brief = escapeLine(text.replace(/\s+/g, " ").trim().slice(0, 160));
  return `${new URL(url).host} answered ${status}${brief && ` (${brief})`}.`;
}

function bounded(text: string): string {
  if (text.length > MOST_CHARACTERS) throw new Error("its answer is too large");
  return text;
}
