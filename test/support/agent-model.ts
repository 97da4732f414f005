// A scripted model on loopback, for Anthropic's Messages API and OpenAI's Responses and Chat Completions APIs.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { writeJson } from "../../src/protocol/exact-number.js";

/** Text ends the turn. A pair calls a tool; Codex takes a third member as the tool's namespace. */
export type Reply = string | ToolCall | Together;
type ToolCall = [tool: string, input: object, namespace?: string];
/** Several calls in one message. Only Chat Completions takes it, and only as a script's last reply. */
type Together = { together: ToolCall[] };

export interface Turn {
  /** The text of the person's last message. */
  prompt: string;
  /** What the tools have returned since then. */
  results: string[];
  /** The request, as it was sent. */
  body: any;
}

export class AgentModel {
  url = "";
  /** Every request that offered tools, oldest first. Those for titles and the like are left out. */
  readonly turns: Turn[] = [];
  /** Hosts that were asked for through this server as a proxy. It forwards nothing. */
  readonly refused: string[] = [];
  /** Replace it to answer in your own way. By default it follows `script`. */
  reply = ({ prompt, results }: Turn): Reply | Promise<Reply> =>
    [...this.scripts].find(([name]) => prompt.includes(name))?.[1][results.length] ?? "ALLDONE";

  private readonly scripts = new Map<string, Reply[]>();
  private readonly server = createServer((request, response) => {
    this.answer(request, response).catch((error) => response.writeHead(400).end(String(error)));
  });

  static async start() {
    const model = new AgentModel();
    model.server.on("connect", (request, socket) => {
      model.refused.push(request.url ?? "");
      socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    model.server.keepAliveTimeout = 0;
    await once(model.server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${(model.server.address() as any).port}`;
    return model;
  }

  /** A prompt that makes the model give these replies in turn, and then say ALLDONE. */
  script(...replies: Reply[]) {
    const prompt = `task-${randomBytes(4).toString("hex")}`;
    this.scripts.set(prompt, replies);
    return prompt;
  }

  /** What the model has read from the tools that it called for this prompt. */
  results(prompt: string) {
    return this.turns.findLast((turn) => turn.prompt.includes(prompt))?.results ?? [];
  }

  close() {
    return new Promise((done) => this.server.close(done).closeAllConnections());
  }

  private async answer(request, response) {
    const api = APIS[request.url.split("?")[0]];
    if (!request.url.startsWith("/")) this.refused.push(request.headers.host);
    if (!api || request.method !== "POST") return response.writeHead(404).end("{}");
    const body: any = await json(request);
    const items = api.read(body);
    const start = items.findLastIndex((item) => "prompt" in item);
    const results = items.slice(start + 1).map(({ result }) => result);
    const turn = { prompt: items[start]?.prompt ?? "", results, body };
    const hasTools = body.tools?.length > 0;
    if (hasTools) this.turns.push(turn);
    const events = api.write(hasTools ? await this.reply(turn) : "Scripted", randomBytes(6).toString("hex"));
    response.writeHead(200, { "content-type": "text/event-stream" });
    const named = ({ type }) => (type ? `event: ${type}\n` : "");
    response.end(events.map((event) => `${named(event)}data: ${JSON.stringify(event)}\n\n`).join(""));
  }
}

function textOf(content) {
  return typeof content === "string" ? content : (content ?? []).map(({ text }) => text ?? "").join("\n");
}

const APIS = {
  "/v1/chat/completions": {
    read: ({ messages }) =>
      messages.flatMap(({ role, content }) =>
        role === "user"
          ? [{ prompt: textOf(content) }]
          : role === "tool"
            ? [{ result: textOf(content) }]
            : [],
      ),
    write(reply: Reply, id: string) {
      const calls = typeof reply === "string" ? undefined : Array.isArray(reply) ? [reply] : reply.together;
      const tool_calls = calls?.map(([name, input], index) => ({
        index,
        id: `call_${id}_${index}`,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
      const chunk = (choice) => ({ id, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] });
      return [
        chunk({ delta: { role: "assistant", ...(calls ? { tool_calls } : { content: reply }) } }),
        chunk({ delta: {}, finish_reason: calls ? "tool_calls" : "stop" }),
      ];
    },
  },
  "/v1/messages": {
    read: ({ messages }) =>
      messages
        .filter(({ role }) => role === "user")
        .flatMap(({ content }) => {
          const results = [content].flat().filter(({ type }) => type === "tool_result");
          if (results.length === 0) return [{ prompt: textOf(content) }];
          return results.map((block) => ({ result: textOf(block.content) }));
        }),
    write(reply: Reply, id: string) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const isText = typeof reply === "string";
      const block = isText
        ? { type: "text", text: "" }
        : { type: "tool_use", id: `toolu_${id}`, name: reply[0], input: {} };
      const delta = isText
        ? { type: "text_delta", text: reply }
        : { type: "input_json_delta", partial_json: JSON.stringify(reply[1]) };
      const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", usage };
      return [
        { type: "message_start", message: { ...message, content: [] } },
        { type: "content_block_start", index: 0, content_block: block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: isText ? "end_turn" : "tool_use" }, usage },
        { type: "message_stop" },
      ];
    },
  },
  "/v1/responses": {
    read: ({ input }) =>
      input.flatMap((item) => {
        if (item.role === "user") return [{ prompt: textOf(item.content) }];
        return item.type?.endsWith("_call_output") ? [{ result: textOf(item.output) }] : [];
      }),
    write(reply: Reply, id: string) {
      const item =
        typeof reply === "string"
          ? { type: "message", role: "assistant", content: [{ type: "output_text", text: reply }] }
          : {
              type: "function_call",
              call_id: `call_${id}`,
              name: reply[0],
              arguments: writeJson(reply[1]),
              namespace: reply[2],
            };
      return [
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id: `resp_${id}` } },
      ];
    },
  },
};
