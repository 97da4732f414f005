// Subagents, scripts, MCP elicitation and questions.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { readShown } from "../../src/client/index.js";
import { mentions, resultOf } from "../support/hermes.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

let stack: Stack;
const inWorkspace = (name) => join(stack.gateway.workspace, name);
const secondsOf = (ask) => Math.round((Date.parse(ask.expiresAt) - Date.parse(ask.createdAt)) / 1000);
const delegate = (...goals): [string, any] => [
  "delegate_task",
  goals.length === 1 ? { goal: goals[0] } : { tasks: goals.map((goal) => ({ goal })) },
];

beforeAll(async () => {
  const server = fileURLToPath(new URL("mcp-server.mjs", import.meta.url));
  const files = { command: process.execPath, args: [server], elicitation: { timeout: 90 } };
  stack = await Stack.start({ setup: { gate: ["write_file"] }, config: { mcp_servers: { files } } });
  await stack.bridge.login();
});
afterAll(() => stack?.close());

describe("subagents", () => {
  test("wait several at once, without session; allowing the newer runs only the newer", async () => {
    const targets = [stack.target(), stack.target()];
    const conversation = await stack.begin(
      "run",
      script(delegate(...targets.map(({ command }) => shell(command)))),
    );
    const asks = await Promise.all(targets.map(({ command }) => stack.ask(command)));
    for (const ask of asks) {
      expect(ask).toMatchObject({ offered: ["once", "always", "deny"], conversation: { id: conversation } });
      expect(Object.keys(ask.reach)).toEqual(["always", "time"]);
      await expect(stack.phone.decide(ask, { choice: "session" })).rejects.toMatchObject({
        code: "not_offered",
      });
    }
    const [older, newer] = asks[0].seq < asks[1].seq ? [0, 1] : [1, 0];
    await stack.phone.decide(asks[newer], { choice: "once" });
    await expect.poll(targets[newer].exists).toBe(false);

    // Its sibling's tool has finished, and it still waits.
    expect((await stack.phone.call("asks.get", asks[older])).state).toBe("waiting");
    // A later Hermes lets the run end while its subagents go on.
    expect(stack.phone.runs.find((run) => run.conversation === conversation)?.status).toMatch(
      /waiting_for_approval|completed/,
    );
    await stack.phone.decide(asks[older], { choice: "deny" });
    await resultOf(stack.gateway, targets[older].command);
    expect(targets[older].exists()).toBe(true);
  });

  test("ask for a gated tool too, and --all answers each listed ask", async () => {
    const [target, path] = [stack.target(), inWorkspace("by-subagent")];
    const goals = [shell(target.command), script(["write_file", { path, content: "x" }])];
    await stack.begin("run", script(delegate(...goals)));
    const [{ id }] = await Promise.all([stack.ask(target.command), stack.ask(path)]);
    const other = stack.target();
    await stack.begin("run", shell(other.command));
    const outside = await stack.ask(other.command);

    expect((await stack.bridge.cli("allow", id, "--all")).code).toBe(2);
    const mixed = stack.phone.decideAll([await stack.ask(path), outside], { choice: "once" });
    await expect(mixed).rejects.toMatchObject({ code: "bad_request" });
    const { code, json } = await stack.bridge.cli("allow", id, "--all", "--yes", "--json");
    expect([code, json.map(({ state }) => state)]).toEqual([0, ["allowed", "allowed"]]);
    await expect.poll(() => [target.exists(), existsSync(path), other.exists()]).toEqual([false, true, true]);
    await stack.phone.decide(outside, { choice: "deny" });
  });

  test("keep their card when the parent's turn ends, and always is stored as Hermes would store it", async () => {
    const [child, covered, gate] = [stack.target(), stack.target(), inWorkspace("parent-may-end")];
    const wait = `until [ -e ${gate} ]; do sleep 0.05; done`;
    const conversation = await stack.begin(
      "chat",
      script(delegate(shell(child.command)), ["terminal", { command: wait }]),
    );
    const ask = await stack.ask(child.command);
    writeFileSync(gate, "");
    await stack.finished(conversation);
    expect(await stack.phone.decide(ask, { choice: "always" })).toMatchObject({
      id: ask.id,
      state: "allowed",
    });
    await expect.poll(child.exists).toBe(false);

    const grant = await until(async () => (await stack.phone.call("grants.list", {})).grants[0]);
    expect(grant).toMatchObject({ scope: "always", askId: ask.id });
    await stack.finished(await stack.begin("run", shell(covered.command)));
    expect(covered.exists()).toBe(false);
    await stack.phone.call("grants.revoke", grant);
  });

  test("can be denied while their parent's own ask is untouched", async () => {
    const [child, parent] = [stack.target(), stack.target()];
    await stack.begin(
      "chat",
      script(delegate(shell(child.command)), ["terminal", { command: parent.command }]),
    );
    const [ofChild, ofParent] = await Promise.all([stack.ask(child.command), stack.ask(parent.command)]);
    expect(ofChild.conversation.id).toBe(ofParent.conversation.id);
    await stack.phone.decide(ofChild, { choice: "deny" });
    expect((await stack.phone.decide(ofParent, { choice: "once" })).state).toBe("allowed");
    await expect.poll(parent.exists).toBe(false);
    expect(child.exists()).toBe(true);
  });
});

describe("execute_code", () => {
  const scriptFor = ({ command }) =>
    `from hermes_tools import terminal\nterminal(${JSON.stringify(command)})\n`;

  test("asks for the whole script, then for the command inside it, by the script's deadline", async () => {
    const target = stack.target();
    stack.configure(["code_execution", "timeout"], 100);
    const conversation = await stack.begin("chat", script(["execute_code", { code: scriptFor(target) }]));
    const outer = await stack.ask("hermes_tools");
    expect([outer.card.tool, secondsOf(outer)]).toEqual(["execute_code", 120]);
    await stack.phone.decide(outer, { choice: "once" });
    const inner = await stack.ask(conversation);
    expect(inner.card.tool).toBe("terminal");
    expect(secondsOf(inner)).toBeLessThanOrEqual(100);
    expect(target.exists()).toBe(true);
    await stack.phone.decide(inner, { choice: "once" });
    await stack.finished(conversation);
    expect(target.exists()).toBe(false);
  });

  test("leaves no live ask behind when its script is killed", async () => {
    const target = stack.target();
    stack.configure(["code_execution", "timeout"], 4);
    const conversation = await stack.begin("run", script(["execute_code", { code: scriptFor(target) }]));
    await stack.phone.decide(await stack.ask(conversation), { choice: "once" });
    await stack.finished(conversation);
    const inner = await stack.logged(`command: ${target.command}`);
    expect(inner).toMatchObject({ state: "expired", card: { tool: "terminal" } });
    await expect(stack.phone.decide(inner, { choice: "once" })).rejects.toMatchObject({ code: "expired" });
    expect(target.exists()).toBe(true);
  });
});

test.each([
  ["once", true],
  ["deny", false],
] as const)(
  "an MCP elicitation has its own deadline and two choices, and takes %s",
  async (choice, created) => {
    const path = inWorkspace(`elicited-${choice}`);
    const conversation = await stack.begin("chat", script(["mcp__files__create", { path }]));
    const ask = await stack.ask(`Create ${path}?`);
    expect([ask.offered, ask.reach, secondsOf(ask)]).toEqual([["once", "deny"], {}, 90]);
    await stack.phone.decide(ask, { choice });
    await stack.finished(conversation);
    expect(existsSync(path)).toBe(created);
  },
);

describe("a question", () => {
  const takesSeveral = !mentions("tools/clarify_tool.py", 'args.get("question", "")');
  const branch = { question: "Which branch?", choices: ["main", "release"] };
  const clarify = script(["clarify", takesSeveral ? { questions: [branch] } : branch]);

  test.each([
    ["1", "main"],
    ["2", "release"],
    ["a new one, please", "a new one, please"],
  ])("shows its options, offers no allow, and takes the answer %j", async (typed, given) => {
    const conversation = await stack.begin("chat", clarify);
    const ask = await stack.ask(conversation);
    expect(ask).toMatchObject({
      kind: "question",
      offered: ["answer", "deny"],
      card: { options: [expect.stringMatching(/^main( \(Recommended\))?$/), "release"] },
    });
    expect(readShown(ask.shown).find(({ role }) => role === "question")?.value).toBe("Which branch?");
    expect((await stack.bridge.cli("allow", ask.id, "--json")).json.error.code).toBe("not_offered");
    expect((await stack.bridge.cli("answer", ask.id, typed, "--json")).json).toMatchObject({
      state: "answered",
    });
    expect(await stack.finished(conversation)).toContain(`"user_response": "${given}"`);
  });

  if (takesSeveral) {
    test("of several in one call gets its own card and answer", async () => {
      const conversation = await stack.begin(
        "chat",
        script(["clarify", { questions: [branch, { question: "Why?" }] }]),
      );
      await stack.phone.decide(await stack.ask("Which branch?"), { choice: "answer", text: "release" });
      await stack.phone.decide(await stack.ask("Why?"), { choice: "answer", text: "It is due." });
      expect(await stack.finished(conversation)).toMatch(
        /"user_response": "release".*"user_response": "It is due."/,
      );
    });
  }

  test("is cancelled by a stop", async () => {
    const conversation = await stack.begin("chat", clarify);
    const ask = await stack.ask(conversation);
    await stack.phone.call("conversation.stop", { conversation });
    expect(await stack.closed(ask)).toMatchObject({ state: "cancelled", cause: "stopped" });
  });

  test.each([
    ["cancel", true],
    ["once", false],
  ])("from /new is answered with %s", async (text, remembered) => {
    const [chat, word] = [`new-${text}`, `remember-${text}`];
    const conversation = await stack.begin("chat", word, chat);
    await stack.finished(conversation);
    await stack.begin("chat", "/new", chat);
    const ask = await stack.ask(conversation);
    expect(ask).toMatchObject({
      kind: "question",
      via: ["send_slash_confirm"],
      card: { freeText: false, approves: true },
    });
    const lasting = stack.phone.decide(ask, { choice: "answer", text: "always" });
    await expect(lasting).rejects.toMatchObject({ code: "not_offered" });
    expect((await stack.phone.decide(ask, { choice: "answer", text })).state).toBe("answered");

    await stack.finished(conversation, 2);
    await stack.begin("chat", `after-${text}`, chat);
    await stack.finished(conversation, 3);
    const turn = stack.gateway.model.requests.findLast(
      (request: any) => request.tools && JSON.stringify(request.messages).includes(`after-${text}`),
    );
    expect(JSON.stringify(turn?.messages).includes(word)).toBe(remembered);
  });
});
