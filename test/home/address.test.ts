// A dead bridge's address is never believed, whoever has its process id and its port by now.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { homeFiles } from "../../src/home/paths.js";
import { updateSettings } from "../../src/home/settings.js";
import { TestBridge } from "../support/bridge.js";
import { runCli } from "../support/cli.js";

test("with a live stranger's process id in bridge.json, the hook starts a bridge and tells the stranger nothing", async () => {
  const bridge = await new TestBridge().serve();
  onTestFinished(() => bridge.close());
  updateSettings(bridge.home, { agents: ["claude"], port: 0 });
  await bridge.kill();
  let visits = 0;
  const stranger = createServer((socket) => socket.destroy() && visits++);
  await once(stranger.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(stranger.address() as any).port}`;
  writeFileSync(homeFiles(bridge.home).address, JSON.stringify({ url, pid: process.pid }));

  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } });
  await runCli(bridge.home, ["hook", "claude"], { input });
  stranger.close();
  expect([visits, bridge.url === url]).toEqual([0, false]);
  expect((await bridge.host().call("log.chain", { after: 0 })).length).toBe(1);
});
