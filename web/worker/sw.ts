// The service worker: the receiver's part that runs with the app closed.

import { renewPush } from "../src/reach/push.js";
import type { Notice } from "../src/sdk.js";
import { receive, tap, tidy } from "./notifications.js";
import { keepPage, serve } from "./offline.js";
import { connect, worker } from "./scope.js";
import { tidyTurns } from "./turns.js";

worker.addEventListener("install", (event) => {
  void worker.skipWaiting();
  // Push must work even if there is no room for a copy.
  event.waitUntil(
    fetch("/")
      .then(keepPage)
      .catch(() => {}),
  );
});
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("fetch", serve);
worker.addEventListener("push", (event) => event.waitUntil(receive(noticeIn(event))));
worker.addEventListener("notificationclick", (event) =>
  event.waitUntil(tap(event.notification, event.action)),
);
worker.addEventListener("message", (event) => {
  if (event.data?.type === "tidy") event.waitUntil(Promise.allSettled([tidy(), tidyTurns()]));
});
worker.addEventListener("pushsubscriptionchange", (event) =>
  event.waitUntil(
    connect().then(({ client, device }) => renewPush(client, device, worker.registration.pushManager)),
  ),
);

function noticeIn({ data }: PushEvent): Notice | undefined {
  try {
    return data?.json();
  } catch {
    return undefined;
  }
}
