// A real bridge, a device and a source, each in a process of its own. This one is the source.
import { execFileSync, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  deviceKeyOf,
  generateKeyPair,
  HttpClient,
  pair,
  ShoninClient,
  ShoninSource,
} from "../dist/client/index.js";
import { cliPath, homeFiles } from "../dist/home/paths.js";

const cleanUps = [];

export async function cleanUp() {
  for (const step of cleanUps.splice(0).reverse()) await step();
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "approval-bench-"));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function later(step) {
  cleanUps.push(step);
}

export async function end(child, signal = "SIGTERM") {
  if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
}

export function helper(name, args = []) {
  const child = fork(new URL(name, import.meta.url), args);
  later(() => end(child));
  return child;
}

export const call = (index) => ({
  tool: "terminal",
  arguments: { command: `rm -rf build/cache-${index} && npm run build` },
  folder: "/home/user/project",
  reason: "recursive delete",
});

/** Started as the plugin starts it, so that it also writes its log. SHONIN_PROFILE names a folder for its CPU profile. */
export async function startBridge(home = scratchFolder()) {
  const started = performance.now();
  const { SHONIN_PROFILE } = process.env;
  const profiling = SHONIN_PROFILE ? ["--cpu-prof", `--cpu-prof-dir=${SHONIN_PROFILE}`] : [];
  const child = spawn(
    process.execPath,
    [...profiling, cliPath, "serve", "--managed", "--port", "0", "--json"],
    {
      env: { ...process.env, SHONIN_HOME: home },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  later(() => end(child));
  const [said] = await once(child.stdout, "data", { signal: AbortSignal.timeout(60_000) });
  const { url, error } = JSON.parse(said);
  if (error) throw new Error(error.message);
  const startUpMs = performance.now() - started;
  const token = (role) => readFileSync(homeFiles(home)[`${role}Token`], "utf8").trim();
  const host = new HttpClient(url, { token: token("host") });
  return {
    home,
    url,
    child,
    startUpMs,
    token,
    newCode: async () => (await host.call("pairing.offer", {})).code,
    residentMiB: () => Number(execFileSync("ps", ["-o", "rss=", "-p", `${child.pid}`])) / 1024,
    source(agent) {
      const source = new ShoninSource({ url, token: token("source"), agent });
      later(() => source.close());
      return source;
    },
  };
}

export async function deviceOn(bridge) {
  const identity = await pair(
    bridge.url,
    await bridge.newCode(),
    "bench",
    await deviceKeyOf(await generateKeyPair()),
  );
  const device = await new ShoninClient({ url: bridge.url, identity, watch: false }).connect();
  later(() => device.close());
  return device;
}

/** A list begins the indexing, and a prune waits for it. This one takes nothing. */
export async function indexLog(device) {
  await device.call("log.list", { text: "zebra" });
  await device.call("log.prune", { before: new Date(0).toISOString() });
}

/** Pairs `count` devices in one other process. With `answers`, they allow each ask of the agent `cycle` at once. */
export async function startDevices(bridge, { count = 1, watch = true, answers = false }) {
  const child = helper("device.mjs");
  for (let paired = 0; paired < count; paired++) {
    child.send({ url: bridge.url, code: await bridge.newCode(), watch, answers });
    await once(child, "message");
  }
  return child;
}

/** One cycle, in ms: from raising an ask until the source holds the decision. */
export async function cycleOn(bridge) {
  const [device, source] = [await startDevices(bridge, { answers: true }), bridge.source("cycle")];
  let index = 0;
  return async () => {
    const confirmed = once(device, "message");
    const started = performance.now();
    const { state } = await source.ask({ call: call(index++), session: "bench" });
    const ms = performance.now() - started;
    if (state !== "allowed") throw new Error(`The ask was ${state}.`);
    // The receipt's commit comes after the cycle, and must not be counted in the next one.
    await confirmed;
    return ms;
  };
}

/** Raises asks that nobody answers, and resolves once all of them are in the queue. */
export function leaveWaiting(bridge, count) {
  const source = bridge.source("waiting");
  const raise = (_, index) =>
    new Promise((onRaised, refused) =>
      source.ask({ call: call(index), waitMs: 3_600_000, onRaised }).catch(refused),
    );
  return Promise.allSettled(Array.from({ length: count }, raise));
}
