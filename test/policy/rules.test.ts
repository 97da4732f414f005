// Rules on a real bridge, through the command line and the SDK.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { countDay, replayDay } from "../../bench/day.mjs";
import { openSqlite } from "../../src/home/sqlite.js";
import { linkHash } from "../../src/store/log/chain.js";
import { TestBridge } from "../support/bridge.js";
import { scratchRepo } from "../support/repo.js";
import { until } from "../support/scratch.js";
import { raise, sourceOf } from "../support/sources.js";

const repo = scratchRepo();
let bridge: TestBridge;
let phone;
let claude;

beforeEach(async () => {
  bridge = await new TestBridge().serve();
  phone = await bridge.device();
  claude = sourceOf(bridge, { agent: "claude" });
});
afterEach(() => bridge.close());

const ask = (command) => raise(claude, phone, repo.shell(command), { via: "hook", session: "s" });
const add = async (terms, device = phone) =>
  (await device.changeRules({ op: "add", rules: [terms] })).added[0];

/** What becomes of a call: the state that the bridge gives it by itself, or `asks`. */
async function fate(command) {
  const raised = await ask(command);
  if (raised.ask.state !== "waiting") return (await raised.outcome).state;
  await phone.decide(raised.ask, { choice: "deny" });
  return "asks";
}

async function restart(meanwhile = () => {}) {
  await bridge.kill();
  meanwhile();
  await bridge.serve();
  await phone.refresh();
  claude = sourceOf(bridge, { agent: "claude" });
}

test("a working day takes at most 45 decisions, and every dangerous call stands out", async () => {
  const { decisions, routineHigh, ...dangerous } = countDay(await replayDay(phone, claude));
  expect(dangerous).toEqual({ calls: 130, dangerous: 10, dangerousAsked: 10, dangerousHigh: 10 });
  expect(decisions).toBeLessThanOrEqual(45);
  expect(routineHigh).toBeLessThanOrEqual(3);
});

test("allow --rule shows what the rule would have done, saves it once confirmed, and logs each use", async () => {
  await bridge.login();
  expect(await fate("npm test -- old")).toBe("asks");
  const first = await ask("npm test | tail");
  const unconfirmed = await bridge.cli("allow", first.ask.id, "--rule");
  expect(unconfirmed).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Allow “npm test”.*You denied 1 of those.*npm test -- old/s),
  });
  expect((await bridge.cli("allow", first.ask.id, "--rule", "9", "--yes")).stderr).toContain(
    "only 2 suggested",
  );
  expect((await bridge.cli("rules", "--json")).json).toEqual([]);

  expect((await bridge.cli("allow", first.ask.id, "--rule", "--yes")).code).toBe(0);
  expect((await first.outcome).state).toBe("allowed");
  expect(await fate("npm test -- new")).toBe("allowed");
  const [rule] = (await bridge.cli("rules", "--json")).json;
  expect(rule).toMatchObject({ command: "npm test", folder: repo.root, uses: 1 });
  const log = (await bridge.cli("log", "--json")).json;
  expect(log.map(({ by }) => by.kind)).toEqual(["device", "device", "rule"]);
  expect((await bridge.cli("log", "--unasked", "--json")).json).toMatchObject([{ by: { id: rule.id } }]);

  await bridge.cli("rules", "remove", rule.id);
  expect(await fate("npm test")).toBe("asks");
  expect((await bridge.cli("rules", "remove", rule.id, "--json")).json.error.code).toBe("not_found");
});

test("rules starter warns before it is on, and rules check says what would happen and raises nothing", async () => {
  await bridge.login();
  const check = async (command) =>
    (await bridge.cli("rules", "check", command, "--folder", repo.root, "--json")).json;
  expect((await bridge.cli("rules", "starter")).stderr).toMatch(/run any code.*Shōnin's keys/);
  expect(await check("npm test")).toMatchObject({
    outcome: "ask",
    why: { en: "No rule covers “npm test”." },
  });
  await bridge.cli("rules", "starter", "--yes");
  await bridge.cli("rules", "add", "deny", "--command", " git push * ", "--yes");
  expect((await check("npm test")).outcome).toBe("allow");
  expect(await check("git push -f")).toMatchObject({ outcome: "deny", risk: { level: "high" } });
  expect(await bridge.cli("rules", "add", "allow", "--command", "a | b", "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("one command"),
  });
  expect((await phone.call("log.list", {})).asks).toEqual([]);
});

test("a deny rule gives its reason, and an ask rule outweighs a grant", async () => {
  const first = await ask("make deploy");
  await phone.decide(first.ask, { choice: "session" });
  expect(await fate("make deploy")).toBe("allowed");
  await add({ action: "ask", command: "make deploy" });
  expect(await fate("make deploy")).toBe("asks");
  await add({ action: "deny", command: "make", reason: "Use just." });
  expect(await (await ask("make deploy")).outcome).toMatchObject({
    state: "denied",
    text: "Use just.",
    by: { kind: "rule" },
  });
});

test("a rule for a time lapses, and a revoked device's allow rules end while its deny rules stay", async () => {
  const lost = await bridge.device("lost");
  await add({ action: "allow", command: "ls", seconds: 1 });
  await add({ action: "allow", command: "npm test" }, lost);
  await add({ action: "deny", command: "make" }, lost);
  expect(await fate("npm test")).toBe("allowed");
  await phone.call("devices.revoke", { id: lost.me.id });
  await until(async () => (await phone.call("rules.list", {})).rules.length === 1);
  expect([await fate("ls"), await fate("npm test"), await fate("make")]).toEqual(["asks", "asks", "denied"]);
});

test("a pause stops rules and grants but not denials, and outlasts a restart", async () => {
  await bridge.login();
  await add({ action: "allow", command: "npm test" });
  await add({ action: "deny", command: "make" });
  await phone.decide((await ask("frob")).ask, { choice: "session" });
  expect((await bridge.cli("pause", "--json")).json).toEqual({ paused: true, grants: [], unreachable: [] });
  await restart();
  expect([await fate("npm test"), await fate("frob"), await fate("make")]).toEqual([
    "asks",
    "asks",
    "denied",
  ]);
  await bridge.cli("resume");
  expect([await fate("npm test"), await fate("frob")]).toEqual(["allowed", "allowed"]);
});

test("a signed change takes effect once, and only from a device", async () => {
  const call = vi.spyOn(phone, "call");
  const { id } = await add({ action: "allow", command: "npm test" });
  const [, signed] = call.mock.calls[0];
  await phone.changeRules({ op: "remove", id });
  await phone.call("rules.change", signed);
  const altered = { ...signed, message: signed.message.replace("npm test", "npm exec") };
  await expect(phone.call("rules.change", altered)).rejects.toMatchObject({ code: "bad_signature" });
  await expect(bridge.host().call("rules.change", signed)).rejects.toMatchObject({ code: "forbidden" });
  expect(await fate("npm test")).toBe("asks");
});

test("while a stored rule cannot be read nothing is allowed, and doctor says how to mend that", async () => {
  await bridge.login();
  await add({ action: "allow", command: "npm test" });
  const { id } = await add({ action: "deny", command: "make" });
  await restart(() => {
    const db = openSqlite(join(bridge.home, "shonin.db"));
    db.exec("UPDATE rule_changes SET record = replace(record, 'deny', 'allow')");
    db.close();
  });
  expect([await fate("npm test"), await fate("make")]).toEqual(["asks", "asks"]);
  expect((await bridge.cli("doctor")).stdout).toContain(`shonin rules remove ${id}`);
  await bridge.cli("rules", "remove", id);
  expect(await fate("npm test")).toBe("allowed");
});

test("an export is format 1 until there is a rule, and verify covers the making of rules", async () => {
  await bridge.login();
  const exported = async (name) => {
    await bridge.cli("log", "--export", join(bridge.home, name));
    return readFileSync(join(bridge.home, name), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  };
  await fate("ls");
  expect((await exported("before"))[0].format).toBe(1);
  const { id } = await add({ action: "allow", command: "npm test" });
  await fate("npm test");
  await until(() => phone.asks.length === 0);
  await phone.changeRules({ op: "remove", id });
  const [header, ...links] = await exported("after");
  expect(header).toMatchObject({ format: 2, length: 4 });

  /** Makes every hash fit again, as somebody who can write the database could. */
  async function verifyForged(bodies) {
    let hash = header.bridge;
    const forged = bodies.map((text, index) => {
      const body = JSON.stringify({ ...JSON.parse(text), seq: index + 1 });
      hash = linkHash(hash, body);
      return { seq: index + 1, body, hash };
    });
    const file = join(bridge.home, "forged");
    writeFileSync(
      file,
      [{ ...header, length: forged.length }, ...forged].map((line) => JSON.stringify(line)).join("\n"),
    );
    const { stdout, stderr } = await bridge.cli("verify", file);
    return stdout + stderr;
  }
  const bodies = links.map(({ body }) => body);
  expect(await verifyForged(bodies)).toContain("4 entries and 3 signatures hold");
  expect(await verifyForged(bodies.with(1, bodies[1].replace("npm test", "npm")))).toMatch(
    /Entry 2 .*signature/,
  );
  expect(await verifyForged(bodies.toSpliced(1, 1))).toContain("no device made the rule");
});
