import { randomUUID } from "node:crypto";
import { escapeLine } from "../../consent/index.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Ability } from "../../protocol/sessions.js";
import type { Attendance, Order } from "../../protocol/source-sessions.js";
import type { Hub, Peer } from "../../server/hub.js";

const ORDER_MS = 15_000;
const NOTE_LENGTH = 300;

interface Attendant extends Pick<Attendance, "reply" | "stop" | "stopsAtAsk"> {
  peer: Peer;
}

/** For each session of a program on the socket: the connection that takes its orders. */
export class Attendants {
  private readonly bySession = new Map<string, Attendant>();
  private readonly awaited = new Map<string, { peer: Peer; settle(error?: ShoninError): void }>();

  constructor(private readonly hub: Pick<Hub, "tell">) {}

  of(session: string): Attendant | undefined {
    return this.bySession.get(session);
  }

  /** False if the session has one already. */
  accept(session: string, { reply, stop, stopsAtAsk }: Attendance, peer: Peer): boolean {
    if (this.bySession.has(session)) return false;
    if ([...this.bySession.values()].some((each) => each.peer === peer))
      throw new ShoninError("limit_reached", "One connection can attend only one session.");
    this.bySession.set(session, { peer, reply: escaped(reply), stop: escaped(stop), stopsAtAsk });
    void peer.closed.then(() => {
      if (this.of(session)?.peer === peer) this.bySession.delete(session);
      for (const order of this.awaited.values()) if (order.peer === peer) order.settle(unanswered());
    });
    return true;
  }

  dismiss(session: string): void {
    const peer = this.of(session)?.peer;
    this.bySession.delete(session);
    if (peer) this.hub.tell(peer, "source.order", { id: randomUUID(), op: "leave" });
  }

  order({ peer }: Attendant, order: Omit<Order, "id">): Promise<void> {
    return new Promise((resolve, reject) => {
      const id = randomUUID();
      const settle = (error?: ShoninError): void => {
        clearTimeout(patience);
        this.awaited.delete(id);
        if (error) reject(error);
        else resolve();
      };
      const patience = setTimeout(() => settle(unanswered()), ORDER_MS).unref();
      this.awaited.set(id, { peer, settle });
      this.hub.tell(peer, "source.order", { id, ...order });
    });
  }

  carriedOut(id: string, error: string | undefined, peer: Peer | null): void {
    const order = this.awaited.get(id);
    if (order?.peer === peer)
      order.settle(error ? new ShoninError("not_possible", escapeLine(error)) : undefined);
  }
}

function unanswered(): ShoninError {
  return new ShoninError(
    "outcome_unknown",
    "The agent's machine did not answer, so this may or may not have arrived.",
  );
}

function escaped({ can, note }: Ability): Ability {
  const line = (text: string): string => escapeLine(text.slice(0, NOTE_LENGTH));
  return { can, note: note && { en: line(note.en), ja: line(note.ja) } };
}
