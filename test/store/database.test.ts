// What the rest of the bridge counts on, whichever driver this Node gets.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isLocked, tryLock } from "../../src/home/lock.js";
import { homeFiles } from "../../src/home/paths.js";
import { Database } from "../../src/store/database.js";
import { scratchFolders } from "../setup/support.js";

const scratch = scratchFolders();

function open(folder = scratch()) {
  const db = new Database(join(folder, "shonin.db"));
  onTestFinished(() => db.close());
  return db;
}

test("every commit goes through the log to the drive itself", () => {
  const db = open();
  const read = (name) => db.get<any>(`PRAGMA ${name}`)[name];
  expect(["journal_mode", "synchronous", "fullfsync"].map(read)).toEqual(["wal", 2, 1]);
});

test("a transaction that fails keeps nothing, and one inside another fails alone", () => {
  const db = open();
  const failing = (work) => () =>
    db.transaction(() => {
      work();
      throw new Error("Stop");
    });
  db.transaction(() => {
    db.setMeta("outer", "kept");
    expect(failing(() => db.setMeta("inner", "lost"))).toThrow("Stop");
  });
  expect(failing(() => db.transaction(() => db.setMeta("nested", "lost")))).toThrow("Stop");
  expect(["outer", "inner", "nested"].map((name) => db.meta(name))).toEqual(["kept", undefined, undefined]);
});

test("ids that differ only after a NUL stay different", () => {
  const db = open();
  db.setMeta("a\0b", "first");
  db.run("INSERT INTO meta (name, value) VALUES (@name, @value)", {
    name: "a\0c",
    value: "second",
    spare: 1,
  });
  expect(["a\0b", "a\0c", "a"].map((name) => db.meta(name))).toEqual(["first", "second", undefined]);
});

test("SQLite's errors name the file, whether they come from preparing or from running", () => {
  const db = open();
  for (const sql of ["SELECT * FROM nowhere", "INSERT INTO meta (name, value) VALUES ('bridge', 'twice')"]) {
    for (const call of [() => db.run(sql), () => db.get(sql), () => db.all(sql)]) {
      expect(call).toThrow(/^The database .*shonin\.db cannot be used/);
    }
  }
});

test("after a read that stopped early, closing leaves one whole file", () => {
  const folder = scratch();
  const db = open(folder);
  db.setMeta("last", "word");
  expect(db.get("SELECT * FROM meta")).toBeDefined();
  db.close();
  expect(readdirSync(folder)).toEqual(["shonin.db"]);
  expect(open(folder).meta("last")).toBe("word");
});

test("another build of SQLite, such as a released bridge's, finds the lock held until it is let go", () => {
  const home = scratch();
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN EXCLUSIVE')";
  const rival = () => spawnSync("python3", ["-c", script, homeFiles(home).lock], { encoding: "utf8" });
  expect(isLocked(home)).toBe(false);
  const release = tryLock(homeFiles(home).lock);
  // Closing any descriptor of a file drops a process's locks on it, so looking must not do that.
  expect(isLocked(home)).toBe(true);
  expect(rival().stderr).toContain("database is locked");
  release();
  expect([isLocked(home), rival().status]).toEqual([false, 0]);
});
