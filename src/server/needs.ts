import type { Logger } from "pino";
import type { Settings } from "../home/settings.js";
import type { CredentialRegistry } from "./credential.js";
import type { Hub } from "./hub.js";
import type { Addresses } from "./listen.js";

export interface ServerNeeds {
  home: string;
  settings: Settings;
  logger: Logger;
  bridgeId: string;
  credentials: CredentialRegistry;
  hub: Hub;
  /** Known once the bridge listens, which is before any request comes. */
  addresses(): Addresses;
}
