// A bridge that cannot trust its disk says so, allows nothing and destroys nothing.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { createLogger } from "../../src/bridge/logger.js";
import { cliPath, homeFiles } from "../../src/home/paths.js";
import { openSqlite } from "../../src/home/sqlite.js";
import { Database } from "../../src/store/database.js";
import { TestBridge } from "../support/bridge.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";

let bridge: TestBridge;
const database = () => homeFiles(bridge.home).database;

beforeEach(() => {
  bridge = new TestBridge();
});
afterEach(() => bridge.close());

async function refusesToServe(message, serve = () => bridge.cli("serve", "--port", "0")) {
  const before = readFileSync(database());
  const { code, stderr } = await serve();
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr).toContain(database());
  expect(readFileSync(database()).equals(before)).toBe(true);
}

test("a file that is no database is left as it is", async () => {
  writeFileSync(database(), "These are somebody's notes.\n".repeat(200));
  await refusesToServe("is corrupt, and was left as it is");
});

test("a database with damaged pages is left as it is", async () => {
  new Database(database()).close();
  writeFileSync(database(), readFileSync(database()).fill(0xff, 4096));
  await refusesToServe("is corrupt, and was left as it is");
});

test("a database from a newer release is left as it is", async () => {
  new Database(database()).close();
  const db = openSqlite(database());
  db.exec("PRAGMA user_version = 999");
  db.close();
  await refusesToServe("newer release");
});

test("a read-only database is left as it is", async () => {
  new Database(database()).close();
  chmodSync(database(), 0o400);
  // Root ignores a file's mode unless it gives up the right to.
  const asUser = process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
  const [program, ...args] = [...asUser, process.execPath, cliPath, "serve", "--port", "0"];
  await refusesToServe("is read-only", async () => {
    const env = { ...process.env, SHONIN_HOME: bridge.home };
    const { status, stderr } = spawnSync(program, args, { env, encoding: "utf8", timeout: 60_000 });
    return { code: status, stderr } as any;
  });
});

test("a port in use and a second bridge are each named, and the first bridge goes on", async () => {
  const other = createServer();
  await once(other.listen(0, "127.0.0.1"), "listening");
  const { port } = other.address() as AddressInfo;
  await expect(bridge.serve(["--port", `${port}`])).rejects.toThrow(new RegExp(`port ${port}.*in use`));
  other.close();
  await bridge.serve();
  expect(await bridge.cli("serve", "--port", "0")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already running"),
  });
  expect((await bridge.cli("pair")).code).toBe(0);
});

test("while the disk is full nothing is allowed, and nothing is lost once there is room", async () => {
  await bridge.serve();
  const [first, second] = [reportFrame("rm -rf a"), reportFrame("rm -rf b")];
  const plugin = await FakePlugin.link(bridge, { replay: [first] });
  const phone = await bridge.device();
  // No file of the bridge's may grow, which is what a full disk means to it.
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", `${bridge.pid}`, `--fsize=${bytes}:`]);
  limitFiles(statSync(`${database()}-wal`).size);

  const refusal = {
    code: "storage_failed",
    status: 507,
    message: expect.stringContaining("the disk is full"),
  };
  await expect(phone.decide(phone.asks[0], { choice: "once" })).rejects.toMatchObject(refusal);
  plugin.send(second);
  expect(String((await once(plugin.socket, "close"))[1])).toContain("cannot write its database");
  expect([plugin.received, phone.asks.map(({ state }) => state)]).toEqual([[], ["waiting"]]);

  limitFiles("unlimited");
  const again = await FakePlugin.link(bridge, { replay: [first, second] });
  await expect.poll(() => phone.asks.length).toBe(2);
  await Promise.all([phone.decide(phone.asks[0], { choice: "once" }), again.confirm(first.key)]);
  expect((await bridge.cli("verify", "--json")).json).toMatchObject({ entries: 1, signatures: 1 });
});

test("a backup taken while the bridge writes is whole, private, and can be served", async () => {
  await bridge.serve();
  const plugin = await FakePlugin.link(bridge);
  const identity = await bridge.newIdentity();
  const restored = new TestBridge();
  const copy = join(restored.home, "copy");
  const ended = () => plugin.send(reportFrame("rm -rf a", { ending: { how: "timeout" } }));
  ended();
  await plugin.flush();
  const writing = setInterval(ended, 5);
  const { code } = await bridge.cli("backup", copy).finally(() => clearInterval(writing));
  expect([code, statSync(copy).mode & 0o777]).toEqual([0, 0o600]);
  expect((await bridge.cli("backup", copy)).stderr).toContain("already exists");

  copyFileSync(copy, homeFiles(restored.home).database);
  await restored.serve();
  expect((await restored.cli("verify", "--json")).json.entries).toBeGreaterThan(0);
  expect((await restored.connect(identity)).connection).toBe("online");
  await restored.close();
});

test("a graceful stop keeps what waits, and leaves no address or side file", async () => {
  await bridge.serve();
  await FakePlugin.link(bridge, { replay: [reportFrame()] });
  const phone = await bridge.device();
  const before = phone.asks;
  await bridge.kill("SIGTERM");
  expect(await bridge.served?.exited).toBe(0);
  expect(readdirSync(bridge.home).filter((name) => /json|wal/.test(name))).toEqual([]);
  await bridge.serve();
  expect((await phone.refresh()).asks).toEqual(before);
});

test("the log of a bridge that was started on demand is JSON lines, and is rotated", async () => {
  const { logger, close } = await createLogger(homeFiles(bridge.home).log);
  for (let line = 0; line < 25; line++) logger.info({ filler: "x".repeat(1_000_000) }, "line");
  logger.info("last");
  await close();
  expect(readdirSync(bridge.home).sort()).toEqual([
    "bridge.log",
    "bridge.log.1",
    "bridge.log.2",
    "bridge.log.3",
  ]);
  expect(
    JSON.parse(readFileSync(homeFiles(bridge.home).log, "utf8").trim().split("\n").at(-1) ?? "").msg,
  ).toBe("last");
});

test("a line reaches that log while the bridge runs", async () => {
  const { logger, close } = await createLogger(homeFiles(bridge.home).log);
  for (const word of ["first", "second"]) {
    logger.info(word);
    await expect.poll(() => readFileSync(homeFiles(bridge.home).log, "utf8")).toContain(word);
  }
  await close();
});
