import { sweepFolders } from "../../home/supervisor-folder.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Policy } from "../../queue/ports.js";
import type { CredentialRegistry } from "../../server/credential.js";
import type { Caller, Feature } from "../../server/feature.js";
import { Desk, type DeskNeeds } from "./desk.js";

/** How long a new credential has to connect. */
const CONNECT_MS = 60_000;
/** A killed process closes its socket a moment before its id is gone. */
const SWEEP_DELAY_MS = 1000;

interface SupervisorNeeds extends DeskNeeds {
  home: string;
  credentials: CredentialRegistry;
}

/** Hands new asks to the supervisors that are connected. A supervisor's credential lasts as long as its connection. */
export async function supervisorFeature(needs: SupervisorNeeds): Promise<Feature & Policy> {
  const { queue, credentials, home } = needs;
  const desks = new Map<string, Desk>();
  const supervisors = () => credentials.list().filter(({ role }) => role === "supervisor");
  let stopped = false;

  function later(ms: number, work: () => void): void {
    setTimeout(() => stopped || needs.background(Promise.resolve().then(work)), ms).unref();
  }

  function dismiss(id: string): void {
    const desk = desks.get(id);
    desks.delete(id);
    if (desk) {
      needs.background(desk.clear());
      later(SWEEP_DELAY_MS, () => sweepFolders(home));
    }
    if (!stopped && credentials.get(id)) credentials.revoke(id);
  }

  function deskOf({ credential }: Caller): Desk {
    const desk = desks.get(credential.id);
    if (!desk) throw new ShoninError("forbidden", "This supervisor has not called supervisor.attend.");
    return desk;
  }

  for (const { id } of supervisors()) dismiss(id);
  later(0, () => sweepFolders(home));
  const stranded = queue.list().filter(({ ask }) => ask.holder === "supervisor");
  await Promise.all(stranded.map(({ ask }) => queue.annotate(ask.id, { holder: "owner" })));

  queue.on("changed", ({ ask }) => {
    if (ask.settledAt) for (const desk of desks.values()) desk.drop(ask.id);
  });
  credentials.on("changed", (change, { id, role }) => {
    if (change === "paired" && role === "supervisor") later(CONNECT_MS, () => desks.has(id) || dismiss(id));
    if (change !== "revoked") return;
    dismiss(id);
    // A lost device must not go on deciding through a supervisor that it started.
    for (const supervisor of supervisors()) if (supervisor.pairedBy === id) dismiss(supervisor.id);
  });

  return {
    consider: ({ ask }) => [...desks.values()].find((desk) => desk.wants(ask))?.consider(ask) ?? null,
    handlers: {
      "supervisor.attend": (terms, { credential: { id }, peer }) => {
        if (!peer) throw new ShoninError("bad_request", "A supervisor must call this on /v1/socket.");
        if (desks.has(id)) throw new ShoninError("forbidden", "This supervisor is already connected.");
        desks.set(id, new Desk(needs, peer, terms));
        needs.background(peer.closed.then(() => dismiss(id)));
        return {};
      },
      "supervisor.shown": ({ id }, caller) => {
        deskOf(caller).markShown(id);
        return {};
      },
      "supervisor.answer": (answer, caller) => deskOf(caller).answer(answer),
    },
    isBusy: () => desks.size > 0,
    stop: async () => {
      stopped = true;
      await Promise.all([...desks.values()].map((desk) => desk.clear()));
    },
  };
}
