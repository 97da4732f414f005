// When a source whose asks wait decides that the bridge is not coming back.
import { expect, onTestFinished, test, vi } from "vitest";
import { publishAddress } from "../../src/home/address.js";
import { tryLock } from "../../src/home/lock.js";
import { homeFiles } from "../../src/home/paths.js";
import { updateSettings } from "../../src/home/settings.js";
import { inTurn } from "../../src/launch/background.js";
import { reviverOf } from "../../src/launch/starter.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";

vi.mock("../../src/launch/background.js");

test("the bridge's owner gets three seconds at each outage, however close the last one was", async () => {
  const home = scratchFolder();
  const clock = vi.spyOn(performance, "now");
  onTestFinished(() => {
    clock.mockRestore();
    removeFolder(home);
  });
  updateSettings(home, { agents: ["claude"] });
  const revive = reviverOf(home);
  const startsBy = async (ms) => {
    clock.mockReturnValue(ms);
    revive();
    await vi.dynamicImportSettled();
    return vi.mocked(inTurn).mock.calls.length;
  };

  expect(await startsBy(0)).toBe(0);
  const stops = [tryLock(homeFiles(home).lock), publishAddress(home, { url: "http://127.0.0.1:1", pid: 1 })];
  expect(await startsBy(1000)).toBe(0);
  for (const stop of stops) stop();
  expect([await startsBy(4000), await startsBy(6900), await startsBy(7000)]).toEqual([0, 0, 1]);
});
