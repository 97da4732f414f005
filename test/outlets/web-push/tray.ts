import type { BrowserContext, Page } from "playwright-core";
import { until } from "../../support/scratch.js";
import type { Mailbox } from "./push-service.js";

/** A browser's notification tray, and the way from a test's push service to its real service worker. */
export class Tray {
  constructor(private readonly context: BrowserContext) {}

  /** The browser would register with its maker's push service. This gives it `mailbox()` instead. */
  async subscribeTo(mailbox: () => Mailbox, origin: string) {
    await this.context.grantPermissions(["notifications"], { origin });
    const tools = await this.context.newCDPSession(await this.context.newPage());
    let registrationId;
    tools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      registrationId = registrations[0]?.registrationId ?? registrationId;
    });
    await tools.send("ServiceWorker.enable");
    const deliver = (data) =>
      tools.send("ServiceWorker.deliverPushMessage", { origin, registrationId, data });
    await this.context.exposeFunction(
      "newSubscription",
      () => Object.assign(mailbox(), { deliver }).subscription,
    );
    await this.context.addInitScript(() => {
      const kept = () => {
        const stored = JSON.parse(localStorage.getItem("subscription") ?? "null");
        return (
          stored && {
            options: { applicationServerKey: new Uint8Array(stored.key).buffer },
            toJSON: () => stored.subscription,
            unsubscribe: async () => localStorage.removeItem("subscription"),
          }
        );
      };
      PushManager.prototype.getSubscription = async () => kept();
      PushManager.prototype.subscribe = async ({ applicationServerKey }: any) => {
        const subscription = await (window as any).newSubscription();
        localStorage.setItem(
          "subscription",
          JSON.stringify({ key: [...applicationServerKey], subscription }),
        );
        return kept();
      };
    });
    return deliver;
  }

  get worker() {
    return this.context.serviceWorkers()[0];
  }

  /**
   * What the tray holds once the worker is idle. Chromium can forget a notification that is read while it is
   * being shown, so this never reads during a push.
   */
  list() {
    return this.worker.evaluate(async () => {
      const scope = self as any;
      while (scope.underWay.length > 0) await scope.underWay.shift();
      return (await scope.registration.getNotifications()).map(({ title, body, actions, silent, data }) => ({
        title,
        body,
        silent,
        ask: data?.ask,
        keys: actions.map(({ title }) => title),
      }));
    });
  }

  /** Lets `list` know which events the worker is still handling. */
  watchWorker() {
    return this.worker.evaluate(() => {
      const scope = self as any;
      const { waitUntil } = scope.ExtendableEvent.prototype;
      scope.underWay = [];
      scope.ExtendableEvent.prototype.waitUntil = function (work) {
        scope.underWay.push(work);
        waitUntil.call(this, work);
      };
    });
  }

  /** Resolves once a press on any notification is past being the second half of a double tap. */
  settled() {
    return until(() =>
      this.worker.evaluate(async () =>
        (await (self as any).registration.getNotifications()).every(
          ({ data }) => Date.now() >= (data?.settlesAt ?? 0),
        ),
      ),
    );
  }

  /** The notification for this ask, once there is one. */
  of({ id }) {
    return until(async () => (await this.list()).find(({ ask }) => ask === id), `a notification for ${id}`);
  }

  /**
   * Taps the only notification (or the only one with this title), or one of its keys, and waits for the worker to finish. A made-up tap may
   * not open or focus a window, so this gives the address that the worker tried to open.
   */
  tap(key?: string, title = ""): Promise<string | undefined> {
    return this.worker.evaluate(
      async ([key, title]) => {
        const scope = self as any;
        const all = await scope.registration.getNotifications();
        const [notification, ...others] = all.filter((each) => each.title.includes(title));
        if (others.length > 0) throw new Error("There is more than one notification.");
        const action = key ? notification.actions.find(({ title }) => title === key).action : "";
        let work;
        let opened;
        scope.clients.openWindow = async (url) => {
          opened = url;
        };
        scope.WindowClient.prototype.focus = async () => {};
        const event = new scope.NotificationEvent("notificationclick", { notification, action });
        event.waitUntil = (promise) => {
          work = promise;
        };
        scope.dispatchEvent(event);
        await work;
        return opened;
      },
      [key, title],
    );
  }

  async clear() {
    await this.list();
    await this.worker.evaluate(async () => {
      for (const notification of await (self as any).registration.getNotifications()) notification.close();
    });
    await until(async () => (await this.list()).length === 0, "an empty tray");
  }
}

export async function closeApp(page: Page) {
  await page.goto("about:blank");
}
