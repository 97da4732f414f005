import { sweepFolders } from "../../home/supervisor-folder.js";
import { ShoninError } from "../../protocol/errors.js";
import type { Policy } from "../../queue/ports.js";
import type { CredentialRegistry } from "../../server/credential.js";
import type { Caller, Feature } from "../../server/feature.js";
import { Reviewer, type ReviewerNeeds } from "./reviewer.js";

/** How long a new credential has to connect. */
const CONNECT_MS = 60_000;
/** A killed process closes its socket a moment before its id is gone. */
const SWEEP_DELAY_MS = 1000;

interface SupervisorNeeds extends ReviewerNeeds {
  home: string;
  credentials: CredentialRegistry;
}

/** Hands new asks to the supervisors that are connected. A supervisor's credential lasts as long as its connection. */
export async function supervisorFeature(
  needs: SupervisorNeeds,
): Promise<Feature & Policy & { recallHeld(): Promise<void> }> {
  const { queue, credentials, home } = needs;
  const reviewers = new Map<string, Reviewer>();
  const supervisors = () => credentials.list().filter(({ role }) => role === "supervisor");
  let stopped = false;

  function later(ms: number, work: () => void): void {
    setTimeout(() => stopped || needs.background(Promise.resolve().then(work)), ms).unref();
  }

  function dismiss(id: string): void {
    const reviewer = reviewers.get(id);
    reviewers.delete(id);
    if (reviewer) {
      needs.background(reviewer.clear());
      later(SWEEP_DELAY_MS, () => sweepFolders(home));
    }
    if (!stopped && credentials.get(id)) credentials.revoke(id);
  }

  function reviewerOf({ credential }: Caller): Reviewer {
    const reviewer = reviewers.get(credential.id);
    if (!reviewer) throw new ShoninError("forbidden", "This supervisor has not called supervisor.attend.");
    return reviewer;
  }

  for (const { id } of supervisors()) dismiss(id);
  later(0, () => sweepFolders(home));
  const stranded = queue.list().filter(({ ask }) => ask.holder === "supervisor");
  await Promise.all(stranded.map(({ ask }) => queue.annotate(ask.id, { holder: "owner" })));

  queue.on("changed", ({ ask }) => {
    if (ask.settledAt) for (const reviewer of reviewers.values()) reviewer.drop(ask.id);
  });
  credentials.on("changed", (change, { id, role }) => {
    if (change === "paired" && role === "supervisor")
      later(CONNECT_MS, () => reviewers.has(id) || dismiss(id));
    if (change !== "revoked") return;
    dismiss(id);
    // A lost device must not go on deciding through a supervisor that it started.
    for (const supervisor of supervisors()) if (supervisor.pairedBy === id) dismiss(supervisor.id);
  });

  async function recallHeld(): Promise<void> {
    await Promise.all([...reviewers.values()].map((reviewer) => reviewer.clear()));
  }

  return {
    recallHeld,
    consider: ({ ask }) =>
      [...reviewers.values()].find((reviewer) => reviewer.wants(ask))?.consider(ask) ?? null,
    handlers: {
      "supervisor.attend": (terms, { credential: { id }, peer }) => {
        if (!peer) throw new ShoninError("bad_request", "A supervisor must call this on /v1/socket.");
        if (reviewers.has(id)) throw new ShoninError("forbidden", "This supervisor is already connected.");
        reviewers.set(id, new Reviewer(needs, peer, terms));
        needs.background(peer.closed.then(() => dismiss(id)));
        return {};
      },
      "supervisor.shown": ({ id }, caller) => {
        reviewerOf(caller).markShown(id);
        return {};
      },
      "supervisor.answer": (answer, caller) => reviewerOf(caller).answer(answer),
    },
    isBusy: () => reviewers.size > 0,
    stop: async () => {
      stopped = true;
      await recallHeld();
    },
  };
}
