import type { Core } from "../../bridge/core.js";
import { ShoninError } from "../../protocol/errors.js";
import type { SourceEnding } from "../../protocol/sources.js";
import type { Source, Verdict } from "../../queue/ports.js";
import type { AskRecord, Outcome } from "../../queue/record.js";
import type { Peer } from "../../server/hub.js";
import { isAgentAsk } from "./request.js";

/** How long an ask outlives its connection: enough for a client to dial again, or this bridge to stop. */
const REDIAL_MS = 1500;
/** How long the asks that a new bridge inherits wait for their sources. Clients dial at least every 3 s. */
const RETURN_MS = 10_000;
/** The limits are per source, so one credential must not make sources without end. */
const AGENTS_PER_CREDENTIAL = 32;

/** Each open ask of a generic source: which connection waits for it, and until when. */
export class Waiters implements Source {
  /** By source, then by request. A source is attached to the relay while it has an entry. */
  private readonly peers = new Map<string, Map<string, Peer>>();
  private readonly deadlines = new Map<string, NodeJS.Timeout>();
  private readonly sweeps = new Set<NodeJS.Timeout>();
  private readonly connected = new WeakMap<Peer, boolean>();
  private stopped = false;

  constructor(private readonly core: Pick<Core, "queue" | "relay" | "hub" | "background">) {
    core.queue.on("changed", (record) => isAgentAsk(record.ask) && this.follow(record));
    const inherited = core.queue.list().filter(({ ask }) => isAgentAsk(ask));
    for (const record of inherited) this.follow(record);
    this.sweepAfter(RETURN_MS, inherited);
  }

  /** From now on, this request's verdict goes to this connection. */
  add(sourceId: string, request: string, peer: Peer): void {
    const requests = this.peers.get(sourceId) ?? this.attach(sourceId, peer);
    requests.set(request, peer);
    if (this.connected.has(peer)) return;
    this.connected.set(peer, true);
    void peer.closed.then(() => this.lost(peer));
  }

  remove(sourceId: string, request: string): void {
    const requests = this.peers.get(sourceId);
    if (!requests?.delete(request) || requests.size > 0) return;
    this.peers.delete(sourceId);
    this.core.relay.detach(sourceId, this);
  }

  check(record: AskRecord): void {
    const { ask } = record;
    if (isOverdue(record)) throw new ShoninError("expired", undefined, { ask });
    if (!this.peerOf(record)) throw new ShoninError("source_offline", undefined, { ask });
  }

  deliver(record: AskRecord, verdict: Verdict): void {
    const { ask, key: request, decisions } = record;
    const peer = this.peerOf(record);
    const by = decisions.at(-1)?.by;
    if (!peer || !by) return;
    this.core.hub.tell(peer, "source.verdict", {
      agent: ask.source.agent,
      request,
      ask: ask.id,
      ...verdict,
      by,
    });
  }

  stop(): void {
    this.stopped = true;
    for (const timer of [...this.deadlines.values(), ...this.sweeps]) clearTimeout(timer);
  }

  private attach(sourceId: string, { credential }: Peer): Map<string, Peer> {
    const own = [...this.peers.values()].filter(
      (requests) => requests.values().next().value?.credential.id === credential.id,
    );
    if (own.length >= AGENTS_PER_CREDENTIAL) {
      throw new ShoninError("limit_reached", `This credential already asks under ${own.length} names.`);
    }
    const requests = new Map<string, Peer>();
    this.peers.set(sourceId, requests);
    this.core.relay.attach(sourceId, this);
    return requests;
  }

  private peerOf({ ask, key }: AskRecord): Peer | undefined {
    const peer = this.peers.get(ask.source.id)?.get(key);
    return peer && this.connected.get(peer) ? peer : undefined;
  }

  private follow(record: AskRecord): void {
    const { ask, key } = record;
    if (this.stopped) return;
    if (!ask.settledAt) {
      if (this.deadlines.has(ask.id)) return;
      const timer = setTimeout(() => this.expire(ask.id), Date.parse(ask.expiresAt) - Date.now());
      this.deadlines.set(ask.id, timer);
      return;
    }
    clearTimeout(this.deadlines.get(ask.id));
    if (!this.deadlines.delete(ask.id)) return;
    const peer = this.peerOf(record);
    if (peer && !record.winner) this.core.hub.tell(peer, "source.ended", endingOf(record));
    this.remove(ask.source.id, key);
  }

  private expire(id: string): void {
    const { queue, background } = this.core;
    const { ask, key } = queue.require(id);
    const state = ask.canHandBack ? "handed_back" : "expired";
    const timedOut: Outcome = { state, cause: "timeout" };
    // A verdict that is on its way was made in time, so its receipt is waited for.
    if (ask.state === "relaying")
      this.deadlines.set(
        id,
        setTimeout(() => this.expire(id), 250),
      );
    else if (ask.state === "unknown") background(queue.abandon(id, "timeout"));
    else background(queue.settle(ask.source.id, key, timedOut));
  }

  private lost(peer: Peer): void {
    this.connected.set(peer, false);
    if (this.stopped) return;
    const { queue, background } = this.core;
    const left = [...this.peers].flatMap(([sourceId, requests]) =>
      [...requests].flatMap(([request, its]) => (its === peer && queue.find(sourceId, request)) || []),
    );
    for (const { ask, decisions } of left) {
      const last = decisions.at(-1);
      if (last) background(queue.doubt(ask.id, last.id));
    }
    this.sweepAfter(REDIAL_MS, left);
  }

  /** Closes those of these asks that nobody has taken up by then. */
  private sweepAfter(delayMs: number, records: AskRecord[]): void {
    if (records.length === 0) return;
    const timer = setTimeout(() => {
      this.sweeps.delete(timer);
      for (const record of records.filter((left) => !this.peerOf(left))) {
        this.core.background(this.core.queue.abandon(record.ask.id, "source_lost"));
      }
    }, delayMs);
    this.sweeps.add(timer);
  }
}

export function endingOf({ ask, key }: AskRecord): SourceEnding {
  return { agent: ask.source.agent, request: key, ask: ask.id, state: ask.state, cause: ask.cause };
}

function isOverdue({ ask }: AskRecord): boolean {
  return Date.now() >= Date.parse(ask.expiresAt);
}
