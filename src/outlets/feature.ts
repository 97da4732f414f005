import { setTimeout as sleep } from "node:timers/promises";
import type { Ask } from "../protocol/ask.js";
import type { Session } from "../protocol/sessions.js";
import type { Feature } from "../server/feature.js";
import { type Alert, Alerts, AT_DESK_MS, isOwners } from "./alerts.js";
import { Dispatcher } from "./dispatcher.js";
import { OUTLET_KINDS } from "./kinds.js";
import type { OutletNeeds } from "./outlet.js";

/** The `seq` of the newest ask that has had its alert, so that a restart does not alert for it again. */
const ALERTED_THROUGH = "pushed_through";

/** Tells the person, at every outlet, when asks wait for them and when a turn is over. */
export function outletFeature(needs: Omit<OutletNeeds, "announced">, kindsOfOutlet = OUTLET_KINDS): Feature {
  const { db, queue, sessions, background } = needs;
  const waiting = (): Ask[] => queue.list().flatMap(({ ask }) => (isOwners(ask) ? [ask] : []));
  const announced = (): Ask[] => waiting().filter(({ id }) => alerts.hasAnnounced(id));
  const kinds = kindsOfOutlet.map((start) => start({ ...needs, announced }));
  const dispatcher = new Dispatcher(waiting, background);
  const alerts = new Alerts(
    () => queue.list(),
    (alert) => background(announce(alert)),
    () => {
      for (const outlet of kinds.flatMap((kind) => kind.outlets())) outlet.refresh?.();
    },
  );

  async function announce(alert: Alert): Promise<void> {
    const outlets = kinds.flatMap((kind) => kind.outlets());
    if (outlets.length === 0) return;
    dispatcher.dispatch(alert, outlets);
    // An alert that is held would be lost in a restart, so it does not count as sent.
    if (alert.type === "ask" && !outlets.some((outlet) => outlet.isQuiet?.()))
      db.setMeta(ALERTED_THROUGH, String(alert.waiting.at(-1)?.seq));
  }

  async function announceFinished(session: Session, atDesk: boolean): Promise<void> {
    if (atDesk) await sleep(AT_DESK_MS, undefined, { ref: false });
    const stands = (): boolean => {
      const now = sessions.get(session.id);
      // A person who has closed the session at their desk has seen its end.
      return (
        now?.lastTurn === session.lastTurn &&
        now.lastMessage === session.lastMessage &&
        !(atDesk && now.state === "ended")
      );
    };
    if (!isStopped)
      dispatcher.dispatchFinished(
        session,
        stands,
        kinds.flatMap((kind) => kind.outlets()),
      );
  }

  let isStopped = false;
  const stopHearing = sessions.on("finished", (session, { atDesk }) =>
    background(announceFinished(session, atDesk)),
  );
  const alertedThrough = Number(db.meta(ALERTED_THROUGH) ?? 0);
  for (const record of queue.list()) {
    if (record.ask.seq <= alertedThrough && !record.atDesk && isOwners(record.ask)) alerts.adopt(record);
    else alerts.changed(record);
  }
  const stopListening = queue.on("changed", (record) => alerts.changed(record));

  return {
    handlers: Object.assign({}, ...kinds.map(({ handlers }) => handlers)),
    start() {
      for (const kind of kinds) kind.start?.();
    },
    isBusy: () => kinds.some((kind) => kind.isBusy?.()),
    async stop() {
      isStopped = true;
      stopHearing();
      stopListening();
      alerts.stop();
      dispatcher.stop();
      for (const kind of kinds) await kind.stop?.();
    },
  };
}
