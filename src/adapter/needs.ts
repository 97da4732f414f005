import type { Logger } from "pino";
import type { AskQueue } from "../queue/queue.js";
import type { ActivityLog, SessionRegistry } from "../queue/sessions.js";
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
  activity: ActivityLog;
  sessions: SessionRegistry;
  /** The grants that the bridge holds. */
  held: { endSession(sourceId: string, session: string): void };
}
