// What a feature gives the server, and what the server tells its handlers.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { MethodName, methods, ParsedParams, Result } from "../protocol/catalogue.js";
import type { Snapshot } from "../protocol/socket.js";
import type { Credential } from "./credential.js";
import type { Peer } from "./hub.js";

export interface Visitor {
  address: string;
  /** The request's Origin header, which has passed the server's checks. */
  origin: string | null;
}

export interface Caller extends Visitor {
  credential: Credential;
  /** Null over HTTP. */
  peer: Peer | null;
}

export type Handlers = {
  [M in MethodName]?: (
    params: ParsedParams<M>,
    caller: (typeof methods)[M]["roles"] extends "anyone" ? Visitor : Caller,
  ) => Result<M> | Promise<Result<M>>;
};

export type Upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer) => void;

export interface Feature {
  /** A handler runs only for a role that its method lists, and with parameters that have been checked. */
  handlers?: Handlers;
  /** WebSocket endpoints, by path. One throws a ShoninError to refuse. */
  sockets?: Record<string, Upgrade>;
  snapshot?(): Partial<Snapshot>;
  /** Runs once the bridge listens, and so has its addresses. */
  start?(): void;
  /** While this is true, a bridge that was started on demand stays up. */
  isBusy?(): boolean;
  stop?(): void | Promise<void>;
}

/** For work that nobody awaits: a failure is logged, and does not end the process. */
export type Background = (work: Promise<unknown>) => void;
