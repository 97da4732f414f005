import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { digestOf } from "../../src/consent/index.js";
import { homeFiles } from "../../src/home/paths.js";
import { openSqlite } from "../../src/home/sqlite.js";
import { linkHash } from "../../src/store/log/chain.js";
import { pack, unpack } from "../../src/store/log/packing.js";
import { TestBridge } from "../support/bridge.js";
import { runCli } from "../support/cli.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";
import { until } from "../support/scratch.js";

const bridge = new TestBridge();
const exported = join(bridge.home, "log.jsonl");
let head: string;

beforeAll(async () => {
  await bridge.serve();
  await bridge.login();
  const [plugin, phone] = [await FakePlugin.link(bridge), await bridge.device("Old phone")];
  for (const [name, choice] of [
    ["one", "once"],
    ["two", "deny"],
    ["100%_three", "session"],
    ["four", null],
  ] as const) {
    const report = reportFrame(`rm -rf ${name}`, { ending: choice ? null : { how: "timeout" } });
    plugin.send(report);
    if (choice)
      await Promise.all([
        phone.decide(await until(() => phone.asks[0]), { choice }),
        plugin.confirm(report.key),
      ]);
  }
  await plugin.flush();
  // Its signatures must outlive it.
  await bridge.host().call("devices.revoke", { id: phone.me?.id ?? "" });
  await bridge.cli("log", "--export", exported);
  head = (await bridge.cli("verify", "--json")).json.head;
});
afterAll(() => bridge.close());

test.each([
  [[], "one two 100%_three four"],
  [["--text", "TWO"], "two"],
  [["--text", "%"], "100%_three"],
  [["--text", "old phone", "--outcome", "allowed"], "one 100%_three"],
  [
    ["--source", "hermes", "--since", "2020-01-01", "--until", "2999-01-01T00:00+09:00", "--limit", "1"],
    "four",
  ],
  [["--source", "codex"], ""],
  [["--until", "2020-01-01"], ""],
  [["--limit", "3", "--page", "2"], "one"],
])("log %j", async (flags, names) => {
  const { json } = await bridge.cli("log", "--json", ...flags);
  expect(json.map(({ shown }) => /rm -rf (\S+)/.exec(shown)?.[1]).join(" ")).toBe(names);
});

test("pages follow each other with no gap", async () => {
  const phone = await bridge.device();
  const newer = await phone.call("log.list", { limit: 2 });
  const older = await phone.call("log.list", { limit: 2, before: newer.next ?? 0 });
  expect([[...older.asks, ...newer.asks].map(({ seq }) => seq), older.next]).toEqual([[1, 2, 3, 4], null]);
});

describe("verify, on a machine with no bridge", () => {
  let count = 0;
  function verify(change, ...flags) {
    const lines = readFileSync(exported, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const file = join(bridge.home, `changed-${count++}`);
    writeFileSync(
      file,
      `\uFEFF${change(lines)
        .map((line) => JSON.stringify(line))
        .join("\r\n")}`,
    );
    return runCli(join(bridge.home, "nowhere"), ["verify", file, ...flags]);
  }

  /** Changes an entry, and makes every hash fit again. */
  const forge = (seq, edit) => (lines) => {
    const entry = JSON.parse(lines[seq].body);
    edit(entry.record);
    lines[seq].body = JSON.stringify(entry);
    for (const [index, line] of lines.entries()) {
      if (index > 0) line.hash = linkHash(lines[index - 1].hash ?? lines[0].bridge, line.body);
    }
    return lines;
  };

  test("accepts an export, also with CRLF and a BOM, and prints the same head", async () => {
    expect(await verify((lines) => lines, "--head", head)).toMatchObject({
      code: 0,
      stdout: `4 entries and 3 signatures hold.\nhead: ${head}\n`,
    });
  });

  test.each([
    [
      "an edit",
      (lines) => lines.with(2, { ...lines[2], body: lines[2].body.replace("two", "2") }),
      /Entry 2 \(ask a2-\w+\) was changed/,
    ],
    ["a removal", (lines) => lines.toSpliced(2, 1), /Entry 2 was removed/],
    ["a missing end", (lines) => lines.slice(0, -1), /Entry 4 was removed/],
    ["a broken line", (lines) => lines.with(3, "junk"), /Entry 3 was changed/],
    [
      "another command, rehashed",
      forge(1, ({ ask }) => Object.assign(ask, { shown: "ls", digest: digestOf("ls") })),
      /Entry 1 .* signature/,
    ],
    [
      "a denial turned to an allow, rehashed",
      forge(2, ({ ask }) => Object.assign(ask, { state: "allowed", choice: "once" })),
      /Entry 2 .* signed/,
    ],
    [
      "a denial called allowed, rehashed",
      forge(2, ({ ask }) => Object.assign(ask, { state: "allowed" })),
      /Entry 2 .* signed/,
    ],
    ["a file that is no export", () => [{}], /not an export/],
  ])("names %s", async (_, change, message) => {
    expect(await verify(change)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });

  test("finds an unsigned entry that was rewritten only against a head that was kept", async () => {
    const rewritten = forge(4, ({ ask }) => Object.assign(ask, { state: "cancelled" }));
    expect([(await verify(rewritten)).code, (await verify(rewritten, "--head", head)).code]).toEqual([0, 1]);
  });
});

test("verify names a row that was changed in the live database", async () => {
  const db = openSqlite(homeFiles(bridge.home).database);
  const body = unpack(db.prepare("SELECT packed FROM log WHERE seq = 3").get().packed);
  db.prepare("UPDATE log SET packed = ? WHERE seq = 3").run(pack(body.replaceAll("three", "3")));
  db.close();
  expect(await bridge.cli("verify")).toMatchObject({ code: 1, stderr: expect.stringContaining("Entry 3 ") });
});
