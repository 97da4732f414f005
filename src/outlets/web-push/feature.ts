import type { Core, Feature } from "../../bridge/core.js";
import { ShoninError } from "../../protocol/errors.js";
import type { PushStatus } from "../../protocol/push.js";
import type { AskRecord } from "../../queue/record.js";
import { type Alert, Alerts, isOwners } from "../alerts.js";
import { checkEndpoint, checkKeys } from "./endpoints.js";
import { noticeOf } from "./notice.js";
import { type Push, Sender } from "./sender.js";
import { Subscriptions, statusOf } from "./subscriptions.js";

/** The `seq` of the newest ask that has been pushed, so that a restart does not alert for it again. */
const PUSHED_THROUGH = "pushed_through";
const TEST_LIFE_MS = 60_000;

/** Web Push: every subscribed device is alerted, whether or not it is connected. */
export function pushFeature(core: Core): Feature {
  const { db, queue, credentials } = core;
  const subscriptions = new Subscriptions(db);
  const sender = new Sender(core, subscriptions);
  const alerts = new Alerts(
    () => queue.list(),
    (alert) => core.background(deliver(alert)),
  );

  async function deliver(alert: Alert): Promise<void> {
    const devices = subscriptions.all().filter(({ endpoint }) => endpoint);
    if (devices.length === 0) return;
    const push: Push = {
      expiresAtMs: alert.waiting.reduce((last, { expiresAt }) => Math.max(last, Date.parse(expiresAt)), 0),
      notice: (choices) => {
        const waiting = queue.list().flatMap(({ ask }) => (isOwners(ask) ? [ask] : []));
        const told = new Set(alert.waiting.map(({ id }) => id));
        const ask =
          waiting.find(({ id }) => id === alert.ask.id) ?? waiting.findLast(({ id }) => told.has(id));
        return ask ? noticeOf({ ...alert, ask, waiting }, choices) : null;
      },
    };
    for (const { device } of devices) core.background(sender.send(device, push));
    if (alert.type === "ask") db.setMeta(PUSHED_THROUGH, String(alert.waiting.at(-1)?.seq));
  }

  function statusFor(device: string): PushStatus {
    const subscription = subscriptions.of(device);
    if (!subscription) throw new ShoninError("not_found", "Push is not turned on for this device.");
    return statusOf(subscription);
  }

  const pushedThrough = Number(db.meta(PUSHED_THROUGH) ?? 0);
  for (const record of queue.list()) {
    if (record.ask.seq <= pushedThrough && isOwners(record.ask)) alerts.adopt(record);
    else alerts.changed(record);
  }
  const onChange = (record: AskRecord): void => alerts.changed(record);
  queue.on("changed", onChange);
  credentials.on("changed", (change, { id }) => {
    if (change === "revoked") core.background(Promise.resolve().then(() => subscriptions.remove(id)));
  });

  return {
    handlers: {
      "push.key": async () => ({ publicKey: (await sender.keys()).publicKey }),
      "push.subscribe": (request, { credential }) => {
        checkEndpoint(request.endpoint, core.settings.pushHosts);
        checkKeys(request.keys);
        if (request.showAllow && !request.showText) {
          throw new ShoninError("bad_request", "showAllow needs showText: nothing is allowed unseen.");
        }
        subscriptions.save(credential.id, request);
        return statusFor(credential.id);
      },
      "push.unsubscribe": (_, { credential }) => {
        subscriptions.remove(credential.id);
        return {};
      },
      "push.test": async (_, { credential }) => {
        const push: Push = { notice: () => ({ type: "test" }), expiresAtMs: Date.now() + TEST_LIFE_MS };
        await sender.tryOnce(credential.id, push);
        return statusFor(credential.id);
      },
      "push.status": () => subscriptions.all().map(statusOf),
    },
    stop() {
      queue.off("changed", onChange);
      alerts.stop();
      sender.stop();
    },
  };
}
