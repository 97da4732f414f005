// Searches and filters of a long log, against the same of 10,000 entries.
import { homeWith, LONG_LOG, recordDay, timeOf, wordOf } from "./history.mjs";
import { deviceOn, startBridge } from "./rig.mjs";
import { interleaved, rounded } from "./stats.mjs";

const at = (n) => new Date(timeOf(n)).toISOString();

const FILTERS = {
  newest: {},
  commonWord: { text: "npm" },
  twoWords: { text: "test NPM" },
  japanese: { text: "変更" },
  absentWord: { text: "zebra" },
  absentJapanese: { text: "天気" },
  oneOldEntry: { text: wordOf(7) },
  wordsThatNeverMeet: { text: "npm postgres" },
  outcome: { state: "denied" },
  absentOutcome: { state: "expired" },
  absentSource: { source: "codex" },
  unasked: { unasked: true },
  oldDay: { since: at(1000), until: at(2000) },
};

export async function measureSearch() {
  const day = await recordDay();
  const homes = [await homeWith(day, 10_000), await homeWith(day, LONG_LOG)];
  const devices = [];
  for (const home of homes) devices.push(await deviceOn(await startBridge(home)));
  const results = { entries: LONG_LOG };
  for (const [name, filter] of Object.entries(FILTERS)) {
    let found;
    const [short, long] = devices.map((device) => async () => {
      const started = performance.now();
      found = (await device.call("log.list", { ...filter, limit: 50 })).asks.length;
      return performance.now() - started;
    });
    const ms = await interleaved({ short, long }, { blocks: 7, each: 3, warmUp: 5 });
    results[name] = { found, ms: ms.long.p50, ratio: rounded(ms.long.p50 / ms.short.p50) };
  }
  return results;
}
