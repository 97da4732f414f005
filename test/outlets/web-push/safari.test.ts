// Safari does not replace a notification by its tag, and no test can run it. This gives the worker a tray like it.
import { expect, test, vi } from "vitest";
import { receive } from "../../../web/worker/notifications.js";

const tray = vi.hoisted(() => new Set<any>());
vi.mock("../../../web/src/identity.js", () => ({ loadLanguage: async () => "en" }));
vi.mock("../../../web/worker/scope.js", () => ({
  worker: {
    navigator: {},
    registration: {
      getNotifications: async () => [...tray],
      async showNotification(title, options) {
        const notification = { title, ...options, close: () => tray.delete(notification) };
        tray.add(notification);
      },
    },
  },
  connect: async () => ({
    client: {
      call: async (method, { id }) =>
        method === "asks.list" ? [] : { id, state: "expired", settledAt: id === "late" ? "then" : null },
    },
  }),
}));

test("each notification closes the one whose place it takes, an outcome included", async () => {
  const notice = { type: "ask", kind: "approval", waiting: 1, through: 1, text: null, digest: null } as any;
  for (const ask of ["first", "late"]) {
    await receive({ ...notice, ask });
    await receive({ type: "test" });
  }
  expect([...tray].map(({ title }) => title)).toEqual([expect.stringContaining("Expired"), "Shōnin"]);
});
