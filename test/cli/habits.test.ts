// The short forms that a person types: the start of an id, an age, and --all.
import { afterAll, beforeAll, expect, test } from "vitest";
import { TestBridge } from "../support/bridge.js";
import { raise, sourceOf } from "../support/sources.js";

const bridge = new TestBridge();
let phone;
beforeAll(async () => {
  await bridge.serve();
  await bridge.login();
  phone = await bridge.device();
});
afterAll(() => bridge.close());

const json = async (...args) => (await bridge.cli(...args, "--json")).json;

test("an ask's number counts whole: a1 is ask 1 even when it has closed and only ask 12 waits", async () => {
  const source = sourceOf(bridge);
  const raised = [];
  for (let count = 1; count <= 12; count++) raised.push(await raise(source, phone, `touch f${count}`));
  for (const { ask } of raised.slice(0, 11)) await phone.decide(ask, { choice: "deny" });
  const [first, last] = [raised[0].ask.id, raised[11].ask.id];
  expect((await bridge.cli("allow", "a1")).code).toBe(1);
  expect((await phone.call("asks.get", { id: "a1" })).id).toBe(first);
  for (const id of ["", "a", "a13", "a012", "a12-x", `${last}0`])
    await expect(phone.call("asks.get", { id })).rejects.toThrow();
  expect((await phone.call("asks.get", { id: last.slice(0, 6) })).state).toBe("waiting");
  expect((await json("allow", "a12")).id).toBe(last);
  expect((await raised[11].outcome).state).toBe("allowed");

  expect(await json("log", "--since", "2h")).toHaveLength(12);
  expect(await json("log", "--until", "2h")).toEqual([]);
});

test("the start of an id names one device, credential or rule, and otherwise lists those that it could be", async () => {
  const { device } = await bridge.newIdentity("spare");
  const { code, stderr } = await bridge.cli("devices", "revoke", "dev");
  expect([code, stderr]).toEqual([2, expect.stringContaining(device)]);
  expect(await phone.call("devices.list", {})).toHaveLength(3);
  expect((await json("devices", "revoke", device.slice(0, -2))).id).toBe(device);
  expect(await phone.call("devices.list", {})).toHaveLength(2);

  await phone.call("credentials.issue", { role: "source", name: "server" });
  expect((await bridge.cli("credentials", "revoke", "")).code).not.toBe(0);
  await json("credentials", "revoke", "s");
  expect(await phone.call("credentials.list", {})).toEqual([]);

  const { added } = await phone.changeRules({ op: "add", rules: [{ action: "deny", command: "shred" }] });
  await json("rules", "remove", added[0].id.slice(0, 4));
  expect((await phone.call("rules.list", {})).rules).toEqual([]);
});

test("grants are revoked by the start of an id, or all at once", async () => {
  const source = sourceOf(bridge);
  for (const name of ["a", "b", "c"]) {
    const { ask } = await raise(source, phone, `touch ${name}`, { session: "task" });
    await phone.decide(ask, { choice: "once", grant: { scope: "conversation" } });
  }
  const [{ id }] = (await phone.call("grants.list", {})).grants;
  expect((await bridge.cli("grants", "revoke")).code).toBe(2);
  expect(await json("grants", "revoke", id.slice(0, -2))).toEqual({ id, revoked: true });
  expect(await json("grants", "revoke", "--all")).toHaveLength(2);
  expect((await raise(source, phone, "touch c", { session: "task" })).ask.state).toBe("waiting");
});
