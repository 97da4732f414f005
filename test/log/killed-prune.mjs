// node killed-prune.mjs HOME BEFORE N: prunes, and is killed at the Nth step that writes. It prints "done" if there is none.
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { homeFiles } from "../../dist/home/paths.js";
import { SqliteAskStore } from "../../dist/store/ask-store.js";
import { Database } from "../../dist/store/database.js";
import { Pruner } from "../../dist/store/log/pruner.js";
import { Pace } from "../../dist/store/pace.js";

const [home, before, fatal] = process.argv.slice(2);
const db = new Database(homeFiles(home).database);
let steps = 0;

function countSteps(owner, name, isStep = () => true) {
  const original = owner[name];
  owner[name] = function (...args) {
    if (isStep(...args) && ++steps === Number(fatal)) process.kill(process.pid, "SIGKILL");
    return original.apply(this, args);
  };
}

const handle = await files.open(home, "r");
for (const name of ["appendFile", "sync"]) countSteps(Object.getPrototypeOf(handle), name);
await handle.close();
countSteps(files, "rename");
syncBuiltinESMExports();
countSteps(db, "run", (sql) => /^COMMIT|^DELETE FROM meta|'merge', -/.test(sql));
countSteps(db, "shrink");

const needs = { db, store: new SqliteAskStore(db), folder: homeFiles(home).pruned, forget: async () => {} };
await new Pruner(needs).prune(before, { kind: "host", id: null, name: "host" }, new Pace());
console.log("done");
