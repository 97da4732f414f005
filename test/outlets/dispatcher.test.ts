// An outlet is one object. The dispatcher does the rest, and one that fails harms no other.
import { expect, onTestFinished, test } from "vitest";
import { outletFeature } from "../../src/outlets/feature.js";
import { InProcessBridge } from "../support/in-process.js";
import { raise, sourceOf } from "../support/sources.js";

test("every outlet hears of an ask, though others throw, hang or need a second try", async () => {
  const bridge = await new InProcessBridge().start();
  const [heard, errors]: any[][] = [[], []];
  const outlets = [
    { id: "throws", send: () => Promise.reject(new Error("broken outlet")) },
    { id: "hangs", send: () => new Promise<never>(() => {}) },
    { id: "busy", send: async ({ ask }) => (heard.push(ask.id) === 1 ? { retryAfterMs: 0 } : {}) },
  ];
  const background = (work) => void work.catch((error) => errors.push(error.message));
  const feature = outletFeature({ ...bridge.running.parts, background, sessions: { on: () => () => {} } }, [
    () => ({ outlets: () => outlets }),
  ]);
  onTestFinished(async () => {
    await feature.stop?.();
    await bridge.close();
  });
  const { ask } = await raise(sourceOf(bridge), await bridge.device(), "ls");
  await expect.poll(() => [heard, errors]).toEqual([[ask.id, ask.id], ["broken outlet"]]);
});
