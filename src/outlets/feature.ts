import type { Ask } from "../protocol/ask.js";
import type { AskQueue } from "../queue/queue.js";
import type { Feature } from "../server/feature.js";
import { type Alert, Alerts, isOwners } from "./alerts.js";
import { Dispatcher } from "./dispatcher.js";
import { OUTLET_KINDS } from "./kinds.js";
import type { OutletNeeds } from "./outlet.js";

/** The `seq` of the newest ask that has had its alert, so that a restart does not alert for it again. */
const ALERTED_THROUGH = "pushed_through";

/** Tells the person, at every outlet, when asks wait for them. */
export function outletFeature(
  needs: OutletNeeds & { queue: AskQueue },
  kindsOfOutlet = OUTLET_KINDS,
): Feature {
  const { db, queue, background } = needs;
  const kinds = kindsOfOutlet.map((start) => start(needs));
  const waiting = (): Ask[] => queue.list().flatMap(({ ask }) => (isOwners(ask) ? [ask] : []));
  const dispatcher = new Dispatcher(waiting, background);
  const alerts = new Alerts(
    () => queue.list(),
    (alert) => background(announce(alert)),
  );

  async function announce(alert: Alert): Promise<void> {
    const outlets = kinds.flatMap((kind) => kind.outlets());
    if (outlets.length === 0) return;
    dispatcher.dispatch(alert, outlets);
    if (alert.type === "ask") db.setMeta(ALERTED_THROUGH, String(alert.waiting.at(-1)?.seq));
  }

  const alertedThrough = Number(db.meta(ALERTED_THROUGH) ?? 0);
  for (const record of queue.list()) {
    if (record.ask.seq <= alertedThrough && isOwners(record.ask)) alerts.adopt(record);
    else alerts.changed(record);
  }
  const stopListening = queue.on("changed", (record) => alerts.changed(record));

  return {
    handlers: Object.assign({}, ...kinds.map(({ handlers }) => handlers)),
    async stop() {
      stopListening();
      alerts.stop();
      dispatcher.stop();
      for (const kind of kinds) await kind.stop?.();
    },
  };
}
