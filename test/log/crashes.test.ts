import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { homeFiles } from "../../src/home/paths.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import { Database } from "../../src/store/database.js";
import { fileChain, verifyChain } from "../../src/store/log/export.js";
import { Pruner } from "../../src/store/log/pruner.js";
import { Pace } from "../../src/store/pace.js";
import { removeFolder, scratchFolder } from "../support/scratch.js";
import { logAsk } from "./records.js";

const BEFORE = "2021-01-01T00:00:00.000Z";

function open(home) {
  const db = new Database(homeFiles(home).database);
  const store = new SqliteAskStore(db);
  const pruner = new Pruner({ db, store, folder: homeFiles(home).pruned, forget: async () => {} });
  const prune = () => pruner.prune(BEFORE, { kind: "host", id: null, name: "host" }, new Pace());
  return { db, store, prune };
}

function newHome() {
  const home = scratchFolder();
  onTestFinished(() => removeFolder(home));
  return home;
}

/** 70 old asks and 5 new ones, each with a result. */
async function filledHome() {
  const home = newHome();
  const { db, store } = open(home);
  db.transaction(() => {
    for (let n = 1; n <= 75; n++) {
      const { ask } = logAsk(store, `call ${n}`, n <= 70 ? { settledAt: "2020-01-01T00:00:00.000Z" } : {});
      store.results.save(ask, { failed: false, exitCode: 0, output: "x".repeat(1000) });
    }
  });
  await store.index.catchUp(new Pace());
  const { links } = await store.reader.chain(0);
  db.close();
  return { home, links };
}

/** Every link of the finished exports and of the log, all of which must verify. */
async function linksKept(home, { db, store }) {
  const { pruned } = homeFiles(home);
  const files = existsSync(pruned) ? readdirSync(pruned).filter((name) => name.endsWith(".jsonl")) : [];
  const { links, ...header } = await store.reader.chain(0);
  await verifyChain([{ type: "shonin.log", bridge: db.bridgeId, ...header }, ...links] as any);
  for (const file of files.map((name) => join(pruned, name))) {
    await verifyChain(fileChain(file));
    const lines = readFileSync(file, "utf8").trim().split("\n");
    links.push(...lines.slice(1).map((line) => JSON.parse(line)));
  }
  return links;
}

test("a prune that is killed at any step loses nothing, and the next one finishes it", async () => {
  const filled = await filledHome();
  const starts = new Set();
  for (let step = 1, isDone = false; !isDone; step++) {
    const home = newHome();
    cpSync(filled.home, home, { recursive: true });
    const run = spawnSync(process.execPath, ["test/log/killed-prune.mjs", home, BEFORE, `${step}`]);
    isDone = `${run.stdout}` === "done\n";
    expect([step, `${run.stderr}`, run.signal]).toEqual([step, "", isDone ? null : "SIGKILL"]);

    const opened = open(home);
    const { db, store, prune } = opened;
    if (!isDone) starts.add(store.entries.pruned);
    expect(await linksKept(home, opened)).toEqual(expect.arrayContaining(filled.links));
    expect((await store.reader.records({ text: "call" })).records).toHaveLength(75 - store.entries.pruned);

    await prune();
    expect(await linksKept(home, opened)).toEqual(expect.arrayContaining(filled.links));
    const rows = (table) => db.all(`SELECT 1 FROM ${table}`).length;
    expect(["log", "results", "log_terms('cal')"].map(rows)).toEqual([6, 5, 5]);
    expect(readdirSync(homeFiles(home).pruned)).toHaveLength(1);
    db.close();
    const [size, sizeBefore] = [home, filled.home].map((each) => statSync(homeFiles(each).database).size);
    expect(size).toBeLessThan(sizeBefore - 70_000);
  }
  expect([...starts]).toEqual([0, 70]);
}, 60_000);

test.each([
  ["its export cannot be written", (home) => writeFileSync(homeFiles(home).pruned, ""), /EEXIST/],
  [
    "an entry was changed",
    (_, db) => db.run("UPDATE log SET hash = 'x' WHERE seq = 9"),
    /Entry 9 .* changed/,
  ],
  ["an entry was removed", (_, db) => db.run("DELETE FROM log WHERE seq = 9"), /Entry 9 was removed/],
])("nothing is pruned if %s", async (_, harm, cause) => {
  const { home } = await filledHome();
  const { db, store, prune } = open(home);
  harm(home, db);
  const before = await store.reader.chain(0);
  await expect(prune()).rejects.toThrow(cause);
  expect(await store.reader.chain(0)).toEqual(before);
  db.close();
});
