// npm run bench [-- --json] [--all | NAME…]. The cycle and its floor are always measured.

import { cpus } from "node:os";
import { inspect, parseArgs } from "node:util";
import { measureCard } from "./card.mjs";
import { measureCommands } from "./commands.mjs";
import { startFloor } from "./floor.mjs";
import { measureHermes } from "./hermes.mjs";
import { measureBurst, measureCold, measureMemory, measureScale } from "./load.mjs";
import { measureLog } from "./log.mjs";
import { cleanUp, cycleOn, leaveWaiting, startBridge } from "./rig.mjs";
import { measureDay, measureRules } from "./rules.mjs";
import { measureSearch } from "./search.mjs";
import { interleaved, rounded } from "./stats.mjs";
import { measureWait } from "./wait.mjs";

const MEASURES = {
  burst: measureBurst,
  commands: measureCommands,
  cold: measureCold,
  scale: measureScale,
  hermes: measureHermes,
  card: () => measureCard(),
  wait: measureWait,
  memory: measureMemory,
  day: measureDay,
  rules: measureRules,
  log: measureLog,
  search: measureSearch,
};
const QUICK = ["burst", "commands"];

// Reading a bundle of extra certificates slows the start of every `node`, and adds to its memory.
delete process.env.NODE_EXTRA_CA_CERTS;

const flags = { json: { type: "boolean" }, all: { type: "boolean" } };
const { values, positionals } = parseArgs({ options: flags, allowPositionals: true });
const names = values.all ? Object.keys(MEASURES) : positionals.length > 0 ? positionals : QUICK;
if (names.some((name) => name !== "cycle" && !MEASURES[name])) {
  console.error(`The measures are: cycle, ${Object.keys(MEASURES).join(", ")}.`);
  process.exit(2);
}

async function measureCycle() {
  const bridge = await startBridge();
  await leaveWaiting(bridge, 1);
  const measures = { cycle: await cycleOn(bridge), floor: await startFloor() };
  const { cycle, floor } = await interleaved(measures, { blocks: 30, each: 100, warmUp: 1000 });
  return {
    cycle,
    floor,
    ratio: { p50: rounded(cycle.p50 / floor.p50), p99: rounded(cycle.p99 / floor.p99) },
  };
}

const machine = `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`;
const results = { machine, ...(await measureCycle().finally(cleanUp)) };
for (const name of names.filter((each) => each !== "cycle")) {
  results[name] = await Promise.resolve(MEASURES[name](results.floor)).finally(cleanUp);
}
console.log(values.json ? JSON.stringify(results) : inspect(results, { depth: 4 }));
