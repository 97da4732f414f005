import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readAddress } from "../../src/home/address.js";
import { until } from "../support/scratch.js";
import { machine, withManager } from "./support.js";

const statusBy = async (shonin, action = "status") =>
  JSON.parse((await shonin("service", action, "--json")).stdout);

test.each([
  ["systemctl", "systemd", ".config/systemd/user"],
  ["launchctl", "launchd", "Library/LaunchAgents"],
] as const)(
  "with %s, the service takes over a waiting ask, and uninstall removes it",
  async (program, manager, folder) => {
    const { root, bridge, shonin, hook } = await machine({
      ...withManager(program),
      HTTPS_PROXY: "http://127.0.0.1:1",
      API_KEY: "k",
    });
    await shonin("connect", "claude", "--yes");
    await shonin("pair");
    const phone = await bridge.device();
    const asked = hook();
    const ask = await until(() => phone.asks[0]);
    expect((await shonin("service", "install")).code).toBe(2);

    expect(await shonin("service", "install", "--yes")).toMatchObject({ code: 0 });
    const installed = await statusBy(shonin);
    expect(installed).toMatchObject({ running: true, mode: "service", installed: true, manager });
    const environment = readFileSync(`/proc/${installed.pid}/environ`, "utf8");
    expect([environment.includes("HTTPS_PROXY=http://127.0.0.1:1"), environment.includes("API_KEY")]).toEqual(
      [true, false],
    );
    expect(JSON.parse((await shonin("service", "install", "--json")).stdout).changed).toBe(false);

    const restarted = await statusBy(shonin, "restart");
    expect([restarted.mode, restarted.pid === installed.pid]).toEqual(["service", false]);
    await until(() => phone.decide(ask, { choice: "once" }));
    expect((await asked).stdout).toContain('"allow"');

    await shonin("uninstall", "--yes");
    expect(readdirSync(join(root, folder))).toEqual([]);
    await expect.poll(() => readAddress(bridge.home)).toBeNull();
  },
);

test("without a manager, install says so, and start, restart, status and stop work", async () => {
  const { bridge, shonin } = await machine(withManager("none"));
  expect(await shonin("service", "install", "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("shonin service start"),
  });
  expect(await statusBy(shonin)).toMatchObject({ running: false, pid: null, installed: false });
  const { pid } = await statusBy(shonin, "start");
  expect([bridge.pid, (await statusBy(shonin, "start")).pid]).toEqual([pid, pid]);
  expect((await statusBy(shonin, "restart")).pid).not.toBe(pid);
  expect(readAddress(bridge.home).started.flags).toContain("--stay");
  expect([(await statusBy(shonin, "stop")).running, readAddress(bridge.home)]).toEqual([false, null]);
});
