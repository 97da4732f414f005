// How a bridge comes to run, and is replaced, with the hook that `connect` installs.
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readAddress } from "../../src/home/address.js";
import { tryLock } from "../../src/home/lock.js";
import { cliPath, homeFiles, packageRoot } from "../../src/home/paths.js";
import { connectedAgent, target, waitingAsk } from "../agents/support.js";
import { openTerminal } from "../agents/terminal.js";
import { cli, run } from "../setup/support.js";
import { until } from "../support/scratch.js";
import { machine, withManager } from "./support.js";

const errorsIn = ({ findings }) =>
  findings.filter(({ level }) => level === "error").map(({ message }) => message);

/** A second install of this build. */
function copyOfShonin(root) {
  const copy = join(root, "copy");
  for (const name of ["dist/chunks", "dist/cli/main.js", "dist/cli/hook.cjs", "package.json"])
    cpSync(join(packageRoot, name), join(copy, name), { recursive: true });
  for (const name of ["node_modules", "dist/web"]) symlinkSync(join(packageRoot, name), join(copy, name));
  return {
    path: join(copy, "dist/cli/main.js"),
    upgrade: (build) => writeFileSync(join(copy, "dist/chunks/BUILD"), build),
  };
}

test("the bridge that Claude Code's hook starts outlives Esc, and has none of Claude's keys", async () => {
  const { bridge, shonin } = await machine();
  await shonin("service", "start");
  const identity = await bridge.newIdentity();
  await shonin("service", "stop");
  const claude = await connectedAgent("claude", bridge.home, "--asks-only");
  const doomed = target(claude);
  onTestFinished(() => claude.close());
  const terminal = openTerminal(claude, claude.model.script(doomed.call));
  const pid = await until(() => bridge.pid);
  const phone = await bridge.connect(identity);
  await waitingAsk(phone, doomed.path);
  await terminal.shows("Do you want to proceed?");
  terminal.type("\x1b");
  await expect.poll(() => phone.asks).toEqual([]);
  await terminal.close();
  expect([await phone.call("devices.list", {}), bridge.pid, doomed.exists()]).toMatchObject([
    [{ name: "phone" }],
    pid,
    true,
  ]);
  const environment = readFileSync(`/proc/${pid}/environ`, "utf8");
  expect(environment).toContain("HTTPS_PROXY=");
  expect(environment).not.toContain("ANTHROPIC");
});

test("many hooks at once start one bridge, whatever was left in bridge.json", async () => {
  const { bridge, shonin, hook, logged } = await machine();
  await shonin("connect", "claude", "--yes");
  writeFileSync(homeFiles(bridge.home).address, "");
  const results = await Promise.all(Array.from({ length: 6 }, () => hook()));
  expect(results.map(({ stderr }) => stderr).join("")).toBe("");
  await expect.poll(() => logged("ask closed")).toBe(6);
  expect([logged("serving"), logged("cannot serve")]).toEqual([1, 0]);

  const { pid } = bridge;
  rmSync(homeFiles(bridge.home).address);
  expect([(await hook()).stderr, bridge.pid]).toEqual(["", pid]);
});

test("a port that is taken is named by the hook, pair and doctor", async () => {
  const { shonin, hook, doctor, port } = await machine();
  await shonin("connect", "claude", "--yes");
  const squatter = createServer().listen(port, "127.0.0.1");
  await once(squatter, "listening");
  const complaint = expect.stringContaining(`Cannot listen on port ${port}`);
  expect(await hook()).toEqual({ code: 0, stdout: "{}\n", stderr: complaint });
  expect(await shonin("pair")).toMatchObject({ code: 1, stderr: complaint });
  expect(errorsIn(await doctor())).toEqual([complaint]);
  squatter.close();
  expect(errorsIn(await doctor())).toEqual([]);
});

test("doctor names a bridge that does not answer, and restart replaces it", async () => {
  const { bridge, shonin, doctor } = await machine();
  await shonin("connect", "claude", "--yes");
  await shonin("pair");
  const { pid } = bridge;
  process.kill(pid, "SIGSTOP");
  const report = await doctor();
  await shonin("service", "restart");
  expect(errorsIn(report)).toEqual([expect.stringContaining(`(process ${pid}) runs, but does not answer`)]);
  expect([(await doctor()).ok, bridge.pid === pid]).toEqual([true, false]);
});

test("the hook finds Node and Shōnin where they have moved to, and doctor runs it", async () => {
  const { root, bridge, env, hook, doctor } = await machine();
  const copy = copyOfShonin(root);
  const node = join(root, "node-20/node");
  cpSync(process.execPath, node);
  await run(node, [copy.path, "connect", "claude", "--yes"], { env });
  rmSync(node);
  const bin = join(root, ".nvm/versions/node/v99/bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(process.execPath, join(bin, "node"));
  mkdirSync(join(root, "old"));
  writeFileSync(join(root, "old/node"), "#!/bin/sh\nexit 1", { mode: 0o755 });
  expect(await hook({ PATH: join(root, "old") })).toEqual({ code: 0, stdout: "{}\n", stderr: "" });
  expect(readAddress(bridge.home)).not.toBeNull();

  await bridge.kill();
  rmSync(dirname(dirname(copy.path)), { recursive: true });
  expect(errorsIn(await doctor())).toEqual([expect.stringContaining(`${copy.path} is gone`)]);
  symlinkSync(cliPath, join(bin, "shonin"));
  expect((await doctor()).ok).toBe(true);
});

test("an upgrade replaces the running bridge, and a waiting ask is still answered", async () => {
  const { root, bridge, env, shonin, hook, doctor } = await machine();
  const copy = copyOfShonin(root);
  const installed = cli(env, copy.path);
  await installed("connect", "claude", "--yes");
  await installed("pair");
  const phone = await bridge.device();
  const first = hook();
  const ask = await until(() => phone.asks[0]);

  copy.upgrade("second");
  const second = hook();
  await expect.poll(() => phone.asks.length).toBe(2);
  expect(readAddress(bridge.home).build).toBe("second");

  // Another copy's doctor only reports it, and its connect takes over.
  const warned = (await doctor()).findings
    .filter(({ level }) => level === "warning")
    .map(({ check }) => check);
  expect(warned).toEqual(expect.arrayContaining(["bridge-build", "claude-hook-runs"]));
  expect((await shonin("connect", "claude", "--yes")).stderr).toContain("so it was restarted");
  expect(readAddress(bridge.home).build).not.toBe("second");
  expect((await fetch(`${bridge.url}/v1/openapi.json`)).status).toBe(200);

  await until(() => phone.decide(ask, { choice: "once" }));
  await until(() =>
    phone.decide(
      phone.asks.find(({ id }) => id !== ask.id),
      { choice: "deny" },
    ),
  );
  expect([(await first).stdout, (await second).stdout]).toEqual([
    expect.stringContaining('"allow"'),
    expect.stringContaining('"deny"'),
  ]);
});

test("no hook can start a bridge of its own while a command replaces one", async () => {
  const { root, bridge, env, shonin } = await machine(withManager("none"));
  const other = copyOfShonin(root);
  other.upgrade("other");
  await shonin("connect", "claude", "--yes");
  await shonin("pair");
  for (const replace of [
    () => cli(env, other.path)("connect", "claude", "--yes"),
    () => shonin("service", "start"),
    () => shonin("service", "restart"),
  ]) {
    const { pid } = readAddress(bridge.home);
    let [isDone, gaps] = [false, 0];
    const replacing = replace().finally(() => (isDone = true));
    await until(() => {
      const release = tryLock(homeFiles(bridge.home).startLock);
      if (release && !readAddress(bridge.home)) gaps++;
      release?.();
      return isDone;
    });
    expect([(await replacing).code, gaps]).toEqual([0, 0]);
    expect(readAddress(bridge.home).pid).not.toBe(pid);
  }
});

test("new settings restart a bridge in the background, and leave one in the foreground to its owner", async () => {
  const { root, bridge, shonin } = await machine();
  mkdirSync(join(root, ".hermes"));
  await shonin("service", "start");
  await shonin("setup", "--yes", "--public-url", "https://one.test");
  expect((await shonin("pair")).stdout).toContain("https://one.test/#pair=");
  await shonin("service", "stop");

  const { pid, url } = await bridge.serve();
  expect((await shonin("setup", "--yes", "--public-url", "https://two.test")).stderr).toContain(
    `(process ${pid}) still runs`,
  );
  await shonin("service", "restart");
  expect([bridge.url, (await shonin("pair")).stdout]).toEqual([
    url,
    expect.stringContaining("https://two.test/#pair="),
  ]);
  expect(existsSync(`/proc/${pid}`)).toBe(false);
});
