// Asks that are overdue close, whatever the disk and the clock have done meanwhile.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ShoninError } from "../../src/protocol/errors.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { InProcessBridge } from "../support/in-process.js";
import { raise, sourceOf } from "../support/sources.js";

const HOUR_MS = 3_600_000;
let bridge: InProcessBridge;
let phone;

beforeEach(async () => {
  bridge = await new InProcessBridge().start();
  phone = await bridge.device();
});
afterEach(async () => {
  vi.useRealTimers();
  await bridge.close();
});

/** Moves the wall clock, and leaves timers and the steady clock alone, as a sleep or an administrator does. */
const jump = (ms) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });

test("an ask that could not be closed on a full disk closes once there is room", async () => {
  const { ask, outcome } = await raise(sourceOf(bridge), phone, "ls", { waitMs: 1500 });
  const full = vi.spyOn(bridge.running.parts.store, "transaction").mockImplementation(() => {
    throw new ShoninError("storage_failed");
  });
  expect((await outcome).state).toBe("expired");
  await expect.poll(() => full.mock.calls.length).toBeGreaterThan(1);
  full.mockRestore();
  await expect.poll(() => phone.call("asks.get", ask)).toMatchObject({ state: "expired", cause: "timeout" });
});

test("after a sleep, a dead ask closes and its source hears so, while Hermes's can still be answered", async () => {
  const report = reportFrame();
  const plugin = await FakePlugin.link(bridge, { replay: [report] });
  const { outcome } = await raise(sourceOf(bridge), phone, "ls", { waitMs: HOUR_MS, canHandBack: true });
  jump(8 * HOUR_MS);
  expect(await outcome).toMatchObject({ state: "handed_back", cause: "timeout" });
  const [ask, ...others] = await phone.call("asks.list", {});
  const [closed] = await Promise.all([phone.decide(ask, { choice: "once" }), plugin.confirm(report.key)]);
  expect([closed.state, others]).toEqual(["allowed", []]);
});

test("when the clock is set back, an ask keeps its age and the time that it has left, and devices learn the time", async () => {
  const { ask } = await raise(sourceOf(bridge), phone, "ls", { waitMs: 600_000 });
  const told = new Promise((resolve) => phone.on("clock", resolve));
  jump(-HOUR_MS);
  await told;
  const { createdAt, expiresAt } = await phone.call("asks.get", ask);
  expect(Date.parse(createdAt)).toBeLessThanOrEqual(phone.now() + 1000);
  expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(
    Date.parse(ask.expiresAt) - Date.parse(ask.createdAt),
  );
  expect(Date.parse(expiresAt)).toBeGreaterThan(phone.now());
});
