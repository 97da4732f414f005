import type { Logger } from "pino";
import type { Result } from "../protocol/catalogue.js";
import type { Caller, Feature } from "../server/feature.js";
import type { Hub } from "../server/hub.js";
import type { Addresses } from "../server/listen.js";
import type { Database } from "../store/database.js";
import type { Credentials } from "./credentials.js";
import { Pairing } from "./pairing.js";

interface DeviceNeeds {
  db: Database;
  credentials: Credentials;
  hub: Hub;
  logger: Logger;
  addresses(): Addresses;
  grants: { list(): Promise<Result<"grants.list">> };
}

/** Pairing, and the list of devices and issued tokens. */
export function deviceFeature({ db, credentials, hub, logger, addresses, grants }: DeviceNeeds): Feature {
  const pairing = new Pairing(db, credentials);
  const deviceOf = ({ credential }: Caller): string | null =>
    credential.role === "device" ? credential.id : null;

  credentials.on("changed", (change, credential) => {
    if (change === "revoked") hub.disconnect(credential.id);
    hub.broadcast("device", { change, device: hub.describe(credential) });
    logger.info({ credential: credential.id, change }, "credential changed");
  });

  /** These are not revoked with it: the person's other devices are often among them. */
  async function leftBy(device: string): Promise<Result<"devices.revoke">["remains"]> {
    const listed = await grants.list();
    const remains = {
      credentials: credentials
        .list()
        .flatMap((each) => (each.pairedBy === device ? [hub.describe(each)] : [])),
      grants: listed.grants.filter(({ by }) => by?.id === device),
      unreachable: listed.unreachable,
    };
    return Object.values(remains).some((items) => items.length > 0) ? remains : undefined;
  }

  return {
    isBusy: () => pairing.awaitedUntil() !== null,
    handlers: {
      "pairing.offer": (_, caller) => {
        const { code, expiresAt } = pairing.offer(deviceOf(caller));
        hub.broadcast("offer", { expiresAt });
        const { publicUrl, reachable } = addresses();
        // In the fragment, the code reaches no proxy's log.
        return { code, url: `${publicUrl}/#pair=${code}`, expiresAt, reachable };
      },
      "pairing.status": () => ({ expiresAt: pairing.awaitedUntil() }),
      "pairing.redeem": (request, { address }) => ({
        bridge: db.bridgeId,
        device: hub.describe(pairing.redeem(request, address)),
      }),
      "devices.list": () => credentials.devices().map((device) => hub.describe(device)),
      "devices.rename": ({ id, name }) => hub.describe(credentials.rename(id, name)),
      "devices.revoke": async ({ id }) => {
        const wasDevice = credentials.get(id)?.role === "device";
        credentials.revoke(id);
        return { remains: wasDevice ? await leftBy(id) : undefined };
      },
      "credentials.issue": (request, caller) => {
        const { credential, token } = credentials.issue(request, deviceOf(caller));
        return { credential: hub.describe(credential), token };
      },
      "credentials.list": () =>
        credentials.list().flatMap((credential) => (credential.tokenHash ? [hub.describe(credential)] : [])),
    },
  };
}
