import type { Caller, Core, Feature } from "../bridge/core.js";
import { PROTOCOL_VERSION } from "../protocol/constants.js";
import { Pairing } from "./pairing.js";

export function deviceFeature(core: Core): Feature {
  const { credentials, hub, db, nonces } = core;
  const pairing = new Pairing(db, credentials);
  const deviceOf = ({ credential }: Caller): string | null =>
    credential.role === "device" ? credential.id : null;

  credentials.on("changed", (change, credential) => {
    if (change === "revoked") hub.disconnect(credential.id);
    hub.broadcast("device", { change, device: hub.describe(credential) });
    core.logger.info({ credential: credential.id, change }, "credential changed");
  });

  return {
    isBusy: () => pairing.isAwaited(),
    handlers: {
      "auth.challenge": () => ({ bridge: db.bridgeId, nonce: nonces.issue(), protocol: PROTOCOL_VERSION }),
      "pairing.offer": (_, caller) => {
        const { code, expiresAt } = pairing.offer(deviceOf(caller));
        hub.broadcast("offer", { expiresAt });
        const { publicUrl, reachable } = core.addresses();
        // In the fragment, the code reaches no proxy's log.
        return { code, url: `${publicUrl}/#pair=${code}`, expiresAt, reachable };
      },
      "pairing.redeem": (request, { address }) => ({
        bridge: db.bridgeId,
        device: hub.describe(pairing.redeem(request, address)),
      }),
      "devices.list": () => credentials.devices().map((device) => hub.describe(device)),
      "devices.rename": ({ id, name }) => hub.describe(credentials.rename(id, name)),
      "devices.revoke": ({ id }) => {
        credentials.revoke(id);
        return {};
      },
      "credentials.issue": ({ role, name }, caller) => {
        const { credential, token } = credentials.issue(role, name, deviceOf(caller));
        return { credential: hub.describe(credential), token };
      },
      "credentials.list": () =>
        credentials
          .list()
          .flatMap((credential) => (credential.role === "device" ? [] : [hub.describe(credential)])),
    },
  };
}
