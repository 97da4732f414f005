import { escapeLine } from "../../consent/index.js";
import { messageOf, ShoninError } from "../../protocol/errors.js";
import type { Notice } from "../../protocol/push.js";
import type { Delivery, OutletNeeds } from "../outlet.js";
import { proxyFor } from "../proxy.js";
import { checkEndpoint, isApple } from "./endpoints.js";
import type { Subscription, Subscriptions } from "./subscriptions.js";

interface Push {
  notice(subscription: Subscription): Notice;
  /** The push service keeps it until then for a phone that is off. */
  expiresAtMs: number;
  /** It replaces an undelivered push that has the same one. */
  topic?: string;
}

interface Failure extends Delivery {
  error: string;
  isGone?: boolean;
}

const TIMEOUT_MS = 10_000;
/** Apple refuses a contact under a name that is not public, which the bridge's own address often is. */
const DEFAULT_CONTACT = "https://example.com/shonin";

/** Posts to the push services. */
export class Sender {
  private stopped = false;

  constructor(
    private readonly needs: OutletNeeds,
    private readonly subscriptions: Subscriptions,
  ) {}

  async keys(): Promise<{ publicKey: string; privateKey: string }> {
    const { generateVAPIDKeys } = await import("web-push");
    return JSON.parse(this.needs.db.metaOr("vapid", () => JSON.stringify(generateVAPIDKeys())));
  }

  async send(device: string, push: Push): Promise<Delivery> {
    const [{ sendNotification }, keys] = await Promise.all([import("web-push"), this.keys()]);
    // Read after the last wait, so that a device that was revoked meanwhile gets nothing.
    const subscription = this.stopped ? undefined : this.subscriptions.of(device);
    if (!subscription?.endpoint) return {};
    const notice = push.notice(subscription);
    const { endpoint, p256dh, auth } = subscription;
    const { pushHosts, pushContact } = this.needs.settings;
    let failure: Failure | null = null;
    try {
      checkEndpoint(endpoint, pushHosts);
      await sendNotification({ endpoint, keys: { p256dh, auth } }, JSON.stringify(notice), {
        vapidDetails: { ...keys, subject: pushContact ?? DEFAULT_CONTACT },
        TTL: Math.min(86_400, Math.max(1, Math.ceil((push.expiresAtMs - Date.now()) / 1000))),
        urgency: "high",
        // Apple refuses some topics.
        topic: isApple(endpoint) ? undefined : push.topic,
        proxy: proxyFor(endpoint),
        timeout: TIMEOUT_MS,
      });
    } catch (error) {
      failure = failureOf(error, new URL(endpoint).hostname);
      this.needs.logger.warn({ device, reason: failure.error }, "push failed");
    }
    if (!this.stopped) this.subscriptions.record(endpoint, failure?.error ?? null, failure?.isGone ?? false);
    return failure ?? {};
  }

  stop(): void {
    this.stopped = true;
  }
}

function failureOf(cause: unknown, service: string): Failure {
  if (cause instanceof ShoninError) return { error: cause.message };
  const reply = cause as {
    statusCode?: number;
    body?: string;
    headers?: Record<string, string>;
    code?: string;
  };
  const { statusCode: status, body = "", headers } = reply;
  if (!status) {
    return { error: `${service} could not be reached: ${messageOf(cause) || reply.code}.`, retryAfterMs: 0 };
  }
  const said = escapeLine(body.slice(0, 160).replace(/\s+/g, " ").trim());
  const error = `${service} answered ${status}${said && ` (${said})`}.`;
  if (status === 404 || status === 410) {
    return { error: `${error} The subscription has ended: open the receiver to renew it.`, isGone: true };
  }
  if (status === 401 || status === 403) {
    return {
      error: `${error} Set pushContact in settings.json to your own mailto: address, or turn push off and on.`,
    };
  }
  const isPassing = status === 429 || status >= 500;
  return isPassing ? { error, retryAfterMs: 1000 * (Number(headers?.["retry-after"]) || 0) } : { error };
}
