// The command line's fixed names, exit codes and JSON.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { TestBridge } from "../support/bridge.js";
import { runCli } from "../support/cli.js";
import { FakePlugin, reportFrame } from "../support/fake-plugin.js";

const bridge = new TestBridge();
const elsewhere = join(bridge.home, "elsewhere");
let plugin: FakePlugin;

beforeAll(async () => {
  await bridge.serve(["--public-url", "https://bridge.example"]);
  await bridge.login();
  plugin = await FakePlugin.link(bridge);
});
afterAll(() => bridge.close());

async function waiting(overrides = {}) {
  const report = reportFrame("rm -rf 計画", overrides);
  plugin.send(report);
  await plugin.flush();
  return { key: report.key, id: (await bridge.cli("asks", "--json")).json.at(-1).id };
}

test("a decision exits 0 once confirmed, and so does its repeat; a loser exits 1 and learns the winner", async () => {
  const { id, key } = await waiting();
  const [allowed] = await Promise.all([bridge.cli("allow", id, "--json"), plugin.confirm(key)]);
  expect(allowed).toMatchObject({ code: 0, json: { id, state: "allowed", choice: "once", via: ["hook"] } });
  expect(await bridge.cli("allow", id, "--json")).toEqual(allowed);
  const { code } = (await bridge.cli("pair", "--json")).json;
  await runCli(elsewhere, ["login", code, "--url", bridge.url]);
  const lost = await runCli(elsewhere, ["allow", id, "--json"]);
  expect(lost).toMatchObject({
    code: 1,
    json: { error: { code: "already_decided", message: "Already allowed by terminal." } },
  });
});

test.each([
  [["allow"], 2, "usage"],
  [["allow", "a", "--scope", "forever"], 2, "usage"],
  [["log", "--since", "01/02/2026"], 2, "usage"],
  [["serve", "--port", "http"], 2, "usage"],
  [["serve", "--hermes-url", "http://127.0.0.1:1"], 2, "usage"],
  [["nonsense"], 2, "usage"],
  [["allow", "nothing"], 1, "not_found"],
  [["grants", "revoke"], 2, "usage"],
  [["devices", "revoke", "nobody"], 1, "not_found"],
  [["login", "WRONG"], 1, "invalid_code"],
])("%j exits %i with %s", async (args, code, error) => {
  expect(await bridge.cli(...args, "--json")).toMatchObject({
    code,
    json: { error: { code: error, message: expect.any(String) } },
  });
});

test("a choice that is not offered is refused before any confirmation is asked for", async () => {
  const { id } = await waiting({ call: { smartDenied: true } });
  expect(await bridge.cli("allow", id, "--scope", "always", "--json")).toMatchObject({
    code: 1,
    json: { error: { code: "not_offered" } },
  });
});

test("without a login or a bridge, a command says what to do", async () => {
  const empty = join(bridge.home, "empty");
  expect(await runCli(empty, ["asks", "--json"])).toMatchObject({
    code: 1,
    json: { error: { code: "not_logged_in" } },
  });
  expect(await runCli(empty, ["pair"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("shonin serve"),
  });
});

test("pair shows a QR code only for a link that a phone could reach", async () => {
  expect((await bridge.cli("pair")).stdout).toMatch(/█[\s\S]*https:\/\/bridge\.example\/#pair=/);
  const local = await new TestBridge().serve();
  const { stdout } = await local.cli("pair");
  await local.close();
  expect([stdout.includes("█"), stdout.includes("cannot work from a phone")]).toEqual([false, true]);
});

test("a pipe gets no colour, Japanese stays readable, and --strict leaves only ASCII", async () => {
  await waiting();
  const [plain, strict] = [await bridge.cli("asks"), await bridge.cli("asks", "--strict")];
  expect([plain.stdout.includes("rm -rf 計画"), plain.stdout.includes("\u001b")]).toEqual([true, false]);
  expect(strict.stdout).toMatch(/^[\n -~]+$/);
});

test("every command has help with an example", async () => {
  const check = async (path) => {
    const { code, stdout } = await bridge.cli(...path, "--help");
    expect([path, code, stdout]).toEqual([path, 0, expect.stringMatching(/Example:\n.*shonin /)]);
    const names = [...(stdout.split("Commands:")[1]?.split("Example:")[0] ?? "").matchAll(/^ {2}([\w-]+)/gm)];
    for (const [, name] of names) if (name !== "help") await check([...path, name]);
    return names.length;
  };
  expect(await check([])).toBeGreaterThan(20);
});
