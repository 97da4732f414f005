// What the log costs: an entry's size, `verify`, the memory of long reads, and how long other asks wait.
import { spawn } from "node:child_process";
import { hash, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { reportOf } from "../dist/agents/calls.js";
import { HttpClient } from "../dist/client/index.js";
import { cliPath, homeFiles } from "../dist/home/paths.js";
import { importPublicKey, isSignedBy } from "../dist/protocol/signatures.js";
import { fileChain, verifyChain } from "../dist/store/log/export.js";
import { homeWith, LONG_LOG, recordDay, timeOf } from "./history.mjs";
import { deviceOn, end, indexLog, scratchFolder, startBridge } from "./rig.mjs";
import { interleaved, rounded } from "./stats.mjs";

/** With fewer entries, a command ends before V8's young generation has grown to its full size. */
const SHORT_LOG = 30_000;
const TELL_PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

/** Runs a command, and gives its peak memory in MiB. */
async function run({ home }, ...args) {
  const child = spawn(process.execPath, ["--import", TELL_PEAK, cliPath, ...args], {
    env: { ...process.env, SHONIN_HOME: home },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [said, [code]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
  if (code !== 0) throw new Error(said.join(""));
  return rounded(Number(said.join("").trim().split("\n").at(-1)) / 1024);
}

async function loggedIn(home) {
  const bridge = await startBridge(home);
  await run(bridge, "login", await bridge.newCode());
  return bridge;
}

/** Makes calls as a hook does, in a session and with a result, for the starter rules to allow. */
async function ordinaryCalls(bridge) {
  const folder = scratchFolder();
  mkdirSync(join(folder, ".git"));
  const named = { agent: "claude", session: randomUUID(), conversation: "Claude Code" };
  const token = readFileSync(homeFiles(bridge.home).sourceToken, "utf8").trim();
  const event = { type: "prompt", text: "Mend the rounding of refunds in the cart, and add a test" };
  await new HttpClient(bridge.url, { token }).call("source.turn", {
    ...named,
    folder,
    branch: "main",
    event,
  });
  const source = bridge.source("claude");
  return async () => {
    const id = randomUUID();
    const input = {
      command: `npm test -- src/cart/${id.slice(0, 8)}.test.ts 2>&1 | tail -20`,
      description: "Run the cart's tests",
    };
    const report = reportOf({ tool: "Bash", input, folder }, {});
    const { state } = await source.ask({ ...report, ...named, id, via: "hook", tellsResult: true });
    if (state !== "allowed") throw new Error(`The ask was ${state}.`);
    source.finished(id, { failed: false, exitCode: 0, output: randomBytes(150).toString("hex") });
  };
}

/** The growth of the file for each call, with its index and 300 characters of output. */
async function bytesPerCall(day) {
  const [home, calls] = [await homeWith(day, 0), 1000];
  const size = () => statSync(homeFiles(home).database).size;
  const before = size();
  const bridge = await startBridge(home);
  const ask = await ordinaryCalls(bridge);
  for (let count = 0; count < calls; count++) await ask();
  await indexLog(await deviceOn(bridge));
  await end(bridge.child);
  return Math.round((size() - before) / calls);
}

/** Verifying an export, against only its hashes and signature checks, on text and keys that are ready in memory. */
async function verifying(home) {
  const bridge = await loggedIn(home);
  const file = join(home, "log.jsonl");
  await run(bridge, "log", "--export", file);
  const entries = [];
  const keys = new Map();
  for await (const { body } of fileChain(file)) {
    const { ask, decisions } = JSON.parse(body ?? "{}").record ?? {};
    const proof = decisions?.[0].proof;
    if (proof && !keys.has(proof.publicKey)) keys.set(proof.publicKey, importPublicKey(proof.publicKey));
    if (ask) entries.push({ body, shown: ask.shown, proof });
  }
  const timed = (work) => async () => {
    const started = performance.now();
    await work();
    return performance.now() - started;
  };
  const bare = timed(() => {
    let head = "";
    for (const { body, shown, proof } of entries) {
      head = hash("sha256", `${head}\n${body}`);
      hash("sha256", shown);
      if (proof) isSignedBy(keys.get(proof.publicKey), proof.message, proof.signature);
    }
  });
  const measures = {
    bare,
    file: timed(() => verifyChain(fileChain(file))),
    live: timed(() => run(bridge, "verify")),
  };
  const ms = await interleaved(measures, { blocks: 3, each: 1 });
  await end(bridge.child);
  return {
    bareMsPerEntry: rounded(ms.bare.p50 / entries.length),
    fileRatio: rounded(ms.file.p50 / ms.bare.p50),
    commandRatio: rounded(ms.live.p50 / ms.bare.p50),
  };
}

/** The longest that a call which a rule allows takes while `work` runs. */
async function longestWait(ask, work) {
  let [longest, isOver] = [0, false];
  const over = work.finally(() => {
    isOver = true;
  });
  while (!isOver) {
    const started = performance.now();
    await ask();
    longest = Math.max(longest, performance.now() - started);
    await sleep(20);
  }
  await over;
  return rounded(longest);
}

async function peaksOf(bridge) {
  const exported = join(bridge.home, "all.jsonl");
  return { log: await run(bridge, "log", "--json"), export: await run(bridge, "log", "--export", exported) };
}

export async function measureLog() {
  const day = await recordDay();
  const results = { bytesPerCall: await bytesPerCall(day) };
  results.verify = {
    allSigned: await verifying(await homeWith(day, 10_000, { signedEvery: 1 })),
    oneIn20Signed: await verifying(await homeWith(day, 10_000)),
  };

  const short = await loggedIn(await homeWith(day, SHORT_LOG));
  const bridge = await loggedIn(await homeWith(day, LONG_LOG));
  results.peakMiB = { [SHORT_LOG]: await peaksOf(short), [LONG_LOG]: await peaksOf(bridge) };

  const [ask, device] = [await ordinaryCalls(bridge), await deviceOn(bridge)];
  for (let count = 0; count < 20; count++) await ask();
  const searches = async () => {
    for (const text of ["npm", "zebra", "npm postgres", "e"]) await device.call("log.list", { text });
  };
  const before = new Date(timeOf(SHORT_LOG)).toISOString();
  results.longestWaitMs = {
    idle: await longestWait(ask, sleep(2000)),
    search: await longestWait(ask, searches()),
    verify: await longestWait(ask, run(bridge, "verify")),
    export: await longestWait(ask, run(bridge, "log", "--export", join(bridge.home, "again.jsonl"))),
    prune: await longestWait(ask, device.call("log.prune", { before })),
  };

  const upgraded = await startBridge(await homeWith(day, 10_000, { isIndexed: false }));
  const [askThere, deviceThere] = [await ordinaryCalls(upgraded), await deviceOn(upgraded)];
  for (let count = 0; count < 20; count++) await askThere();
  results.longestWaitMs.firstIndexing = await longestWait(askThere, indexLog(deviceThere));
  return results;
}
