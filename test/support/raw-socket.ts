import { once } from "node:events";
import WebSocket from "ws";
import { connectionText } from "../../src/protocol/signed-text.js";

/** /v1/socket without the SDK, for saying what the SDK never would. */
export class RawSocket {
  readonly frames: any[] = [];
  readonly closed: Promise<number>;
  private lastCall = 0;
  private heard = () => {};

  private constructor(readonly socket: WebSocket) {
    socket.on("error", () => {});
    socket.on("message", (data) => {
      this.frames.push(JSON.parse(String(data)));
      this.heard();
    });
    this.closed = new Promise((resolve) => socket.once("close", resolve));
  }

  static async open(url, options = {}) {
    const raw = new RawSocket(new WebSocket(`${url}/v1/socket`, options));
    await once(raw.socket, "message");
    return raw;
  }

  async proofOf(identity) {
    const [{ bridge, nonce }] = this.frames;
    if (identity.token) return identity;
    return { device: identity.device, signature: await identity.key.sign(connectionText(bridge, nonce)) };
  }

  /** Resolves with the `ready` frame, or the refusal. */
  hello(proof, protocol = 1) {
    this.send({ type: "hello", protocol, proof, watch: true });
    return this.reply(({ type }) => type === "ready");
  }

  call(method, params) {
    const id = ++this.lastCall;
    this.send({ type: "call", id, method, params });
    return this.reply((frame) => frame.id === id);
  }

  send(frame) {
    this.socket.send(JSON.stringify(frame));
  }

  /** The frame that matches, or the one that refuses the connection. */
  reply(matches = (_) => false): Promise<any> {
    return new Promise((resolve) => {
      this.heard = () => {
        const found = this.frames.find(
          (frame) => matches(frame) || (frame.type === "error" && frame.id === null),
        );
        if (found) resolve(found);
      };
      this.heard();
    });
  }
}
