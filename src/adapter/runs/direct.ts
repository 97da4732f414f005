import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Gateway } from "../../protocol/conversations.js";
import type { HermesNeeds } from "../needs.js";
import { HermesApi, HermesError } from "./api.js";
import { DirectAsks } from "./direct-asks.js";
import { NEEDS_PLUGIN, RequestIds } from "./request-ids.js";

/** A Hermes that has no plugin. `timeoutSeconds` is its `approvals.timeout`, which its API does not tell. */
export interface DirectHermes {
  url: string;
  key: string;
  timeoutSeconds: number;
}

/** Time for a Hermes that is being started together with the bridge. */
const FIRST_CONTACT_MS = 5000;
const CHECK_MS = 5000;

/** Checks that Hermes can do this at all, then keeps checking that it is there. */
export async function connectDirect(
  needs: HermesNeeds,
  { url, key, timeoutSeconds }: DirectHermes,
  changed: (info: Gateway) => void,
): Promise<{ info: Gateway; host: DirectAsks; stop(): void }> {
  const api = new HermesApi(url, key);
  const ids = new RequestIds();
  const problems = (): string[] => (ids.hasNewerForm ? [NEEDS_PLUGIN] : []);
  for (const giveUpAt = Date.now() + FIRST_CONTACT_MS; ; await sleep(250)) {
    try {
      ids.noteFeatures(await api.features());
      break;
    } catch (error) {
      if (!(error instanceof HermesError) || error.hermesCode !== null || Date.now() > giveUpAt) throw error;
    }
  }
  const id = `gw-${createHash("sha256").update(url).digest("hex").slice(0, 12)}`;
  const name = new URL(url).host;
  const host = new DirectAsks(needs, { id, agent: "hermes", name }, api, ids, timeoutSeconds * 1000);
  const info: Gateway = {
    id,
    name,
    linked: true,
    plugin: null,
    hermes: null,
    runsApi: true,
    approvals: null,
    problems: problems(),
  };

  const check = async (): Promise<void> => {
    const features = await api.features().catch(() => null);
    ids.noteFeatures(features);
    const linked = features !== null;
    if (linked === info.linked && problems().length === info.problems.length) return;
    Object.assign(info, { linked, problems: problems() });
    host.setLinked(linked);
    changed(info);
  };
  const checking = setInterval(() => needs.background(check()), CHECK_MS);
  return { info, host, stop: () => clearInterval(checking) };
}
