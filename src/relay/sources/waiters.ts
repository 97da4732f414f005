import { ShoninError } from "../../protocol/errors.js";
import type { SourceEnding } from "../../protocol/sources.js";
import type { Source, Verdict } from "../../queue/ports.js";
import type { AskQueue } from "../../queue/queue.js";
import type { AskRecord } from "../../queue/record.js";
import type { Background } from "../../server/feature.js";
import type { Hub, Peer } from "../../server/hub.js";
import type { Asker } from "../draft.js";
import type { Channel, Intake } from "../intake.js";

/** The limits are per source, so one credential must not make sources without end. */
const AGENTS_PER_CREDENTIAL = 32;

export interface WaiterNeeds {
  queue: AskQueue;
  intake: Intake;
  hub: Pick<Hub, "tell">;
  background: Background;
}

interface OfSource {
  credential: string | undefined;
  channel: Channel;
  peers: Map<string, Peer>;
}

/** For each open ask of a program on the socket: the connection that waits for its verdict. */
export class Waiters implements Source {
  /** A source's channel is open while it has a request here. */
  private readonly sources = new Map<string, OfSource>();
  private readonly connected = new WeakMap<Peer, boolean>();
  private stopped = false;

  constructor(private readonly needs: WaiterNeeds) {
    needs.queue.on("changed", (record) => {
      if (!record.ask.settledAt) return;
      const peer = this.peerOf(record);
      if (peer && !record.winner) needs.hub.tell(peer, "source.ended", endingOf(record));
      this.remove(record.ask.source.id, record.key);
    });
  }

  /** Has this request's verdict go to this connection. If `raise` fails or finds the ask over, all is as before. */
  async wait(who: Asker, request: string, peer: Peer, raise: () => Promise<AskRecord>): Promise<AskRecord> {
    const { peers } = this.open(who);
    const before = peers.get(request);
    peers.set(request, peer);
    this.watch(peer);
    try {
      const record = await raise();
      if (record.ask.settledAt) this.remove(who.source.id, request);
      return record;
    } catch (error) {
      if (before && this.needs.queue.findOpen(who.source.id, request)) peers.set(request, before);
      else this.remove(who.source.id, request);
      throw error;
    }
  }

  /** For a source that has a request here. */
  channelOf(sourceId: string): Channel | undefined {
    return this.sources.get(sourceId)?.channel;
  }

  reaches(record: AskRecord): boolean {
    return this.peerOf(record) !== undefined;
  }

  check({ ask }: AskRecord): void {
    if (Date.now() >= Date.parse(ask.expiresAt)) throw new ShoninError("expired", undefined, { ask });
  }

  deliver(record: AskRecord, verdict: Verdict): void {
    const { ask, key: request, decisions } = record;
    const peer = this.peerOf(record);
    const by = decisions.at(-1)?.by;
    if (!peer || !by) return;
    this.needs.hub.tell(peer, "source.verdict", {
      agent: ask.source.agent,
      request,
      ask: ask.id,
      ...verdict,
      by,
    });
  }

  stop(): void {
    this.stopped = true;
  }

  private open(who: Asker): OfSource {
    const { source, credential } = who;
    const known = this.sources.get(source.id);
    if (known) return known;
    const others = [...this.sources.values()].filter((each) => each.credential === credential);
    if (others.length >= AGENTS_PER_CREDENTIAL) {
      throw new ShoninError("limit_reached", `This credential already asks under ${others.length} names.`);
    }
    const opened = {
      credential,
      channel: this.needs.intake.open(who, this),
      peers: new Map(),
    };
    this.sources.set(source.id, opened);
    return opened;
  }

  private remove(sourceId: string, request: string): void {
    const source = this.sources.get(sourceId);
    if (!source?.peers.delete(request) || source.peers.size > 0) return;
    this.sources.delete(sourceId);
    source.channel.close();
  }

  private peerOf({ ask, key }: AskRecord): Peer | undefined {
    const peer = this.sources.get(ask.source.id)?.peers.get(key);
    return peer && this.connected.get(peer) ? peer : undefined;
  }

  private watch(peer: Peer): void {
    if (this.connected.has(peer)) return;
    this.connected.set(peer, true);
    void peer.closed.then(() => this.lost(peer));
  }

  /** With the connection goes any word on a verdict that was sent over it. */
  private lost(peer: Peer): void {
    this.connected.set(peer, false);
    if (this.stopped) return;
    const { queue, background } = this.needs;
    for (const [sourceId, { peers }] of this.sources) {
      for (const [request, its] of peers) {
        const record = its === peer ? queue.findOpen(sourceId, request) : undefined;
        const sent = record?.decisions.at(-1);
        if (record && sent) background(queue.doubt(record.ask.id, sent.id));
      }
    }
  }
}

export function endingOf({ ask, key }: AskRecord): SourceEnding {
  return { agent: ask.source.agent, request: key, ask: ask.id, state: ask.state, cause: ask.cause };
}
