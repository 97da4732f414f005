// Long logs, made of a real day's entries, at a thousand entries a day.

import { generateKeyPairSync, hash, randomUUID } from "node:crypto";
import { cpSync } from "node:fs";
import { digestOf } from "../dist/consent/index.js";
import { keyOf } from "../dist/home/access.js";
import { homeFiles } from "../dist/home/paths.js";
import { updateSettings } from "../dist/home/settings.js";
import { decisionText } from "../dist/protocol/signed-text.js";
import { SqliteAskStore } from "../dist/store/ask-store.js";
import { Database } from "../dist/store/database.js";
import { termsOf } from "../dist/store/log/filter.js";
import { gramsIn } from "../dist/store/log/text.js";
import { Pace } from "../dist/store/pace.js";
import { replayDay } from "./day.mjs";
import { deviceOn, end, scratchFolder, startBridge } from "./rig.mjs";

export const LONG_LOG = Number(process.env.SHONIN_LOG_ENTRIES ?? 100_000);
const ENTRY_MS = 86_400;
const BATCH = 5000;

/** A word that only the Nth entry holds. */
export const wordOf = (n) => hash("sha256", `${n}`).slice(0, 10);

/** With an agent connected, its bridge does not leave when it is idle. */
function newHome() {
  const home = scratchFolder();
  updateSettings(home, { agents: ["claude"] });
  return home;
}

/** A stopped bridge's home after one day, and that day's records. */
export async function recordDay() {
  const bridge = await startBridge(newHome());
  const device = await deviceOn(bridge);
  await replayDay(device, bridge.source("claude"));
  const { links } = await device.call("log.chain", { after: 0 });
  device.close();
  await end(bridge.child);
  return { home: bridge.home, records: links.flatMap(({ body }) => JSON.parse(body).record ?? []) };
}

/** A copy of the day's home with that many more entries, which verify. A device signed one in `signedEvery`, and rules answered the rest. */
export async function homeWith(day, count, { signedEvery = 20, isIndexed = true } = {}) {
  const home = newHome();
  cpSync(homeFiles(day.home).database, homeFiles(home).database);
  const db = new Database(homeFiles(home).database);
  const store = new SqliteAskStore(db);
  const pace = new Pace();
  const key = keyOf(generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey);
  const [byRule, byDevice] = ["rule", "device"].map((kind) =>
    day.records.filter(({ ask }) => ask.by?.kind === kind),
  );
  const terms = new Map();
  for (const record of day.records) terms.set(record, await termsOf(record.ask, pace));
  if (isIndexed) await store.index.catchUp(pace);

  function copyOf(model, n) {
    const seq = store.nextSeq();
    const shown = `${model.ask.shown}\nReason: ${wordOf(n)}`;
    const settledAt = new Date(timeOf(n)).toISOString();
    const ask = { ...model.ask, seq, id: `a${seq}-0`, shown, digest: digestOf(shown), settledAt };
    const decision = { ...model.decisions[0] };
    if (decision.proof) {
      const message = decisionText({ ...decision, bridge: db.bridgeId, ask: ask.id, digest: ask.digest });
      decision.proof = { message, signature: key.sign(message), publicKey: key.publicKey };
      ask.by = decision.by = { ...decision.by, id: "device-bench" };
    }
    return { ...model, key: randomUUID(), ask, decisions: [decision] };
  }

  for (let done = 0; done < count; done += BATCH) {
    const first = store.entries.head().seq + 1;
    const batch = [];
    for (let n = done; n < Math.min(count, done + BATCH); n++) {
      const models = n % signedEvery === 0 ? byDevice : byRule;
      const model = models[Number.parseInt(wordOf(n), 16) % models.length];
      const own = isIndexed ? [...terms.get(model), ...(await gramsIn(wordOf(n), 100, pace))] : [];
      batch.push({ record: copyOf(model, n), seq: first + n - done, settledMs: timeOf(n), terms: own });
    }
    db.transaction(() => {
      for (const { record } of batch) store.saveClosed(record);
      if (isIndexed) store.index.add(batch, batch.at(-1).seq);
    });
  }
  await store.index.merge(pace);
  db.close();
  return home;
}

/** When the Nth entry closed. They follow the day's own. */
export const timeOf = (n) => START_MS + n * ENTRY_MS;
const START_MS = Date.now() + 3_600_000;
