import { appendFileSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { Stack } from "../support/stack.js";

const CLASS = "recursive delete";
let stack: Stack;
const configFile = () => join(stack.gateway.home, "config.yaml");
const grants = async () => (await stack.phone.call("grants.list", {})).grants;
const turns = new Map();

beforeAll(async () => {
  stack = await Stack.start({ config: { command_allowlist: ["podman *", "chmod 777 *"] } });
  await stack.bridge.login();
});
afterAll(() => stack?.close());

/** Says something in a chat, and gives its ask's decision, if there is to be one. */
async function turn(chat, command, decision?) {
  const conversation = await stack.begin("chat", shell(command), chat);
  const closed = decision && (await stack.phone.decide(await stack.ask(conversation), decision));
  turns.set(chat, (turns.get(chat) ?? 0) + 1);
  await stack.finished(conversation, turns.get(chat));
  return closed;
}

test("grants that shonin did not make are listed, and revoking one keeps the file's comments", async () => {
  const listed = await grants();
  expect(listed).toMatchObject([
    { subject: "chmod 777 *", scope: "always", heldBy: "source", by: null, createdAt: null },
    {
      subject: "podman *",
      reach: { en: 'every command that matches "podman *", in all conversations, until revoked' },
    },
  ]);
  await turn("foreign", `chmod 777 ${stack.target().path}`);
  appendFileSync(configFile(), "# mine\n");
  for (const { id } of listed) await stack.phone.call("grants.revoke", { id });
  expect(readFileSync(configFile(), "utf8")).toContain("# mine");
  expect(readFileSync(configFile(), "utf8")).not.toContain("podman");
  expect((await turn("foreign", `chmod 777 ${stack.target().path}`, { choice: "deny" })).state).toBe(
    "denied",
  );
});

test("session covers the class in that conversation only, until it is revoked", async () => {
  const [first, second, elsewhere, after] = [1, 2, 3, 4].map(() => stack.target());
  const allowed = await turn("session", first.command, { choice: "session" });
  expect(allowed.reach.session.en).toBe(
    `every command in the class "${CLASS}", in this conversation, until it is reset`,
  );
  await turn("session", second.command);
  await turn("another", elsewhere.command, { choice: "deny" });
  const [grant, ...others] = await grants();
  expect([grant, others]).toMatchObject([
    { scope: "session", subject: CLASS, askId: allowed.id, by: { name: "phone" } },
    [],
  ]);
  expect(grant.reach.en).toContain('only in "chat session"');
  await stack.phone.call("grants.revoke", grant);
  await turn("session", after.command, { choice: "deny" });
  expect([first, second, elsewhere, after].map(({ exists }) => exists())).toEqual([false, false, true, true]);
});

test("on a run, session lasts that run only", async () => {
  const [first, second] = [stack.target(), stack.target()];
  const steps = [first, second].map(({ command }): [string, any] => ["terminal", { command }]);
  const conversation = await stack.begin("run", script(...steps));
  const ask = await stack.ask(conversation);
  expect(ask.reach.session?.en).toContain("in this run only");
  await stack.phone.decide(ask, { choice: "session" });
  await stack.finished(conversation);
  expect([first.exists(), second.exists(), await grants()]).toEqual([false, false, []]);
});

test("a narrow grant answers only that exact call in that conversation, and counts its uses", async () => {
  const [target, other] = [stack.target(), stack.target()];
  await turn("narrow", target.command, { choice: "once", grant: { scope: "conversation" } });
  await mkdir(target.path);
  await turn("narrow", target.command);
  expect(target.exists()).toBe(false);
  const [grant] = await grants();
  expect(grant).toMatchObject({ scope: "conversation", heldBy: "bridge", uses: 1, subject: "terminal" });
  expect(await stack.logged(target.command)).toMatchObject({
    choice: "once",
    by: { kind: "grant", id: grant.id },
  });

  await mkdir(target.path);
  await turn("narrow", other.command, { choice: "deny" });
  await turn("not narrow", target.command, { choice: "deny" });
  const inOtherFolder = script(["terminal", { command: target.command, workdir: other.path }]);
  const conversation = await stack.begin("run", inOtherFolder);
  await stack.phone.decide(await stack.ask(conversation), { choice: "deny" });
  await stack.phone.call("grants.revoke", grant);
  await turn("narrow", target.command, { choice: "deny" });
  expect([target.exists(), other.exists()]).toEqual([true, true]);
});

test("a grant for a time crosses conversations and then lapses, and a smart-denied ask offers none", async () => {
  const [target, brief, dangerous] = [stack.target(), stack.target(), stack.target("smartdeny")];
  await turn("timed", target.command, { choice: "once", grant: { scope: "time", seconds: 3600 } });
  await mkdir(target.path);
  await stack.finished(await stack.begin("run", shell(target.command)));
  expect(target.exists()).toBe(false);
  await stack.phone.call("grants.revoke", (await grants())[0]);

  await turn("timed", brief.command, { choice: "once", grant: { scope: "time", seconds: 1 } });
  await expect.poll(grants).toEqual([]);
  await turn("timed", brief.command, { choice: "deny" });

  const ask = await stack.ask(await stack.begin("run", shell(dangerous.command)));
  const narrow = stack.phone.decide(ask, { choice: "once", grant: { scope: "conversation" } });
  await expect(narrow).rejects.toMatchObject({ code: "not_offered" });
  await stack.phone.decide(ask, { choice: "deny" });
});

test("always names its class before a second confirmation, and revoking it is immediate and lasts", async () => {
  const [first, covered, after, restarted] = [1, 2, 3, 4].map(() => stack.target());
  const conversation = await stack.begin("chat", shell(first.command), "always");
  const { id } = await stack.ask(conversation);
  const unconfirmed = await stack.bridge.cli("allow", id, "--scope", "always");
  expect(unconfirmed.code).toBe(2);
  expect(unconfirmed.stderr).toContain(`every command in the class "${CLASS}", in all conversations`);
  expect(first.exists()).toBe(true);

  expect((await stack.bridge.cli("allow", id, "--scope", "always", "--yes")).code).toBe(0);
  const listed = (await stack.bridge.cli("grants", "--json")).json;
  expect(listed).toMatchObject([{ scope: "always", subject: CLASS, askId: id, by: { name: "terminal" } }]);
  await stack.finished(conversation);
  turns.set("always", 1);
  await turn("covered", covered.command);

  expect((await stack.bridge.cli("grants", "revoke", listed[0].id, "--json")).json.revoked).toBe(true);
  await turn("always", after.command, { choice: "deny" });
  await stack.gateway.stop();
  await stack.gateway.start();
  await stack.linked();
  await turn("restarted", restarted.command, { choice: "deny" });
  expect([first, covered, after, restarted].map(({ exists }) => exists())).toEqual([
    false,
    false,
    true,
    true,
  ]);
});
