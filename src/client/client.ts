import type { Ask } from "../protocol/ask.js";
import type { EventData, EventName, MethodName, Params, Result } from "../protocol/catalogue.js";
import type { Gateway, Run } from "../protocol/conversations.js";
import type { Device } from "../protocol/devices.js";
import { Emitter } from "../protocol/emitter.js";
import { ShoninError } from "../protocol/errors.js";
import { Caller } from "./caller.js";
import { Connection, type Ready, socketClass } from "./connection.js";
import type { Identity } from "./identity.js";
import { reportListenerError } from "./report.js";

export interface ClientOptions {
  /** The bridge's http(s) address. A function is asked before every attempt, and may throw. */
  url: string | (() => string);
  identity: Identity;
  /** Whether a device gets the snapshot and events. True unless given. */
  watch?: boolean;
  /** Whether to keep trying, after a failed attempt or a lost connection. True unless given. */
  reconnect?: boolean;
}

/** `refused` is final: the device is revoked or unknown, or the protocol is not the bridge's. */
export type ConnectionState = "connecting" | "online" | "reconnecting" | "refused" | "closed";

interface LocalEvents {
  connection: ConnectionState;
  /** The connection, the asks, the gateways or the runs have changed. */
  change: undefined;
}
type DataOf<E> = E extends EventName ? EventData<E> : E extends keyof LocalEvents ? LocalEvents[E] : never;

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 3000;

/** A standing connection to the bridge, and a live copy of its queue: a snapshot, then events. */
export class ShoninClient extends Caller {
  connection: ConnectionState = "closed";
  /** Who the bridge says this is. It is set only once the key or token has been proved. */
  me: Device | null = null;
  /** Why the last connection ended. */
  lastError: ShoninError | null = null;

  private readonly open = new Map<string, Ask>();
  private readonly gatewaysById = new Map<string, Gateway>();
  private readonly runsById = new Map<string, Run>();
  private readonly events = new Emitter<Record<string, [never]>>(reportListenerError);
  private current: Connection | null = null;
  private retry: ReturnType<typeof setTimeout> | undefined;
  private retryMs = FIRST_RETRY_MS;
  private clockOffsetMs = 0;

  constructor(private readonly options: ClientOptions) {
    super(options.identity);
  }

  /** Open asks, oldest first. Those that need an answer have the state `waiting`. */
  get asks(): Ask[] {
    return [...this.open.values()];
  }

  get gateways(): Gateway[] {
    return [...this.gatewaysById.values()];
  }

  get runs(): Run[] {
    return [...this.runsById.values()];
  }

  /** The bridge's clock, in ms. Timers should use it: a phone's may be wrong. */
  now(): number {
    return Date.now() + this.clockOffsetMs;
  }

  /** Returns a function that stops listening. What a listener throws is reported, and harms nothing else. */
  on<E extends EventName | keyof LocalEvents>(event: E, listener: (data: DataOf<E>) => void): () => void {
    return this.events.on(event, listener);
  }

  /** Resolves once online. Rejects if refused or closed, or on the first failure when not reconnecting. */
  connect(): Promise<this> {
    if (this.connection === "online") return Promise.resolve(this);
    return new Promise((resolve, reject) => {
      const stop = this.on("connection", (state) => {
        if (state === "connecting" || state === "reconnecting") return;
        stop();
        if (state === "online") resolve(this);
        else reject(this.lastError ?? new ShoninError("bridge_unreachable"));
      });
      if (this.connection === "closed" || this.connection === "refused") this.dial("connecting");
    });
  }

  /** Connects anew for a fresh snapshot: after sleep, a socket that looks open may be dead. */
  refresh(): Promise<this> {
    this.dial("reconnecting");
    return this.connect();
  }

  close(): void {
    this.hangUp();
    this.become("closed");
  }

  async call<M extends MethodName>(method: M, params: Params<M>): Promise<Result<M>> {
    if (this.connection !== "online" || !this.current) {
      throw this.connection === "refused" ? this.lastError : new ShoninError("bridge_unreachable");
    }
    return this.current.call(method, params) as Promise<Result<M>>;
  }

  private dial(state: ConnectionState): void {
    this.hangUp();
    this.become(state);
    const { url, identity, watch = true } = this.options;
    try {
      const address = new URL("/v1/socket", typeof url === "string" ? url : url());
      address.protocol = address.protocol.replace("http", "ws");
      const connection: Connection = new Connection(new (socketClass())(address.href), identity, watch, {
        ready: (frame) => this.adopt(frame),
        event: (name, data) => this.apply(name, data),
        closed: (reason) => this.current === connection && this.lost(reason),
      });
      this.current = connection;
    } catch (error) {
      this.lost(error instanceof ShoninError ? error : new ShoninError("bridge_unreachable"));
    }
  }

  private hangUp(): void {
    clearTimeout(this.retry);
    const connection = this.current;
    this.current = null;
    connection?.close();
  }

  private lost(reason: ShoninError): void {
    this.current = null;
    this.lastError = reason;
    if (reason.code === "unauthenticated" || reason.code === "unsupported_protocol") {
      this.open.clear();
      this.become("refused");
    } else if (this.options.reconnect === false) {
      this.become("closed");
    } else {
      this.retry = setTimeout(() => this.dial("reconnecting"), this.retryMs);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
      this.become("reconnecting");
    }
  }

  private adopt({ you, now, snapshot }: Ready): void {
    this.me = you;
    this.clockOffsetMs = Date.parse(now) - Date.now();
    this.retryMs = FIRST_RETRY_MS;
    for (const table of [this.open, this.gatewaysById, this.runsById]) table.clear();
    for (const ask of snapshot?.asks ?? []) this.open.set(ask.id, ask);
    for (const gateway of snapshot?.gateways ?? []) this.gatewaysById.set(gateway.id, gateway);
    for (const run of snapshot?.runs ?? []) this.runsById.set(run.runId, run);
    this.become("online");
  }

  private apply(name: string, data: unknown): void {
    if (name === "ask") this.open.set((data as Ask).id, data as Ask);
    if (name === "closed") this.open.delete((data as Ask).id);
    if (name === "gateway") this.gatewaysById.set((data as Gateway).id, data as Gateway);
    if (name === "run") this.runsById.set((data as Run).runId, data as Run);
    if (name === "gateway_forgotten") this.forgetGateway((data as Gateway).id);
    if (name === "clock") this.clockOffsetMs = Date.parse((data as EventData<"clock">).now) - Date.now();
    this.emit(name, data);
    this.emit("change", undefined);
  }

  private forgetGateway(id: string): void {
    this.gatewaysById.delete(id);
    for (const { runId, gateway } of this.runs) if (gateway === id) this.runsById.delete(runId);
  }

  private become(state: ConnectionState): void {
    if (this.connection === state) return;
    this.connection = state;
    this.emit("connection", state);
    this.emit("change", undefined);
  }

  private emit(name: string, data: unknown): void {
    this.events.emit(name, data as never);
  }
}
