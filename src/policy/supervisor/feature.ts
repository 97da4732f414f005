import type { Caller, Core, Feature } from "../../bridge/core.js";
import { sweepFolders } from "../../home/supervisor-folder.js";
import { ShoninError } from "../../protocol/errors.js";
import { Desk } from "./desk.js";
import { isOwnersAlone } from "./rules.js";

/** How long a new credential has to attend. */
const ATTEND_MS = 60_000;
/** A killed process closes its socket a moment before its id is gone. */
const SWEEP_DELAY_MS = 1000;

/** Hands new asks to the supervisors that attend. A supervisor's credential lasts as long as its connection. */
export async function supervisorFeature(core: Core): Promise<Feature> {
  const { queue, credentials, home } = core;
  const desks = new Map<string, Desk>();
  const supervisors = () => credentials.list().filter(({ role }) => role === "supervisor");
  let stopped = false;

  function later(ms: number, work: () => void): void {
    setTimeout(() => stopped || core.background(Promise.resolve().then(work)), ms).unref();
  }

  function dismiss(id: string): void {
    const desk = desks.get(id);
    desks.delete(id);
    if (desk) {
      core.background(desk.clear());
      later(SWEEP_DELAY_MS, () => sweepFolders(home));
    }
    if (!stopped && credentials.get(id)) credentials.revoke(id);
  }

  function deskOf({ credential }: Caller): Desk {
    const desk = desks.get(credential.id);
    if (!desk) throw new ShoninError("forbidden", "This supervisor does not attend.");
    return desk;
  }

  for (const { id } of supervisors()) dismiss(id);
  later(0, () => sweepFolders(home));
  const stranded = queue.list().filter(({ ask }) => ask.holder === "supervisor");
  await Promise.all(stranded.map(({ ask }) => queue.annotate(ask.id, { holder: "owner" })));

  queue.on("raised", (record) => {
    const { ask } = record;
    if (desks.size === 0 || ask.state !== "waiting" || isOwnersAlone(record)) return;
    [...desks.values()].find((desk) => desk.wants(ask))?.offer(ask);
  });
  queue.on("changed", ({ ask }) => {
    if (ask.settledAt) for (const desk of desks.values()) desk.drop(ask.id);
  });
  credentials.on("changed", (change, { id, role }) => {
    if (change === "paired" && role === "supervisor") later(ATTEND_MS, () => desks.has(id) || dismiss(id));
    if (change !== "revoked") return;
    dismiss(id);
    // A lost device must not go on deciding through a supervisor that it started.
    for (const supervisor of supervisors()) if (supervisor.pairedBy === id) dismiss(supervisor.id);
  });

  return {
    handlers: {
      "supervisor.attend": (terms, { credential: { id }, peer }) => {
        if (!peer) throw new ShoninError("bad_request", "A supervisor attends over the socket.");
        if (desks.has(id)) throw new ShoninError("forbidden", "This credential already attends.");
        desks.set(id, new Desk(core, peer, terms));
        core.background(peer.closed.then(() => dismiss(id)));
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
