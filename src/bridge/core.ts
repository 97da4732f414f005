// What the bridge's features are given, and what each gives back.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { Logger } from "pino";
import type { Credential, Credentials } from "../devices/credentials.js";
import type { Nonces } from "../devices/nonces.js";
import type { Settings } from "../home/settings.js";
import type { Grants } from "../policy/grants/grants.js";
import type { Retries } from "../policy/grants/retries.js";
import type { Ask } from "../protocol/ask.js";
import type { MethodName, methods, ParsedParams, Result } from "../protocol/catalogue.js";
import type { DecisionMessage, SignedDecision } from "../protocol/decision.js";
import type { Snapshot } from "../protocol/socket.js";
import type { AskQueue } from "../queue/queue.js";
import type { Relay } from "../relay/relay.js";
import type { Hub, Peer } from "../server/hub.js";
import type { Addresses } from "../server/listen.js";
import type { ActivityFeed } from "../sessions/feed.js";
import type { SqliteAskStore } from "../store/ask-store.js";
import type { Database } from "../store/database.js";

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

/** Runs for each decision of a device, after its signature is checked. It throws to refuse. */
export type DecisionGuard = (request: {
  ask: Ask;
  decision: DecisionMessage;
  signed: SignedDecision;
  caller: Caller;
}) => void | Promise<void>;

export interface Core {
  home: string;
  settings: Settings;
  logger: Logger;
  db: Database;
  store: SqliteAskStore;
  queue: AskQueue;
  relay: Relay;
  grants: Grants;
  retries: Retries;
  credentials: Credentials;
  nonces: Nonces;
  activity: ActivityFeed;
  hub: Hub;
  decisionGuards: DecisionGuard[];
  /** Known once the bridge listens, which is before any handler runs. */
  addresses(): Addresses;
  /** For work that nobody awaits: a failure is logged, and does not end the process. */
  background(work: Promise<unknown>): void;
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
  /** While this is true, a bridge that was started on demand stays up. */
  isBusy?(): boolean;
  stop?(): void | Promise<void>;
}
