// The real Codex, with a scripted model.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { applyPatch } from "../../src/agents/apply-patch.js";
import { DryRun } from "../../src/agents/dry-run.js";
import { cliPath } from "../../src/home/paths.js";
import { ExactNumber } from "../../src/protocol/exact-number.js";
import { agentPath, type ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { Terminal } from "../support/pty.js";
import { closedAsk, connectedAgent, target, waitingAsk } from "./support.js";

const bridge = new TestBridge();
let phone;
let codex: ScratchAgent;

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
  codex = await connectedAgent("codex", bridge.home);
});

afterAll(async () => {
  await codex?.close();
  await bridge.close();
});

test("codex exec runs what is allowed, and tells the model why the rest was denied", async () => {
  const [allowed, denied] = [target(codex), target(codex)];
  const prompt = codex.model.script(allowed.call, denied.call);
  const run = codex.run(prompt);
  const ask = await waitingAsk(phone, allowed.path);
  expect(Date.parse(ask.expiresAt) - Date.parse(ask.createdAt)).toBeLessThanOrEqual(60_000);
  await phone.decide(ask, { choice: "once" });
  await phone.decide(await waitingAsk(phone, denied.path), { choice: "deny", text: "archive it instead" });
  await run;
  expect([allowed.exists(), denied.exists()]).toEqual([false, true]);
  expect(codex.model.results(prompt)[1]).toContain("archive it instead");
  expect(codex.model.refused).toEqual([]);
});

test("the diff of a patch is what Codex then writes", async () => {
  const before = {
    "a.py": "def f():\n    x = 1\n\ndef g():  \n    x = 1\nend\nend",
    "old.txt": "moving\n",
    "gone.txt": "bye\n",
    "crlf.txt": "one\r\ntwo\r\nthree\r\n",
  };
  for (const [name, text] of Object.entries(before)) writeFileSync(join(codex.project, name), text);
  const patch = [
    "*** Begin Patch",
    ...[
      "*** Update File: a.py",
      "@@ def g():",
      "-    x = 1",
      "+    x = 2",
      "@@",
      "-end",
      "+fin",
      "*** End of File",
    ],
    ...["*** Update File: old.txt", "*** Move to: 新/new.txt", "@@", "+moved"],
    ...["*** Update File: crlf.txt", "@@", " one", "-two", "+2"],
    ...["*** Delete File: gone.txt", "*** Add File: born.txt", "+hello", "*** End Patch"],
  ].join("\n");
  const files = new DryRun(codex.project);
  applyPatch(patch, files);
  const run = codex.run(codex.model.script(["exec_command", { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` }]));
  const ask = await waitingAsk(phone, "x = 2");
  expect(ask.shown).toContain("-bye");
  await phone.decide(ask, { choice: "once" });
  await run;
  expect(files.changes()).toHaveLength(6);
  for (const { path, after } of files.changes()) {
    expect(existsSync(path) ? readFileSync(path, "utf8") : null, path).toBe(after);
  }
});

test("a patch that runs in another folder is shown against that folder", async () => {
  const folder = join(codex.project, "sub/deep er");
  mkdirSync(folder, { recursive: true });
  const cmd =
    "cd 'deep er' && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: far\n+x\n*** End Patch\nEOF";
  const run = codex.run(codex.model.script(["exec_command", { cmd, workdir: join(codex.project, "sub") }]));
  const ask = await waitingAsk(phone, "Add File: far");
  expect(ask.shown).toContain(`+++ ${folder}/far`);
  await phone.decide(ask, { choice: "once" });
  await run;
  expect(existsSync(join(folder, "far"))).toBe(true);
});

test("a grant for a command inside the sandbox does not let it out, with or without a justification", async () => {
  const doomed = target(codex);
  const cmd = `rm -rf ${doomed.path}`;
  const outside = { cmd, sandbox_permissions: "require_escalated" };
  const run = codex.run(
    codex.model.script(...[{ cmd }, { cmd }, outside].map((call): any => ["exec_command", call])),
  );
  const first = await waitingAsk(phone, doomed.path);
  expect([first.shown, first.reach.session.en]).toEqual(
    Array(2).fill(expect.stringMatching(/inside the .*sandbox/)),
  );
  await phone.decide(first, { choice: "session" });
  const second = await waitingAsk(phone, "runs outside the agent's sandbox");
  await phone.decide(second, { choice: "deny" });
  await run;
  expect(doomed.exists()).toBe(true);
  const { asks } = await phone.call("log.list", { text: doomed.path });
  expect(asks.map(({ by }) => by.kind)).toEqual(["device", "grant", "device"]);
});

test("a call with a justification is known to leave the sandbox, and keeps its grant", async () => {
  const path = join(codex.project, "twice");
  const call = codex.shell(`echo x >> ${path}`);
  const run = codex.run(codex.model.script(call, call));
  const ask = await waitingAsk(phone, path);
  expect(ask.shown).toContain("runs outside the agent's sandbox");
  await phone.decide(ask, { choice: "session" });
  await run;
  expect(readFileSync(path, "utf8")).toBe("x\nx\n");
});

test("two ids of 64 bits get two cards, each with its own digits", async () => {
  const ids = ["1234567890123456789", "1234567890123456701"];
  const calls = ids.map((id): any => ["delete_message", { message_id: new ExactNumber(id) }, "mcp__chat"]);
  const record = join(codex.home, "mcp-calls");
  const args = JSON.stringify([join(import.meta.dirname, "mcp-recorder.mjs"), record]);
  const server = [`command=${JSON.stringify(process.execPath)}`, `args=${args}`, "required=true"];
  const run = codex.run(
    codex.model.script(...calls),
    server.flatMap((setting) => ["-c", `mcp_servers.chat.${setting}`]),
  );
  await phone.decide(await waitingAsk(phone, `message_id (number): ${ids[0]}`), { choice: "session" });
  await phone.decide(await waitingAsk(phone, `message_id (number): ${ids[1]}`), { choice: "deny" });
  await run;
  expect(readFileSync(record, "utf8").match(/"message_id":\d+/g)).toEqual([`"message_id":${ids[0]}`]);
});

test("ask_user brings an answer back to the model", async () => {
  const prompt = codex.model.script(["ask_user", { question: "What name?" }, "mcp__shonin"]);
  const server = [
    `command=${JSON.stringify(process.execPath)}`,
    `args=${JSON.stringify([cliPath, "mcp"])}`,
    'env_vars=["SHONIN_HOME"]',
    "required=true",
  ];
  const run = codex.run(
    prompt,
    server.flatMap((setting) => ["-c", `mcp_servers.shonin.${setting}`]),
  );
  const ask = await waitingAsk(phone, "What name?");
  expect(ask).toMatchObject({ kind: "question", source: { agent: "codex" } });
  await phone.decide(ask, { choice: "answer", text: "たま" });
  await run;
  expect(codex.model.results(prompt)[0]).toContain("たま");
});

test("in a terminal, a hand-back opens Codex's own dialog, and Esc closes the card", async () => {
  const [first, second] = [target(codex), target(codex)];
  const args = ["--no-daemon", codex.model.script(first.call, second.call)];
  const terminal = new Terminal(agentPath("codex"), args, { env: codex.env, cwd: codex.project });
  const pressUntil = (key, done) =>
    expect.poll(() => done() || terminal.type(key), { interval: 700 }).toBe(true);
  try {
    await phone.decide(await waitingAsk(phone, first.path), { choice: "hand_back" });
    await terminal.shows("Would you like to run");
    expect(first.exists()).toBe(true);
    await pressUntil("y", () => !first.exists());

    const ask = await waitingAsk(phone, second.path);
    terminal.type("\x1b");
    // The hook may notice the key before Codex ends it.
    const state = expect.stringMatching(/^(cancelled|handed_back)$/);
    expect(await closedAsk(phone, ask)).toMatchObject({ state, by: null });
    expect(second.exists()).toBe(true);
  } catch (error) {
    console.error(terminal.screen());
    throw error;
  } finally {
    await terminal.close();
  }
});
