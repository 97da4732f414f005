import type { Logger } from "pino";
import type { Activity } from "../protocol/conversations.js";
import type { AskQueue } from "../queue/queue.js";
import type { Intake } from "../relay/intake.js";
import type { CredentialRegistry } from "../server/credential.js";
import type { Background } from "../server/feature.js";
import type { Hub } from "../server/hub.js";
import type { Database } from "../store/database.js";

export interface HermesNeeds {
  db: Database;
  queue: AskQueue;
  intake: Intake;
  credentials: CredentialRegistry;
  hub: Hub;
  logger: Logger;
  background: Background;
  /** Every text is given raw. */
  activity: {
    add(conversation: string, kind: Activity["kind"], text?: string, tool?: string | null): void;
    toolStarted(conversation: string, tool: string, rawArguments: Record<string, unknown>): void;
    hasMovedOn(conversation: string, since: string): boolean;
  };
  /** The grants that the bridge holds. */
  held: { endSession(sourceId: string, session: string): void };
}
