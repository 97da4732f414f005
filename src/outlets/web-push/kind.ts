import { hash } from "node:crypto";
import { ShoninError } from "../../protocol/errors.js";
import type { PushStatus } from "../../protocol/push.js";
import { DAY_MS, lastDeadlineMs } from "../dispatcher.js";
import type { Outlet, OutletKind } from "../outlet.js";
import { checkQuietHours, isQuietAt } from "../quiet-hours.js";
import { checkEndpoint, checkKeys, isApple } from "./endpoints.js";
import { noticeOf, turnNoticeOf } from "./notice.js";
import { Sender } from "./sender.js";
import { Subscriptions, statusOf } from "./subscriptions.js";

const TEST_LIFE_MS = 60_000;
/** iOS cannot replace a notification, and refuses to close one for about this long. */
const APPLE_GAP_MS = 30_000;

/** Web Push. Each subscribed device is an outlet, whether or not it is connected. */
export const webPush: OutletKind = (needs) => {
  const subscriptions = new Subscriptions(needs.db);
  const sender = new Sender(needs, subscriptions);
  /** Each device's last notification about what waits, which stands for every ask up to that `seq`. */
  const lastShown = new Map<string, { atMs: number; through: number }>();

  const outletFor = (device: string): Outlet => ({
    id: `web-push ${device}`,
    async send(alert) {
      const delivery = await sender.send(device, {
        notice: (choices) => noticeOf(alert, choices),
        expiresAtMs: lastDeadlineMs(alert),
        topic: "waiting",
      });
      const through = (alert.waiting.at(-1) ?? alert.ask).seq;
      if (delivery.retryAfterMs === undefined) lastShown.set(device, { atMs: performance.now(), through });
      return delivery;
    },
    mustWait(waiting) {
      const [last, endpoint] = [lastShown.get(device), subscriptions.of(device)?.endpoint];
      if (!last || !endpoint || !isApple(endpoint)) return false;
      return performance.now() - last.atMs < APPLE_GAP_MS && waiting.some(({ seq }) => seq <= last.through);
    },
    sendFinished: (session) =>
      subscriptions.of(device)?.onFinished
        ? sender.send(device, {
            notice: (choices) => turnNoticeOf(session, choices),
            expiresAtMs: Date.now() + DAY_MS,
            topic: hash("sha256", needs.db.bridgeId + session.id).slice(0, 32),
          })
        : undefined,
    isQuiet() {
      const hours = subscriptions.of(device)?.quietHours;
      return hours ? isQuietAt(hours, new Date()) : false;
    },
  });

  function statusFor(device: string): PushStatus {
    const subscription = subscriptions.of(device);
    if (!subscription) throw new ShoninError("not_found", "Push is not turned on for this device.");
    return statusOf(subscription);
  }

  needs.credentials.on("changed", (change, { id }) => change === "revoked" && subscriptions.remove(id));

  return {
    outlets: () =>
      subscriptions.all().flatMap(({ endpoint, device }) => (endpoint ? [outletFor(device)] : [])),
    handlers: {
      "push.key": async () => ({ publicKey: (await sender.keys()).publicKey }),
      "push.subscribe": (request, { credential }) => {
        checkEndpoint(request.endpoint, needs.settings.pushHosts);
        checkKeys(request.keys);
        if (request.quietHours) checkQuietHours(request.quietHours);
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
        await sender.send(credential.id, {
          notice: () => ({ type: "test" }),
          expiresAtMs: Date.now() + TEST_LIFE_MS,
        });
        return statusFor(credential.id);
      },
      "push.status": () => subscriptions.all().map(statusOf),
    },
    stop: () => sender.stop(),
  };
};
