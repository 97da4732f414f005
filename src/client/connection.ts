import { KEEPALIVE_MS, PROTOCOL_VERSION } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { writeJson } from "../protocol/exact-number.js";
import { connectionText } from "../protocol/signed-text.js";
import type { ClientFrame, ServerFrame } from "../protocol/socket.js";
import type { Identity } from "./identity.js";

export type Ready = Extract<ServerFrame, { type: "ready" }>;

export interface ConnectionListener {
  ready(frame: Ready): void;
  event(name: string, data: unknown): void;
  /** Called once, whether or not the connection ever became ready. */
  closed(reason: ShoninError): void;
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: ShoninError): void;
}

/** How long the bridge may take to say anything after a ping, or after the socket was opened. */
const REPLY_MS = 10_000;

/** Node's own WebSocket is absent in 20, and slower to load than `ws` in later releases. */
export function socketClass(): typeof WebSocket {
  if (!globalThis.process?.getBuiltinModule) return WebSocket;
  return process.getBuiltinModule("node:module").createRequire(import.meta.url)("ws");
}

/** One socket, from its challenge to its close. */
export class Connection {
  private readonly pending = new Map<number, Pending>();
  private readonly keepalive = setInterval(() => this.ping(), KEEPALIVE_MS);
  private silence: ReturnType<typeof setTimeout> | undefined;
  private lastCall = 0;
  private ended = false;

  constructor(
    private readonly socket: WebSocket,
    private readonly identity: Identity,
    private readonly watch: boolean,
    private readonly listener: ConnectionListener,
  ) {
    socket.onmessage = ({ data }) => {
      this.receive(data).catch(() => this.close());
    };
    socket.onclose = ({ code }) => this.close(code === 1009 ? new ShoninError("too_large") : undefined);
    socket.onerror = () => this.close();
    this.expectReply();
  }

  call(method: string, params: unknown): Promise<unknown> {
    const id = ++this.lastCall;
    return new Promise((resolve, reject) => {
      this.pending.set(id, { resolve, reject });
      this.send({ type: "call", id, method, params });
    });
  }

  close(reason = new ShoninError("bridge_unreachable")): void {
    if (this.ended) return;
    this.ended = true;
    clearInterval(this.keepalive);
    clearTimeout(this.silence);
    // `ws` would wait 30 s for a dead peer's closing handshake, and keep the process alive.
    (this.socket as { terminate?(): void }).terminate?.();
    this.socket.close();
    const lost = reason.code === "too_large" ? reason : new ShoninError("outcome_unknown");
    for (const { reject } of this.pending.values()) reject(lost);
    this.listener.closed(reason);
  }

  private async receive(data: string): Promise<void> {
    if (this.ended) return;
    clearTimeout(this.silence);
    const frame: ServerFrame = JSON.parse(data);
    switch (frame.type) {
      case "challenge":
        return this.greet(frame.bridge, frame.nonce);
      case "ready":
        return this.listener.ready(frame);
      case "event":
        return this.listener.event(frame.event, frame.data);
      case "result":
        return this.take(frame.id)?.resolve(frame.result);
      case "error": {
        const error = ShoninError.fromBody(frame.error);
        return frame.id === null ? this.close(error) : this.take(frame.id)?.reject(error);
      }
    }
  }

  private async greet(bridge: string, nonce: string): Promise<void> {
    const { identity, watch } = this;
    this.expectReply();
    if ("key" in identity && identity.bridge !== bridge) {
      return this.close(new ShoninError("unauthenticated", "This device was paired with another bridge."));
    }
    const proof =
      "token" in identity
        ? { token: identity.token }
        : { device: identity.device, signature: await identity.key.sign(connectionText(bridge, nonce)) };
    this.send({ type: "hello", protocol: PROTOCOL_VERSION, proof, watch });
  }

  private take(id: number): Pending | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    return pending;
  }

  private ping(): void {
    this.send({ type: "ping" });
    this.expectReply();
  }

  private expectReply(): void {
    clearTimeout(this.silence);
    this.silence = setTimeout(() => this.close(), REPLY_MS);
  }

  private send(frame: ClientFrame): void {
    if (!this.ended) this.socket.send(writeJson(frame));
  }
}
