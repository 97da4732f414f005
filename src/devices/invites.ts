import { randomBytes } from "node:crypto";
import type { Settings } from "../home/settings.js";
import { ShoninError } from "../protocol/errors.js";
import type { Feature } from "../server/feature.js";
import { isLoopback } from "../server/hosts.js";
import type { Hub } from "../server/hub.js";
import type { Addresses } from "../server/listen.js";
import type { Database } from "../store/database.js";
import { type Credentials, hashToken } from "./credentials.js";

interface InviteNeeds {
  db: Database;
  credentials: Credentials;
  hub: Hub;
  settings: Settings;
  addresses(): Addresses;
}

interface Invite {
  /** Of the code, which has 128 bits, so that guesses need no limit. */
  hash: string;
  name: string;
  mayLink: boolean;
  expiresAtMs: number;
  /** The device that made it. Revoking that device voids it. */
  by: string | null;
  spentOn?: string;
}

/** Long enough to install Shōnin on the other host. */
const LIFE_MS = 60 * 60_000;

/** Links that each give one other host a source's credential. They outlast a restart of the bridge. */
export function inviteFeature({ db, credentials, hub, settings, addresses }: InviteNeeds): Feature {
  const save = (invites: Invite[]): void => db.setMeta("invites", JSON.stringify(invites));
  const live = (): Invite[] =>
    (JSON.parse(db.meta("invites") ?? "[]") as Invite[]).filter(
      ({ expiresAtMs, by }) => expiresAtMs > Date.now() && (by === null || credentials.get(by)),
    );

  return {
    // Another host cannot start this bridge, so it stays up for as long as one may call.
    isBusy: () =>
      credentials.list().some(({ role }) => role === "source") || live().some(({ spentOn }) => !spentOn),
    handlers: {
      "invites.offer": ({ name, mayLink }, { credential }) => {
        const code = randomBytes(16).toString("hex");
        const expiresAtMs = Date.now() + LIFE_MS;
        const by = credential.role === "device" ? credential.id : null;
        save([...live(), { hash: hashToken(code), name, mayLink, expiresAtMs, by }]);
        const { publicUrl, localUrl, proxied } = addresses();
        // No program would trust the self-signed certificate of --lan.
        const origin = proxied || settings.tls ? publicUrl : localUrl;
        return {
          url: `${origin}/#join=${code}`,
          expiresAt: new Date(expiresAtMs).toISOString(),
          reachable: !isLoopback(new URL(origin).hostname),
        };
      },
      "invites.redeem": ({ code, tokenHash }) => {
        const invites = live();
        const invite = invites.find(({ hash }) => hash === hashToken(code));
        const spend = (spentOn: string): void =>
          save(invites.map((each) => (each === invite ? { ...each, spentOn } : each)));
        const credential =
          invite &&
          (invite.spentOn
            ? credentials.get(invite.spentOn)
            : credentials.admit(invite, tokenHash, invite.by, spend));
        if (credential?.tokenHash !== tokenHash) {
          throw new ShoninError(
            "invalid_code",
            "This link has been used, has expired or is not whole. Run `shonin invite NAME` on the bridge's host for a new one.",
          );
        }
        return { bridge: db.bridgeId, credential: hub.describe(credential) };
      },
      "invites.leave": (_, { credential }) => {
        credentials.revoke(credential.id);
        return {};
      },
    },
  };
}
