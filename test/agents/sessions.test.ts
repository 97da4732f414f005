// Sessions, replies, stops and results, on the real Claude Code and Codex.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import type { ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { until } from "../support/scratch.js";
import { cliOf, closedAsk, connectedAgent, target, trustHooks, waitingAsk } from "./support.js";
import { git, openTerminal, sessionFor, useSharedServer } from "./terminal.js";

const SECRET = "ghp_Zk39sLq0Pw7xZk39sLq0Pw7xZk39sLq0Pw7x";
const bridge = new TestBridge();
let phone;
const canReply = ({ state, lastTurn, reply }) => state === "finished" && lastTurn && reply.can;
const resultOf = ({ id }) => until(async () => (await phone.call("asks.get", { id })).result, "a result");
const hoursOf = ({ createdAt, expiresAt }) =>
  Math.round((Date.parse(expiresAt) - Date.parse(createdAt)) / 3_600_000);

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
  await bridge.login();
});
afterAll(() => bridge.close());

describe.each(["claude", "codex"] as const)("%s", (name) => {
  let agent: ScratchAgent;
  let endServer;
  beforeAll(async () => {
    agent = await connectedAgent(name, bridge.home);
    git(agent, "init", "-q", "-b", "trunk");
    if (name === "codex") endServer = useSharedServer(agent);
  });
  afterAll(async () => {
    await endServer?.();
    await agent?.close();
  });

  test("a turn in a terminal asks for hours, shows its result, finishes, and goes on with a reply", async () => {
    const failing =
      "until test -e release; do sleep 0.05; done; printf 'ghp_%s\\n' Zk39sLq0Pw7x{,,} | tr -d '\\n' | sed s/xghp_/x/g; echo ' broke'; exit 3";
    const prompt = agent.model.script(agent.shell(failing), `It **broke**. The token is ${SECRET}`);
    const terminal = openTerminal(agent, `${prompt} mend the rounding`);
    const { id } = await sessionFor(phone, prompt, ({ state }) => state === "waiting");
    const ask = await until(() => phone.asks.find(({ session }) => session?.task?.includes(prompt)));
    expect([ask.conversation.name, ask.session, hoursOf(ask)]).toEqual([
      `project: ${prompt} mend the rounding`,
      { id, repo: "project", branch: "trunk", task: `${prompt} mend the rounding` },
      8,
    ]);
    await expect(phone.call("sessions.reply", { id, text: "yes" })).rejects.toMatchObject({
      code: "ask_waiting",
    });
    git(agent, "commit", "-q", "--allow-empty", "-m", "moved");
    await expect.poll(() => phone.asks[0].cautions).toEqual(["repo_moved"]);

    expect(await phone.decide(ask, { choice: "once" })).toMatchObject({ running: true });
    git(agent, "init", "-q", "release");
    // Until the agent's word comes, the result can be that there is none.
    await expect
      .poll(() => resultOf(ask))
      .toEqual({
        failed: true,
        exitCode: 3,
        output: expect.stringMatching(/^\[secret:\w+\] broke$/m),
      });
    expect((await bridge.cli("log")).stdout).toContain("failed with exit code 3");
    const session = await sessionFor(phone, prompt, canReply);
    expect(session).toMatchObject({ agent: name, folder: agent.project, lastTurn: "done" });
    expect(session.lastMessage).toMatch(/^It \*\*broke\*\*. The token is \[secret:\w+\]$/);

    terminal.type("half typed");
    await terminal.shows("half typed");
    for (const text of ["yes", "/yolo", "!touch escaped", "--help 続けて"]) {
      expect((await bridge.cli("reply", "--", id.slice(0, 14), text)).code).toBe(0);
      await sessionFor(
        phone,
        prompt,
        (each) => canReply(each) && agent.model.turns.at(-1)?.prompt.includes(text),
      );
    }
    expect([existsSync(join(agent.project, "escaped")), terminal.screen()]).toEqual([
      false,
      expect.stringContaining("half typed"),
    ]);
    const said = await phone.call("conversation.activity", { conversation: id });
    expect(said.slice(0, 4).map(({ kind }) => kind)).toEqual(["said", "reply", "turn_ended", "said"]);

    // It still asks, and a restart of the bridge has not cut the way to it.
    await bridge.kill();
    await bridge.serve();
    await phone.refresh();
    await sessionFor(phone, prompt, canReply);
    const [first, second] = [target(agent), target(agent)];
    await phone.call("sessions.reply", { id, text: agent.model.script(first.call, second.call) });
    const stopped = await waitingAsk(phone, first.path);
    expect((await bridge.cli("stop", "--session", id)).code).toBe(0);
    expect(await closedAsk(phone, stopped)).toMatchObject({ state: "cancelled" });
    await terminal.shows(/interrupted/i);
    await sessionFor(phone, prompt, ({ lastTurn }) => lastTurn === "stopped");
    expect([first.exists(), second.exists(), phone.asks]).toEqual([true, true, []]);

    const { reply } = agent.model;
    onTestFinished(() => void Object.assign(agent.model, { reply }));
    agent.model.reply = () => Promise.reject(new Error("no such model"));
    await phone.call("sessions.reply", { id, text: "once more" });
    const failed = await sessionFor(phone, prompt, ({ lastTurn }) => lastTurn === "failed");
    expect(failed.lastMessage).toContain("no such model");

    process.kill(-terminal.pid, "SIGKILL");
    expect((await sessionFor(phone, prompt, ({ state }) => state === "ended")).reply.can).toBe(false);
  });

  test("a run with no terminal keeps its short wait, tells how it ended, and takes no reply", async () => {
    const prompt = agent.model.script(agent.shell("touch made && echo fine"), "All made.");
    const run = agent.run(prompt);
    const ask = await waitingAsk(phone, "touch made");
    const { reply } = await sessionFor(phone, prompt, ({ reply }) => /one turn/.test(reply.note?.en));
    expect([hoursOf(ask), reply.can]).toEqual([0, false]);
    await phone.decide(ask, { choice: "once" });
    await run;
    await sessionFor(
      phone,
      prompt,
      ({ state, lastTurn, lastMessage }) =>
        state === "ended" && lastTurn === "done" && lastMessage === "All made.",
    );
    await expect.poll(() => resultOf(ask)).toMatchObject({ failed: false, exitCode: 0, output: "fine" });
    expect((await bridge.cli("sessions")).stdout).toMatch(
      new RegExp(`ended.*\\n  project: ${prompt}\\n.*on trunk\\n  > All made.`),
    );
  });

  test("an ask that hides the agent's own prompt is handed back at the first key", async () => {
    const doomed = target(agent);
    const inner = agent.model.script(doomed.call);
    const delegate: any = [
      "Agent",
      { description: "Tidy", prompt: inner, subagent_type: "general-purpose", run_in_background: true },
    ];
    const terminal = openTerminal(agent, name === "claude" ? agent.model.script(delegate) : inner);
    const ask = await waitingAsk(phone, doomed.path);
    expect(hoursOf(ask)).toBe(8);
    terminal.type("\x1b[C");
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "handed_back", by: null });
    await terminal.shows(/Do you want to proceed|Would you like to run/);
    expect(doomed.exists()).toBe(true);
  });

  if (name === "claude") {
    test("a stop during a turn takes effect at the next ask, even one that a rule would allow", async () => {
      const [rule] = (await phone.changeRules({ op: "add", rules: [{ action: "allow", command: "touch" }] }))
        .added;
      onTestFinished(() => phone.changeRules({ op: "remove", id: rule.id }));
      const prompt = agent.model.script(
        agent.shell("mkdir held; until test -e go; do sleep 0.05; done"),
        agent.shell("touch late"),
      );
      const terminal = openTerminal(agent, prompt);
      await phone.decide(await waitingAsk(phone, "test -e go"), { choice: "once" });
      const { id } = await sessionFor(phone, prompt, ({ stop }) => stop.can);
      await expect(phone.call("sessions.reply", { id, text: "hello" })).rejects.toThrow("still working");
      expect((await bridge.cli("stop", "--session", id)).stdout).toContain("stops at its next ask");
      git(agent, "init", "-q", "go");
      await terminal.shows(/interrupted/i);
      await sessionFor(phone, prompt, ({ lastTurn, stopping }) => lastTurn === "stopped" && !stopping);
      expect(existsSync(join(agent.project, "late"))).toBe(false);
    });

    test("after a Yes in the terminal the card says that it may have been answered, and so does the log after Esc", async () => {
      const terminal = openTerminal(agent, agent.model.script(agent.shell("touch begun; sleep 100")));
      const ask = await waitingAsk(phone, "touch begun");
      await terminal.shows("Do you want to proceed?");
      expect((await phone.call("asks.get", ask)).cautions).toBeUndefined();
      // Claude ignores keys for a moment after a dialog opens.
      await expect
        .poll(() => existsSync(join(agent.project, "begun")) || terminal.type("1"), { interval: 700 })
        .toBe(true);
      await expect.poll(() => phone.asks[0].cautions).toEqual(["maybe_answered"]);
      terminal.type("\x1b");
      await closedAsk(phone, ask);
      expect((await bridge.cli("log", "--text", "touch begun")).stdout).toMatch(/cancelled.*may have run/);
    });
  } else {
    test("without its shared server it takes a reply as plain text, and says that it cannot be stopped", async () => {
      const prompt = agent.model.script();
      openTerminal(agent, prompt, ["--no-daemon"]);
      const { id, stop } = await sessionFor(phone, prompt, canReply);
      expect(stop).toMatchObject({
        can: false,
        note: { en: expect.stringContaining("only in its terminal") },
      });
      await phone.call("sessions.reply", { id, text: "/yolo" });
      await expect.poll(() => agent.model.turns.at(-1)?.prompt).toBe("/yolo");
    });
  }
});

test("with --asks-only the bridge learns of no session, prompt or result", async () => {
  const claude = await connectedAgent("claude", bridge.home, "--asks-only");
  onTestFinished(() => claude.close());
  const prompt = claude.model.script(claude.shell("touch private"));
  const run = claude.run(prompt);
  const { id } = await phone.decide(await waitingAsk(phone, "touch private"), { choice: "once" });
  await run;
  const { session, running, result } = await phone.call("asks.get", { id });
  expect([session, running, result]).toEqual([undefined, undefined, undefined]);
  expect(JSON.stringify(await phone.call("sessions.list", {}))).not.toContain(prompt);
});

test("connect says that Codex's automatic reviewer is held up, and can let it go first", async () => {
  const codex = await connectedAgent("codex", bridge.home);
  onTestFinished(() => codex.close());
  const file = join(codex.config, "config.toml");
  const config = readFileSync(file, "utf8").replace(/\n\[hooks\.state.*/s, "");
  writeFileSync(file, `approvals_reviewer = "auto_review"\n${config}`);
  expect((await cliOf(codex, "connect", "codex", "--yes")).stderr).toContain("Choose who goes first");
  await cliOf(codex, "connect", "codex", "--yes", "--first", "reviewer");
  await trustHooks(codex);
  const doomed = target(codex);
  const { reply } = codex.model;
  const verdict = { risk_level: "low", user_authorization: "high", outcome: "allow", rationale: "Fine." };
  codex.model.reply = (turn) => (turn.prompt.includes(doomed.path) ? JSON.stringify(verdict) : reply(turn));
  await codex.run(codex.model.script(doomed.call));
  expect([doomed.exists(), (await phone.call("log.list", { text: doomed.path })).asks]).toEqual([false, []]);
});

test("exec tells its command's exit code, and one that is killed stops showing as running", async () => {
  const failing = bridge.cli("exec", "--", "sh", "-c", "exit 4");
  const ask = await phone.decide(await waitingAsk(phone, "exit 4"), { choice: "once" });
  expect([(await failing).code, await resultOf(ask)]).toEqual([
    4,
    { failed: true, exitCode: 4, output: null },
  ]);
  const killed = bridge.cli("exec", "--", "sh", "-c", "kill -9 $PPID");
  const lost = await phone.decide(await waitingAsk(phone, "kill -9"), { choice: "once" });
  await killed;
  expect(await resultOf(lost)).toEqual({ failed: null, exitCode: null, output: null });
  expect((await bridge.cli("verify")).code).toBe(0);
});
