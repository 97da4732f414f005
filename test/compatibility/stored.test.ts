// What users stored with each release must open whole in this one.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { HttpClient } from "../../src/client/index.js";
import { homeFiles } from "../../src/home/paths.js";
import { readSettings } from "../../src/home/settings.js";
import { openSqlite } from "../../src/home/sqlite.js";
import { FakePlugin } from "../support/fake-plugin.js";
import { InProcessBridge } from "../support/in-process.js";
import { sourceOf } from "../support/sources.js";

const RELEASES = "test/fixtures/releases";

afterEach(() => void vi.useRealTimers());

test.each(readdirSync(RELEASES))("the home of release %s opens whole", async (release) => {
  const then = JSON.parse(readFileSync(join(RELEASES, release, "expected.json"), "utf8"));
  const bridge = new InProcessBridge();
  cpSync(join(RELEASES, release, "home"), bridge.home, { recursive: true });
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(then.at) });
  try {
    await bridge.start();
    expect(readSettings(bridge.home)).toEqual(then.settings);
    for (const [command, value] of Object.entries(then.commands)) {
      expect([command, (await bridge.cli(command, "--json")).json]).toMatchObject([command, value]);
    }
    expect((await bridge.cli("verify", join(RELEASES, release, "log.jsonl"), "--json")).json).toEqual(
      then.commands.verify,
    );
    await expect(
      new HttpClient(bridge.url, { token: then.revokedToken }).call("status", {}),
    ).rejects.toMatchObject({ status: 401 });

    // Its grants still cover their calls.
    for (const { agent, request } of then.granted ?? []) {
      const source = sourceOf(bridge, { token: then.sourceToken, agent });
      expect((await source.ask({ ...request, waitMs: 1 })).by?.kind).toBe("grant");
      await source.close();
    }

    // Its source's token still links, its open ask is still answerable, and the chain goes on from its head.
    const plugin = await FakePlugin.link(bridge, { token: then.sourceToken, replay: [then.report] });
    const [allowed] = await Promise.all([
      bridge.cli("allow", then.commands.asks[0].id),
      plugin.confirm(then.report.key),
    ]);
    expect([allowed.code, (await bridge.cli("verify", "--head", then.commands.verify.head)).code]).toEqual([
      0, 0,
    ]);
  } finally {
    await bridge.close();
  }
});

test("a decision that format 3 kept in its ask's own row is still credited", async () => {
  const then = JSON.parse(readFileSync(join(RELEASES, "0.1.0", "expected.json"), "utf8"));
  const bridge = new InProcessBridge();
  cpSync(join(RELEASES, "0.1.0", "home"), bridge.home, { recursive: true });
  const by = { kind: "device", id: "device-1", name: "phone" };
  const decision = { id: "sent", choice: "once", grant: null, text: null, by, proof: null };
  const db = openSqlite(homeFiles(bridge.home).database);
  expect(db.prepare("PRAGMA user_version").get().user_version).toBe(3);
  db.prepare(
    "UPDATE asks SET record = json_set(record, '$.ask.state', 'relaying', '$.decisions', json(?))",
  ).run(JSON.stringify([decision]));
  db.close();
  try {
    await bridge.start();
    const stored = () => bridge.running.parts.queue.require(then.commands.asks[0].id).ask;
    expect(stored().state).toBe("unknown");
    const ending = { how: "answered", choice: "once", decision: "sent" };
    await FakePlugin.link(bridge, { token: then.sourceToken, replay: [{ ...then.report, ending }] });
    expect(stored()).toMatchObject({ state: "allowed", by });
  } finally {
    await bridge.close();
  }
});
