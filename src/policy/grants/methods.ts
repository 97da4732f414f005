import type { Core, Feature } from "../../bridge/core.js";

export function grantFeature({ grants, queue, hub, logger }: Core): Feature {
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
