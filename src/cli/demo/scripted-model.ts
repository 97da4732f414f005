// An OpenAI chat completions endpoint on loopback that answers from a script.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { messageOf } from "../../protocol/errors.js";
import { type Message, type Prompt, replyTo } from "./script.js";

export { script, shell } from "./script.js";

/** Large enough that Hermes never compresses a conversation that holds a 1 MB argument. */
export const CONTEXT_TOKENS = 8_000_000;
const REQUESTS_KEPT = 200;

interface CompletionRequest {
  messages: Message[];
  stream?: boolean;
  tools?: { function: { name: string } }[];
}

export interface ScriptedModel {
  /** The base URL, ending in `/v1`. */
  url: string;
  /** The latest request bodies, oldest first. */
  requests: CompletionRequest[];
  /** Readable messages that stand for scripts: add to it at any time. */
  prompts: Map<string, Prompt>;
  /** Hosts that were asked for through this server as a proxy. It forwards nothing. */
  refused: string[];
  close(): Promise<void>;
}

export async function startScriptedModel(): Promise<ScriptedModel> {
  const requests: CompletionRequest[] = [];
  const prompts = new Map<string, Prompt>();
  const refused: string[] = [];

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url === "/v1/models") {
      return sendJson(response, 200, { data: [{ id: "scripted", context_length: CONTEXT_TOKENS }] });
    }
    if (request.url !== "/v1/chat/completions") {
      if (!request.url?.startsWith("/")) refused.push(request.headers.host ?? "");
      return sendJson(response, 404, { error: { message: "Not found" } });
    }
    const body = (await json(request)) as CompletionRequest;
    if (requests.push(body) > REQUESTS_KEPT) requests.shift();
    const tools = body.tools?.map((tool) => tool.function.name) ?? [];
    sendCompletion(response, replyTo(body.messages, prompts, tools), body.stream);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error) =>
      sendJson(response, 400, { error: { message: messageOf(error) } }),
    );
  });
  server.on("connect", (request, socket) => {
    refused.push(request.url ?? "");
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  // The client decides when an idle connection ends, so that none is closed under a request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    prompts,
    refused,
    close: () => new Promise((done) => server.close(() => done()).closeAllConnections()),
  };
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function sendCompletion(response: ServerResponse, message: Message, stream = false): void {
  const base = { id: "scripted", created: 0, model: "scripted" };
  const finish_reason = message.tool_calls ? "tool_calls" : "stop";
  if (!stream) {
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const choices = [{ index: 0, message, finish_reason }];
    sendJson(response, 200, { ...base, object: "chat.completion", usage, choices });
    return;
  }
  const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) };
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const choice of [
    { index: 0, delta, finish_reason: null },
    { index: 0, delta: {}, finish_reason },
  ]) {
    response.write(
      `data: ${JSON.stringify({ ...base, object: "chat.completion.chunk", choices: [choice] })}\n\n`,
    );
  }
  response.end("data: [DONE]\n\n");
}
