import type { EventData, EventName } from "../protocol/catalogue.js";
import type { Device } from "../protocol/devices.js";
import { ShoninError } from "../protocol/errors.js";
import type { Credential } from "./credential.js";

/** One proven connection. */
export interface Peer {
  readonly credential: Credential;
  /** Whether it is a device that gets every broadcast. */
  readonly watching: boolean;
  /** Resolves when the connection has ended, for whatever reason. */
  readonly closed: Promise<void>;
  /** Queues a frame and never waits. A peer that falls too far behind is dropped. */
  send(frame: string): void;
  close(reason: ShoninError): void;
}

/** Who is connected, and how events reach them. */
export class Hub {
  private readonly peers = new Set<Peer>();

  join(peer: Peer): void {
    const { id, role } = peer.credential;
    const announce = (online: boolean): void => {
      if (role === "device" && !this.isOnline(id)) this.broadcast("online", { id, online });
    };
    announce(true);
    this.peers.add(peer);
    void peer.closed.then(() => this.peers.delete(peer) && announce(false));
  }

  broadcast<E extends EventName>(event: E, data: EventData<E>): void {
    let frame: string | undefined;
    for (const peer of this.peers) {
      if (!peer.watching) continue;
      frame ??= eventFrame(event, data);
      peer.send(frame);
    }
  }

  tell<E extends EventName>(peer: Peer, event: E, data: EventData<E>): void {
    peer.send(eventFrame(event, data));
  }

  disconnect(credentialId: string): void {
    for (const peer of this.peers) {
      if (peer.credential.id !== credentialId) continue;
      this.peers.delete(peer);
      peer.close(new ShoninError("unauthenticated", "This device or credential has been revoked."));
    }
  }

  describe({ id, role, name, createdAt, pairedBy, mayLink }: Credential): Device {
    const online = this.isOnline(id);
    return { id, role, name, createdAt, pairedBy, online, mayLink: role === "source" ? mayLink : undefined };
  }

  private isOnline(credentialId: string): boolean {
    return [...this.peers].some(({ credential }) => credential.id === credentialId);
  }
}

function eventFrame(event: string, data: unknown): string {
  return JSON.stringify({ type: "event", event, data });
}
