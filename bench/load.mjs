// The bridge with much to do: a burst, a large store, and a long life.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { homeFiles } from "../dist/home/paths.js";
import { SqliteAskStore } from "../dist/store/ask-store.js";
import { Database } from "../dist/store/database.js";
import {
  call,
  cleanUp,
  cycleOn,
  deviceOn,
  end,
  indexLog,
  leaveWaiting,
  startBridge,
  startDevices,
} from "./rig.mjs";
import { interleaved, percentiles, rounded } from "./stats.mjs";

/** 1,000 asks at once to a bridge that has just started, until a device has them all. The median of five. */
export async function measureBurst(floor) {
  let refused = 0;
  const burst = async () => {
    const bridge = await startBridge();
    const [device, source] = [await startDevices(bridge, { answers: true }), bridge.source("burst")];
    const started = performance.now();
    for (let index = 0; index < 1000; index++) source.ask({ call: call(index) }).catch(() => refused++);
    await once(device, "message", { signal: AbortSignal.timeout(60_000) });
    const ms = performance.now() - started;
    await cleanUp();
    return ms;
  };
  const ms = (await interleaved({ burst }, { blocks: 5, each: 1 })).burst.p50;
  return { refused, ms, floors: Math.round(ms / floor.p50) };
}

/** A person's bridge sees few asks, so V8 has optimised nothing: the first cycle of a new one, and the next ten. */
export async function measureCold() {
  const [first, next] = [[], []];
  for (let bridges = 0; bridges < 9; bridges++) {
    const cycle = await cycleOn(await startBridge());
    first.push(await cycle());
    for (let count = 0; count < 10; count++) next.push(await cycle());
    await cleanUp();
  }
  return { firstMs: percentiles(first).p50, nextMs: percentiles(next).p50 };
}

/** A home whose indexed log holds that many copies of a real entry, with asks waiting and devices paired. */
async function filledBridge(share) {
  const first = await startBridge();
  await (await cycleOn(first))();
  await end(first.child);
  const db = new Database(homeFiles(first.home).database);
  const store = new SqliteAskStore(db);
  const { record } = JSON.parse(store.entries.at(1).body);
  db.transaction(() => {
    for (let entries = 1; entries < 100_000 * share; entries++) {
      const seq = store.nextSeq();
      store.saveClosed({ ...record, key: crypto.randomUUID(), ask: { ...record.ask, seq, id: `a${seq}-0` } });
    }
  });
  db.close();
  const bridge = await startBridge(first.home);
  await leaveWaiting(bridge, 1000 * share);
  await indexLog(await deviceOn(bridge));
  await startDevices(bridge, { count: 20 * share - 2, watch: false });
  return { bridge, cycle: await cycleOn(bridge) };
}

/** 1,000 waiting, 20 devices and 100,000 entries, against a tenth of each. Only one device watches, then all do. */
export async function measureScale() {
  const [tenth, full] = [await filledBridge(0.1), await filledBridge(1)];
  const plan = { blocks: 10, each: 100, warmUp: 500 };
  const cycle = await interleaved({ tenth: tenth.cycle, full: full.cycle }, plan);
  await startDevices(full.bridge, { count: 19 });
  const { fanOut } = await interleaved({ fanOut: full.cycle }, plan);
  const restart =
    ({ bridge }) =>
    async () => {
      await end(bridge.child, "SIGKILL");
      Object.assign(bridge, await startBridge(bridge.home));
      return bridge.startUpMs;
    };
  const startUp = await interleaved({ tenth: restart(tenth), full: restart(full) }, { blocks: 9, each: 1 });
  const ratioOf = (pair) => ({
    tenth: pair.tenth.p50,
    full: pair.full.p50,
    ratio: rounded(pair.full.p50 / pair.tenth.p50),
  });
  return { cycle: ratioOf(cycle), startUp: ratioOf(startUp), cycleWith20Watching: fanOut.p50 };
}

/** Resident memory when idle, as the median of five bridges, and then after every 10,000 of 100,000 asks. */
export async function measureMemory() {
  const idle = [];
  let bridge;
  while (idle.length < 5) {
    bridge = await startBridge();
    await leaveWaiting(bridge, 1);
    await sleep(5000);
    idle.push(bridge.residentMiB());
  }
  const cycle = await cycleOn(bridge);
  const workingMiB = [];
  for (let asks = 1; asks <= 100_000; asks++) {
    await cycle();
    if (asks % 10_000 === 0) workingMiB.push(rounded(bridge.residentMiB()));
  }
  await sleep(30_000);
  return { idleMiB: percentiles(idle).p50, workingMiB, idleAfterMiB: rounded(bridge.residentMiB()) };
}
