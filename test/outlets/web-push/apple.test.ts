// What is different for Apple's push service. Its name cannot be served on loopback, so nothing is sent at all.
import { expect, onTestFinished, test, vi } from "vitest";
import { InProcessBridge } from "../../support/in-process.js";
import { raise, sourceOf } from "../../support/sources.js";
import { Mailbox } from "./push-service.js";

const sent = vi.hoisted(() => ({ apple: [] as any[], other: [] as any[] }));
vi.mock("../../../src/outlets/web-push/sender.js", () => ({
  Sender: class {
    async send(device, { notice }) {
      sent[names[device]].push(notice({}));
      return {};
    }
    stop() {}
  },
}));
const names = {};

test("while one notification stands, the next push to Apple waits 30 s, and no other device's does", async () => {
  const bridge = await new InProcessBridge().start();
  const now = performance.now.bind(performance);
  let skippedMs = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + skippedMs);
  onTestFinished(async () => {
    clock.mockRestore();
    await bridge.close();
  });
  const endpoints = { apple: "https://web.push.apple.com/1", other: "https://fcm.googleapis.com/1" };
  let phone;
  for (const [name, endpoint] of Object.entries(endpoints)) {
    phone = await bridge.device();
    names[phone.me.id] = name;
    await phone.call("push.subscribe", {
      ...new Mailbox(endpoint).subscription,
      showText: false,
      showAllow: false,
    });
  }
  const source = sourceOf(bridge);
  const counts = () => [sent.apple.length, sent.other.length];
  const raised = [await raise(source, phone, "ls one")];
  await expect.poll(counts).toEqual([1, 1]);
  skippedMs += 6000;
  raised.push(await raise(source, phone, "ls two"));
  await expect.poll(counts).toEqual([1, 2]);
  skippedMs += 24_000;
  await expect.poll(counts).toEqual([2, 2]);
  expect(sent.apple[1]).toMatchObject({ waiting: 2, quiet: false });

  for (const { ask } of raised) await phone.decide(ask, { choice: "deny" });
  await raise(source, phone, "ls three");
  await expect.poll(() => sent.other.length).toBe(3);
  expect(sent.apple).toHaveLength(3);
});
