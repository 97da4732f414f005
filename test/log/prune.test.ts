import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { liveChain } from "../../src/cli/log/pages.js";
import { HttpClient } from "../../src/client/index.js";
import { homeFiles } from "../../src/home/paths.js";
import { updateSettings } from "../../src/home/settings.js";
import { verifyChain } from "../../src/store/log/export.js";
import { InProcessBridge } from "../support/in-process.js";
import { until } from "../support/scratch.js";
import { raise, sourceOf } from "../support/sources.js";
import { logAsk } from "./records.js";

async function started() {
  const bridge = await new InProcessBridge().start();
  onTestFinished(() => bridge.close());
  return bridge;
}

async function restart(bridge) {
  await bridge.kill();
  await bridge.start();
}

const soon = () => new Date(Date.now() + 1).toISOString();

test("after two prunes, every part verifies, rules still work, and no ask's number comes again", async () => {
  const bridge = await started();
  await bridge.login();
  const phone = await bridge.device();
  const source = sourceOf(bridge, { agent: "claude" });
  const byRule = () =>
    source.ask({ call: { tool: "Bash", arguments: { command: "make clean" }, folder: "/p" } });
  await phone.changeRules({ op: "add", rules: [{ action: "deny", command: "make" }] });
  await phone.decide((await raise(source, phone, "./deploy")).ask, { choice: "once" });
  await byRule();
  await until(() => bridge.running.parts.store.entries.head().seq === 3);
  const between = soon();
  await until(() => Date.now() > Date.parse(between));
  await byRule();

  expect((await bridge.cli("log", "prune", "--before", between)).code).toBe(2);
  expect((await bridge.cli("log", "prune", "--before", between, "--yes", "--source", "x")).code).toBe(2);
  const first = (await bridge.cli("log", "prune", "--before", between, "--yes", "--json")).json;
  expect(first.entries).toBe(3);
  expect((await bridge.cli("log", "--json")).json.map(({ seq }) => seq)).toEqual([3]);
  expect((await bridge.cli("verify", first.file, "--json")).json).toEqual({
    entries: 3,
    signatures: 2,
    head: first.head,
  });
  expect((await bridge.cli("verify", "--head", first.head)).stdout).toContain("Entries up to 3 were pruned");

  // This export ends before the entry of the first prune.
  const { links } = await phone.call("log.chain", { after: 0 });
  const second = await phone.call("log.prune", { before: JSON.parse(links[1].body).prune.at });
  expect((await bridge.cli("verify", second.file ?? "", "--head", first.head, "--json")).json.entries).toBe(
    1,
  );
  expect(await phone.call("log.prune", { before: between })).toEqual({ entries: 0, file: null, head: null });

  await restart(bridge);
  const again = await sourceOf(bridge, { agent: "claude" }).ask({
    call: { tool: "Bash", arguments: { command: "make" }, folder: "/p" },
  });
  expect(again).toMatchObject({ ask: expect.stringMatching(/^a4-/), state: "denied", by: { kind: "rule" } });

  const file = join(bridge.home, "rest.jsonl");
  await bridge.cli("log", "--export", file);
  const [header, ...rest] = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { checkpoint } = header;
  const verify = (changes, lines = rest) =>
    verifyChain([{ ...header, checkpoint: { ...checkpoint, ...changes } }, ...lines] as any);
  expect([header.format, (await verify({})).found.entries]).toEqual([2, 3]);
  await expect(verify({ seq: rest[0].seq, hash: rest[0].hash }, rest.slice(1))).rejects.toThrow(
    "no prune left",
  );
  await expect(verify({ changes: [] })).rejects.toThrow("no device made the rule");
  const [{ proof, ...change }] = checkpoint.changes;
  const forged = { ...change, proof: { ...proof, message: proof.message.replace("deny", "allow") } };
  await expect(verify({ changes: [forged] })).rejects.toThrow("checkpoint of the last prune was changed");
});

test("the setting prunes by age, with the sessions that had ended, and without it all is kept", async () => {
  const bridge = await started();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 40 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  const source = new HttpClient(bridge.url, { token: bridge.token("source") });
  const tell = (session, event) =>
    source.call("source.turn", { agent: "claude", session, conversation: session, event });
  await tell("old", { type: "prompt", text: "an old task" });
  await tell("old", { type: "ended" });
  logAsk(bridge.running.parts.store, "old");
  vi.useRealTimers();
  await tell("new", { type: "prompt", text: "a new task" });
  logAsk(bridge.running.parts.store, "new");
  const phone = await bridge.device();
  const kept = async () => {
    await phone.refresh();
    // It takes its turn after the prune of the setting.
    await phone.call("log.prune", { before: "2000-01-01T00:00:00Z" });
    return [
      (await phone.call("log.list", {})).asks.map(({ shown }) => shown),
      (await phone.call("sessions.list", {})).map(({ task }) => task),
      bridge.running.parts.db.all<{ text: string }>("SELECT text FROM activity").map(({ text }) => text),
    ].join(";");
  };
  await restart(bridge);
  expect(await kept()).toBe("old,new;a new task,an old task;an old task,a new task");
  updateSettings(bridge.home, { pruneAfterDays: 30 });
  await restart(bridge);
  expect(await kept()).toBe("new;a new task;a new task");
  expect(readdirSync(homeFiles(bridge.home).pruned)).toHaveLength(1);
});

test("a long read outlives its connection, and says so if the log is pruned under it", async () => {
  const bridge = await started();
  const { store } = bridge.running.parts;
  store.transaction(() => {
    for (let n = 1; n <= 700; n++) logAsk(store, `call ${n}`);
  });
  await bridge.login();
  const listed = async (...flags) => (await bridge.cli("log", "--json", ...flags)).json.map(({ seq }) => seq);
  const from = (first, length) => Array.from({ length }, (_, n) => first + n);
  expect(await listed()).toEqual(from(1, 700));
  expect(await listed("--limit", "250", "--page", "2")).toEqual(from(201, 250));

  const phone = await bridge.connect(await bridge.newIdentity(), { reconnect: false });
  const verifyWith = (event) =>
    verifyChain(liveChain(phone), { step: (done) => (done === 1 ? event() : undefined) });
  expect((await verifyWith(() => restart(bridge))).found.entries).toBe(700);
  await until(() => bridge.running.parts.store.index.through === 700, "the index");
  await expect(verifyWith(() => phone.call("log.prune", { before: soon() }))).rejects.toThrow(
    "pruned while it was read",
  );
});

test("doctor warns of a large database", async () => {
  const bridge = new InProcessBridge();
  onTestFinished(() => bridge.close());
  const { database } = homeFiles(bridge.home);
  writeFileSync(database, "");
  truncateSync(database, 1.2e9);
  expect((await bridge.cli("doctor")).stdout).toMatch(/takes 1\.2 GB[\s\S]*log prune/);
});
