// Every feature of the bridge, and what each is given of the others. They never import each other.

import { hermesFeature } from "../adapter/feature.js";
import type { DirectHermes } from "../adapter/runs/direct.js";
import { decisionFeature } from "../devices/decisions.js";
import { deviceFeature } from "../devices/feature.js";
import { inviteFeature } from "../devices/invites.js";
import { passkeyFeature } from "../devices/passkeys/feature.js";
import { logFeature } from "../log/feature.js";
import { outletFeature } from "../outlets/feature.js";
import { grantFeature } from "../policy/grants/feature.js";
import { Grants } from "../policy/grants/grants.js";
import { HeldGrants } from "../policy/grants/held.js";
import { Retries } from "../policy/grants/retries.js";
import { Book } from "../policy/rules/book.js";
import { ruleFeature } from "../policy/rules/feature.js";
import { rulePolicies } from "../policy/rules/policies.js";
import { supervisorFeature } from "../policy/supervisor/feature.js";
import { sourceFeature } from "../relay/sources/feature.js";
import type { KnownAgent } from "../relay/sources/request.js";
import { sweepFeature } from "../relay/sweep.js";
import type { Feature } from "../server/feature.js";
import { sessionFeature } from "../sessions/feature.js";
import { ActivityFeed } from "../sessions/feed.js";
import { Sessions } from "../sessions/sessions.js";
import type { Parts } from "./parts.js";

export interface FeatureOptions {
  agents: readonly KnownAgent[];
  /** A Hermes that has no plugin. */
  hermes?: DirectHermes;
}

/** `add` takes each feature as it starts, so that it is stopped even if a later one fails to. */
export async function startFeatures(
  parts: Parts,
  options: FeatureOptions,
  add: <Added extends Feature>(feature: Added) => Added,
): Promise<void> {
  const { db, queue, hub, secrets, policies } = parts;
  const activity = new ActivityFeed(db, secrets, (line) => hub.broadcast("activity", line));
  const sessions = new Sessions(parts);
  const held = new HeldGrants(db);
  const supervisors = add(await supervisorFeature(parts));
  const hermes = add(await hermesFeature({ ...parts, activity, sessions, held }, options.hermes));
  const grants = new Grants(db, held, hermes.grantKeepers);
  const book = new Book(parts);
  const { restrictions, allowances } = rulePolicies(book);
  policies.push(restrictions, grants, allowances, supervisors);

  const { guard, demandPasskey } = add(passkeyFeature({ ...parts, widens: (change) => book.widens(change) }));
  add(ruleFeature({ ...parts, book, demandPasskey, recallHeld: supervisors.recallHeld }));
  add(deviceFeature({ ...parts, grants }));
  add(inviteFeature(parts));
  const retries = new Retries(queue, held, hermes.resumer);
  add(decisionFeature({ ...parts, guard, retries }));
  add(
    logFeature({
      ...parts,
      current: (ask) => retries.current(ask),
      forget: async (before, pace) => {
        sessions.forgetBefore(before);
        while (activity.forgetSomeBefore(before)) await pace.breathe();
      },
    }),
  );
  add(grantFeature({ ...parts, grants }));
  add(sourceFeature({ ...parts, activity, sessions, agents: options.agents }));
  add(sessionFeature({ ...parts, activity, sessions }));
  add(outletFeature({ ...parts, sessions }));
  add(sweepFeature(parts));
}
