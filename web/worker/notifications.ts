// What a push shows, and what a tap on it does.

import { hasButtons } from "../src/reach/has-buttons.js";
import type { Ask, AskNotice, Notice, ShoninError } from "../src/sdk.js";
import { connect, worker } from "./scope.js";
import {
  type AllowKey,
  inTurn,
  isCurrent,
  type NotificationData,
  type ShowOptions,
  show,
  WAITING_TAG,
} from "./showing.js";
import { announceTurn } from "./turns.js";
import { bodyOf, failureOf, outcomeOf, titleOf, translator } from "./words.js";

/** Longer than a double tap. */
const SETTLE_MS = 700;

/** Every push shows a notification, before the network is touched: browsers cut off a worker that stays silent. */
export async function receive(notice: Notice | undefined): Promise<void> {
  if (notice?.type === "finished") return announceTurn(notice);
  const t = await translator();
  if (notice?.type !== "ask" && notice?.type !== "reminder") {
    const body =
      notice?.type === "test"
        ? t("Notifications work.", "通知が届きました。")
        : t("Tap to open.", "タップして開く");
    return inTurn((_, all) => replace(all, "Shōnin", { body, tag: "note", renotify: true }));
  }
  await inTurn((standing) => announce(notice, standing));
  // With the bridge out of reach, the notification simply stays.
  await correct(notice).catch(() => {});
}

/** Shows a notification in the place of any with its tag. Safari ignores the tag, and would pile them up. */
function replace(standing: Notification[], title: string, options: ShowOptions): Promise<void> {
  if (!hasButtons()) for (const old of standing) if (old.tag === options.tag) old.close();
  return show(title, options);
}

/**
 * A press may be meant for the notification that stood here a moment ago. So one that takes another's place
 * never allows on one press, and has no key at all where the other's would have allowed.
 */
function allowKeyOf({ ask, through, digest }: AskNotice, before: Notification[]): AllowKey | null {
  if (!hasButtons() || !digest) return null;
  const others = before.filter(({ data }) => data.ask !== ask || data.through !== through);
  if (others.length > 0) return others.some(({ data }) => data.key === "allow") ? null : "confirm";
  return before.length > 0 ? (before[0]?.data.key ?? null) : "allow";
}

async function announce(notice: AskNotice, before: Notification[]): Promise<void> {
  const t = await translator();
  const key = allowKeyOf(notice, before);
  const actions: ShowOptions["actions"] = [];
  if (key) actions.push({ action: key, title: t("Allow", "許可") + (key === "confirm" ? "…" : "") });
  if (hasButtons() && notice.canDeny) actions.push({ action: "deny", title: t("Deny", "やめて") });
  await replace(before, titleOf(notice, t), {
    body: bodyOf(notice, t),
    tag: WAITING_TAG,
    data: {
      ask: notice.ask,
      through: notice.through,
      digest: key && notice.digest,
      key,
    } satisfies NotificationData,
    actions,
    // A desktop would take it away after some seconds, though the agent still waits.
    requireInteraction: true,
    ...(notice.quiet ? { silent: true } : { renotify: true }),
  });
  setBadge(notice.waiting);
}

/** A push can come after its ask has settled. Closing it at once would count as silence, so it shows the outcome. */
async function correct(notice: AskNotice): Promise<void> {
  const { client } = await connect();
  const ask = await client.call("asks.get", { id: notice.ask });
  if (!ask.settledAt) return;
  const [t, open] = await Promise.all([translator(), client.call("asks.list", {})]);
  await inTurn(async (standing) => {
    const notification = standing.find(({ tag }) => tag === WAITING_TAG);
    if (notification?.data.ask !== ask.id || isCurrent(notification.data, open)) return;
    const data: NotificationData = { ...notification.data, digest: null, key: null };
    await replace(standing, outcomeOf(ask, t), {
      body: notification.body,
      tag: WAITING_TAG,
      data,
      silent: true,
    });
    setBadge(open.length);
  });
}

/** Closes the notification about what waits, once all that it stood for is settled. */
export async function tidy(): Promise<void> {
  const [seen] = await inTurn((standing) => standing);
  if (!seen) return;
  const open = await (await connect()).client.call("asks.list", {});
  await inTurn((standing) => {
    for (const notification of standing) {
      // One that came meanwhile may be about an ask that the list does not have yet.
      const wasSeen = notification.data.through <= seen.data.through;
      if (wasSeen && !isCurrent(notification.data, open)) notification.close();
    }
  });
}

export async function tap(notification: Notification, action: string): Promise<void> {
  const data: Partial<NotificationData> & { session?: string } = notification.data ?? {};
  notification.close();
  if (data.ask && action === "deny") return answer(data.ask, null, "deny");
  if (data.ask && data.digest && action === "confirm") return askAgain(notification);
  const isSettled = Date.now() >= (data.settlesAt ?? 0);
  if (data.ask && data.digest && action === "allow" && isSettled)
    return answer(data.ask, data.digest, "once");
  if (data.session) return open({ session: data.session });
  return open(data.ask ? { ask: data.ask } : undefined);
}

/** Shows the command again under a tag of its own, so that no later push can take its place. */
async function askAgain({ body, data }: Notification): Promise<void> {
  const t = await translator();
  await inTurn(() =>
    show(t("Allow this command?", "このコマンドを許可しますか？"), {
      body,
      tag: `${WAITING_TAG} ${data.ask}`,
      data: { ...data, key: "allow", settlesAt: Date.now() + SETTLE_MS } satisfies NotificationData,
      actions: [
        { action: "allow", title: t("Allow", "許可") },
        { action: "deny", title: t("Deny", "やめて") },
      ],
      requireInteraction: true,
    }),
  );
}

async function answer(id: string, digest: string | null, choice: "once" | "deny"): Promise<void> {
  let answered: Ask | undefined;
  try {
    answered = await (await connect()).client.decide({ id, digest }, { choice });
  } catch (error) {
    const { code, details } = error as Partial<ShoninError>;
    answered = details?.ask;
    const t = await translator();
    const title = answered?.settledAt ? outcomeOf(answered, t) : failureOf(code, t);
    const body = t("Tap to see it.", "タップして確認");
    await inTurn((_, all) => replace(all, title, { body, tag: `failed ${id}`, data: { ask: id } }));
  }
  if (answered) await pointToRest(answered).catch(() => {});
}

/** A repeated call has no push of its own, so the notification that just closed may have been its only sign. */
async function pointToRest(answered: Ask): Promise<void> {
  const open = await (await connect()).client.call("asks.list", {});
  const waiting = open.filter(({ state, holder }) => state === "waiting" && holder === "owner");
  setBadge(waiting.length);
  const ask = waiting.find(({ id, digest }) => id !== answered.id && digest === answered.digest);
  if (!ask) return;
  const notice: AskNotice = {
    type: "ask",
    ask: ask.id,
    kind: ask.kind,
    waiting: waiting.length,
    through: (waiting.at(-1) ?? ask).seq,
    quiet: true,
    text: null,
    canDeny: false,
    digest: null,
  };
  await inTurn((standing) => (standing.length > 0 ? undefined : announce(notice, [])));
}

async function open(place?: { ask: string } | { session: string }): Promise<void> {
  const [page] = await worker.clients.matchAll({ type: "window" });
  const [name, id] = Object.entries(place ?? {})[0] ?? [];
  if (!page) return void (await worker.clients.openWindow(id ? `/#${name}=${encodeURIComponent(id)}` : "/"));
  if (place) page.postMessage({ type: "open", ...place });
  await page.focus();
}

function setBadge(count: number): void {
  worker.navigator.setAppBadge?.(count).catch(() => {});
}
