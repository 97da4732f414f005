// What an outlet is: one place where the person is told that asks wait or a turn is over.

import type { Logger } from "pino";
import type { Settings } from "../home/settings.js";
import type { Ask } from "../protocol/ask.js";
import type { Session } from "../protocol/sessions.js";
import type { AskQueue } from "../queue/queue.js";
import type { Relay } from "../relay/relay.js";
import type { Secrets } from "../relay/secrets.js";
import type { CredentialRegistry } from "../server/credential.js";
import type { Background, Feature } from "../server/feature.js";
import type { Hub } from "../server/hub.js";
import type { Addresses } from "../server/listen.js";
import type { Database } from "../store/database.js";
import type { Alert } from "./alerts.js";

export interface Outlet {
  /** The same for as long as it leads to the same place. */
  id: string;
  /**
   * Tries once. It may throw, which counts as a failure that another try will not mend.
   * `signal` aborts when a newer alert has replaced this one, or the bridge stops.
   */
  send(alert: Alert, signal: AbortSignal): Promise<Delivery>;
  /** The same, for a turn that has finished or failed. */
  sendFinished?(session: Session, signal: AbortSignal): Promise<Delivery> | undefined;
  /** While this is true, its alerts are held. */
  isQuiet?(): boolean;
  /** While this is true, an alert about asks is held too. It is given the asks that wait. */
  mustWait?(waiting: Ask[]): boolean;
  /** For an outlet that shows each ask by itself: `announced` has grown, whether or not an alert says so. */
  refresh?(): void;
}

/** `retryAfterMs` is set if another try may work: it is how long the service asks to be left alone. */
export type Delivery = { retryAfterMs?: number };

export interface OutletNeeds {
  home: string;
  hub: Pick<Hub, "broadcast">;
  queue: AskQueue;
  relay: Relay;
  secrets: Secrets;
  sessions: {
    on(event: "finished", listener: (session: Session, how: { atDesk: boolean }) => void): () => void;
    get(id: string): Session | undefined;
    reply(id: string, text: string): Promise<Session>;
  };
  /** The asks that wait for the person and are no longer held back from them, oldest first. */
  announced(): Ask[];
  db: Database;
  settings: Settings;
  credentials: CredentialRegistry;
  logger: Logger;
  background: Background;
  addresses(): Addresses;
}

/** One way of telling the person: the methods that set it up, and the outlets that it has at this moment. */
export type OutletKind = (
  needs: OutletNeeds,
) => Pick<Feature, "handlers" | "start" | "isBusy" | "stop"> & { outlets(): Outlet[] };
