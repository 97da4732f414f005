import { EventEmitter } from "node:events";
import type { WebSocket } from "ws";
import { escapeLine } from "../consent/index.js";
import { type ErrorCode, errorCatalogue, ShoninError } from "../protocol/errors.js";
import { type BridgeFrame, PluginFrame, type Request } from "../protocol/link.js";
import { parseJson } from "../protocol/parse.js";
import { dropWhenSilent } from "../server/keepalive.js";

const PING_MS = 10_000;
const REPLY_MS = 20_000;

export type Notice = Exclude<PluginFrame, { type: "reply" }>;

interface LinkEvents {
  notice: [Notice];
  /** A frame that this release cannot read. */
  unreadable: [];
  closed: [];
}

/** One socket to one plugin: its notices in order, and requests with their replies. */
export class Link extends EventEmitter<LinkEvents> {
  private readonly pending = new Map<number, (reply: { result?: unknown; error?: ShoninError }) => void>();
  private lastRequest = 0;

  constructor(private readonly socket: WebSocket) {
    super();
    dropWhenSilent(socket, PING_MS);
    socket.on("message", (data: Buffer) => this.receive(data.toString()));
    socket.on("error", () => {});
    socket.once("close", () => {
      for (const reply of this.pending.values()) reply({ error: new ShoninError("outcome_unknown", LOST) });
      this.emit("closed");
    });
  }

  send(frame: BridgeFrame): void {
    this.socket.send(JSON.stringify(frame));
  }

  request(request: Request): Promise<unknown> {
    const id = ++this.lastRequest;
    return new Promise((resolve, reject) => {
      const overdue = setTimeout(
        () => this.pending.get(id)?.({ error: new ShoninError("outcome_unknown", LOST) }),
        REPLY_MS,
      );
      this.pending.set(id, ({ result, error }) => {
        clearTimeout(overdue);
        this.pending.delete(id);
        if (error) reject(error);
        else resolve(result);
      });
      this.send({ type: "request", id, request });
    });
  }

  /** The plugin dials again, and reports everything anew. With a reason, it logs that first. */
  drop(reason?: string): void {
    if (reason) this.socket.close(1008, reason);
    else this.socket.terminate();
  }

  private receive(text: string): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    const frame = read(text);
    if (!frame) this.emit("unreadable");
    else if (frame.type !== "reply") this.emit("notice", frame);
    else this.pending.get(frame.id)?.({ result: frame.result, error: frame.error && errorOf(frame.error) });
  }
}

const LOST = "The gateway did not reply. It may have acted.";

function read(text: string): PluginFrame | undefined {
  try {
    return PluginFrame.parse(parseJson(text));
  } catch {
    return undefined;
  }
}

function errorOf({ code, message }: { code: string; message: string }): ShoninError {
  const known = Object.hasOwn(errorCatalogue, code) ? (code as ErrorCode) : "gateway_error";
  return new ShoninError(known, message ? escapeLine(message) : undefined);
}
