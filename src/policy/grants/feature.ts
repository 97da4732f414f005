import type { Logger } from "pino";
import type { AskQueue } from "../../queue/queue.js";
import type { CredentialRegistry } from "../../server/credential.js";
import type { Feature } from "../../server/feature.js";
import type { Hub } from "../../server/hub.js";
import type { Grants } from "./grants.js";

interface GrantNeeds {
  grants: Grants;
  queue: AskQueue;
  credentials: CredentialRegistry;
  hub: Hub;
  logger: Logger;
}

export function grantFeature({ grants, queue, credentials, hub, logger }: GrantNeeds): Feature {
  credentials.on("changed", (change) => change === "revoked" && hub.broadcast("grants", {}));
  queue.on("changed", ({ ask }) => {
    const lasting = ask.choice === "session" || ask.choice === "always" || ask.grant;
    if (lasting || ask.by?.kind === "grant" || ask.retriedBy) hub.broadcast("grants", {});
  });

  return {
    handlers: {
      "grants.list": () => grants.list(),
      "grants.revoke": async ({ id }, { credential }) => {
        await grants.revoke(id);
        logger.info({ grant: id, device: credential.id }, "grant revoked");
        hub.broadcast("grants", {});
        return {};
      },
    },
  };
}
