import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { KEEPALIVE_MS, limits, PROTOCOL_VERSION } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import { parseJson } from "../protocol/parse.js";
import { connectionText } from "../protocol/signed-text.js";
import { ClientFrame, type ServerFrame, type Snapshot } from "../protocol/socket.js";
import { parseWith } from "../protocol/validate.js";
import type { Dispatcher } from "./dispatch.js";
import type { Caller, Upgrade, Visitor } from "./feature.js";
import { visitorOf } from "./guard.js";
import type { Peer } from "./hub.js";
import { dropWhenSilent } from "./keepalive.js";
import type { ServerNeeds } from "./needs.js";

const HELLO_MS = 15_000;
const HELLO_BYTES = 16_384;

interface Context {
  needs: ServerNeeds;
  dispatcher: Dispatcher;
  snapshot(): Snapshot;
}

/** The endpoint /v1/socket. */
export function socketEndpoint(context: Context): Upgrade {
  const server = new WebSocketServer({ noServer: true, maxPayload: limits.sourceFrameBytes });
  const unproven = new Set<Session>();
  return (request, socket, head) => {
    if (server.clients.size >= limits.connections) {
      throw new ShoninError("limit_reached", `The bridge already has ${limits.connections} connections.`);
    }
    server.handleUpgrade(request, socket, head, (webSocket) => {
      const session = new Session(webSocket, request, context, () => unproven.delete(session));
      unproven.add(session);
      // Strangers who only hold sockets open must not keep a paired device out.
      const [oldest] = unproven;
      if (unproven.size > limits.unprovenConnections) oldest?.refuse(new ShoninError("limit_reached"));
    });
  };
}

class Session {
  private readonly nonce = randomBytes(16).toString("base64url");
  private readonly visitor: Visitor;
  private readonly deadline = setTimeout(() => this.refuse(new ShoninError("unauthenticated")), HELLO_MS);
  private caller: Caller | null = null;
  private backlogBytes: number = limits.deviceBacklogBytes;

  constructor(
    private readonly socket: WebSocket,
    request: IncomingMessage,
    private readonly context: Context,
    private readonly noLongerUnproven: () => void,
  ) {
    this.visitor = visitorOf(request);
    const readBefore = request.socket.bytesRead;
    // Counted on the wire, since `ws` would gather a whole frame before it said anything.
    const limitStranger = (): void => {
      if (this.caller) request.socket.off("data", limitStranger);
      else if (request.socket.bytesRead - readBefore > HELLO_BYTES) {
        this.refuse(new ShoninError("too_large"));
        socket.terminate();
      }
    };
    request.socket.on("data", limitStranger);
    socket.on("message", (data: Buffer) => this.receive(data));
    socket.on("error", () => {});
    socket.once("close", () => this.stopAwaitingHello());
    dropWhenSilent(socket, KEEPALIVE_MS);
    this.send({
      type: "challenge",
      protocol: PROTOCOL_VERSION,
      bridge: context.needs.bridgeId,
      nonce: this.nonce,
    });
  }

  refuse(reason: ShoninError): void {
    this.send({ type: "error", id: null, error: reason.toBody() });
    this.socket.close(1008);
    this.stopAwaitingHello();
  }

  private receive(data: Buffer): void {
    if (this.socket.readyState !== this.socket.OPEN) return;
    try {
      if (data.length > limits.deviceFrameBytes && this.caller?.credential.role !== "source") {
        throw new ShoninError("too_large", `A message may hold at most ${limits.deviceFrameBytes} bytes.`);
      }
      const frame = parseWith(ClientFrame, parseJson(data.toString()));
      if (frame.type === "ping") this.send({ type: "pong" });
      else if (frame.type === "call") this.answer(frame);
      else if (this.caller) throw new ShoninError("bad_request", "This connection has already said hello.");
      else this.admit(frame);
    } catch (error) {
      this.refuse(this.context.dispatcher.publicError(error));
    }
  }

  private admit({ protocol, proof, watch }: Extract<ClientFrame, { type: "hello" }>): void {
    const { needs, snapshot } = this.context;
    if (protocol !== PROTOCOL_VERSION) throw new ShoninError("unsupported_protocol");
    const credential =
      "token" in proof
        ? needs.credentials.proveToken(proof.token)
        : needs.credentials.proveKey(
            proof.device,
            connectionText(needs.bridgeId, this.nonce),
            proof.signature,
          );
    const peer: Peer = {
      credential,
      watching: watch && credential.role === "device",
      closed: new Promise((resolve) => this.socket.once("close", () => resolve())),
      send: (frame) => this.write(frame),
      close: (reason) => this.refuse(reason),
    };
    this.caller = { ...this.visitor, credential, peer };
    this.stopAwaitingHello();
    // Joining and the snapshot happen in one step, so no event falls between them.
    needs.hub.join(peer);
    const you = needs.hub.describe(credential);
    this.send({
      type: "ready",
      you,
      now: new Date().toISOString(),
      snapshot: peer.watching ? snapshot() : null,
    });
    this.backlogBytes += this.socket.bufferedAmount;
  }

  private answer({ id, method, params }: Extract<ClientFrame, { type: "call" }>): void {
    const { dispatcher } = this.context;
    if (!this.caller) throw new ShoninError("unauthenticated", "Say hello first.");
    dispatcher
      .call(method, () => params, this.caller)
      .then(
        (result) => this.send({ type: "result", id, result }),
        (error) => this.send({ type: "error", id, error: dispatcher.publicError(error).toBody() }),
      );
  }

  private stopAwaitingHello(): void {
    clearTimeout(this.deadline);
    this.noLongerUnproven();
  }

  private send(frame: ServerFrame): void {
    this.write(JSON.stringify(frame));
  }

  private write(frame: string): void {
    if (this.socket.bufferedAmount > this.backlogBytes) this.socket.terminate();
    else if (this.socket.readyState === this.socket.OPEN) this.socket.send(frame);
  }
}
