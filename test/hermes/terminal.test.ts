// Hermes's CLI in a real terminal, and its TUI's back end. No gateway runs.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { freePort, ScratchGateway } from "../../src/cli/demo/gateway.js";
import { readAddress } from "../../src/home/address.js";
import { applySetup } from "../../src/setup/setup.js";
import { python, resultOf, runs, venv } from "../support/hermes.js";
import { Terminal } from "../support/pty.js";
import { scratchFolder, until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { expectPlainReplies } from "./replies.js";

const stack = new Stack();
let serial = 0;

beforeAll(async () => {
  const config = { approvals: { timeout: 120 }, updates: { check: false } };
  stack.gateway = await ScratchGateway.create({ home: scratchFolder(), venv, config });
  const homes = { hermesHome: stack.gateway.home, shoninHome: stack.bridge.home };
  await applySetup({ ...homes, port: await freePort(), keepTimeout: true, gate: ["write_file"] });
  expect((await stack.bridge.cli("pair")).code).toBe(0);
  stack.phone = await stack.bridge.device();
});
afterAll(() => stack.close());

/** Words that make the model issue these calls in turn. */
function wordsFor(...steps) {
  const words = `do task ${++serial} now`;
  stack.gateway.model.prompts.set(words, { steps });
  return words;
}

const run = ({ command }) => ["terminal", { command }];

describe("the CLI", () => {
  let cli: Terminal;
  beforeAll(async () => {
    const { hermes, env, workspace } = stack.gateway;
    cli = new Terminal(hermes, ["--cli"], { env: { ...env, TERM: "xterm-256color" }, cwd: workspace });
    await cli.shows(/❯|No thanks/);
    // Later releases first ask about telemetry.
    if (cli.screen().includes("No thanks")) cli.type("\r");
    await cli.shows("❯");
  });
  afterAll(() => cli?.close("SIGKILL"));

  async function say(...steps) {
    const words = wordsFor(...steps);
    cli.type(words);
    await cli.shows(words);
    await press("\r", () => JSON.stringify(stack.gateway.model.requests).includes(words));
  }

  /** Hermes drops a key that comes while it prints, and takes an Enter within 50 ms of text for part of a paste. */
  async function press(key, hasActed) {
    await sleep(100);
    await until(() => {
      cli.type(key);
      return until(hasActed, "the key to act", 10_000);
    }, "the key to act");
  }

  const isClosed = (ask) => async () => (await stack.phone.call("asks.get", ask)).settledAt;

  /** Waits for the turn to end, since text that is typed before would interrupt it. */
  async function finish(text) {
    const result = await resultOf(stack.gateway, text);
    await until(
      () =>
        /❯[^\n]*\n─+$/.test(cli.screen()) && !/interrupt|Ctrl\+C|placeholder/.test(cli.screen().slice(-400)),
      "the prompt",
    );
    return result;
  }

  const panel = () => cli.shows(/❯ 1\./);

  test("starts the bridge that has stopped; a device answers, and its reason reaches the model", async () => {
    const [allowed, denied] = [stack.target(), stack.target()];
    await stack.bridge.kill("SIGTERM");
    await say(run(allowed), run(denied));
    await panel();
    await until(() => readAddress(stack.bridge.home), "the bridge");
    const ask = await stack.ask(allowed.command);
    expect(ask).toMatchObject({
      offered: ["once", "session", "always", "deny"],
      conversation: { name: expect.stringMatching(/^Hermes CLI: do task/) },
    });
    expect(await stack.phone.decide(ask, { choice: "once" })).toMatchObject({ by: { name: "phone" } });
    await stack.phone.decide(await stack.ask(denied.command), { choice: "deny", text: "keep that one" });
    expect(await finish(denied.command)).toContain("keep that one");
    expect([allowed.exists(), denied.exists(), stack.phone.gateways]).toEqual([false, true, []]);
  });

  test("its own panel stays answerable, and a late answer from a device does not meet the next call", async () => {
    const [a, b] = [stack.target(), stack.target()];
    await say(run(a), run(b));
    const first = await stack.ask(a.command);
    await panel();
    await press("\r", isClosed(first));
    expect(await stack.closed(first)).toMatchObject({
      state: "allowed",
      by: { kind: "source", name: "Hermes CLI" },
    });
    const second = await stack.ask(b.command);
    await expect(stack.phone.decide(first, { choice: "once" })).rejects.toMatchObject({
      code: "already_decided",
    });
    await stack.phone.decide(second, { choice: "deny" });
    await finish(b.command);
    expect([a.exists(), b.exists()]).toEqual([false, true]);
  });

  test("--gate applies, with a diff", async () => {
    const path = join(stack.gateway.workspace, "by-cli.txt");
    await say(["write_file", { path, content: "new\n" }]);
    const ask = await stack.ask("+new");
    expect([ask.card.tool, existsSync(path)]).toEqual(["write_file", false]);
    await stack.phone.decide(ask, { choice: "once" });
    await finish(path);
    expect(readFileSync(path, "utf8")).toBe("new\n");
  });

  test("a grant that is made there is listed, and revoking it takes effect there", async () => {
    const [first, covered, after] = [stack.target(), stack.target(), stack.target()];
    await say(run(first), run(covered));
    const { id } = await stack.phone.decide(await stack.ask(first.command), { choice: "session" });
    await finish(covered.command);
    const { grants } = await stack.phone.call("grants.list", {});
    expect(grants).toMatchObject([{ scope: "session", askId: id }]);
    await stack.phone.call("grants.revoke", grants[0]);
    await say(run(after));
    await stack.phone.decide(await stack.ask(after.command), { choice: "deny" });
    await finish(after.command);
    expect([first, covered, after].map(({ exists }) => exists())).toEqual([false, false, true]);
  });

  test("a device replies and stops, and what is half typed at the terminal stays", async () => {
    const { id } = await stack.session("do task 1 ", "finished");
    cli.type("half a thought");
    await cli.shows("half a thought");
    await stack.phone.call("sessions.reply", { id, text: "!touch by-bang" });
    await stack.session(id, "finished");
    await cli.shows(/!touch by-bang.*❯ half a thought/s);
    cli.type("\x15");
    await expectPlainReplies(stack, id, "!touch by-bang");
    expect(existsSync(join(stack.gateway.workspace, "by-bang"))).toBe(false);
  });

  test("Ctrl-C at the panel closes the card, and nothing runs", async () => {
    const target = stack.target();
    await say(run(target));
    const ask = await stack.ask(target.command);
    await panel();
    await press("\x03", isClosed(ask));
    expect((await stack.closed(ask)).state).toMatch(/cancelled|denied/);
    await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ status: 409 });
    expect(target.exists()).toBe(true);
  });

  test("a subagent's call, which Hermes would deny unasked, raises a card", async () => {
    const target = stack.target();
    await until(() => !/❯ 1\./.test(cli.screen()));
    await say(["delegate_task", { goal: wordsFor(run(target)) }]);
    const ask = await stack.ask(target.command);
    expect(ask).toMatchObject({
      offered: ["once", "always", "deny"],
      conversation: { name: expect.stringContaining("Hermes CLI (subagent)") },
    });
    await stack.phone.decide(ask, { choice: "once" });
    await expect.poll(target.exists).toBe(false);
  });

  test("its session ends when it is killed", async () => {
    const [{ id, reply }] = await stack.phone.call("sessions.list", {});
    await cli.close("SIGKILL");
    expect([reply.can, (await stack.session(id, "ended")).reply.can]).toEqual([true, false]);
  });
});

// `prepare.mjs` says so when this is left out.
if (runs("import sys; sys.version_info >= (3, 14) or __import__('tui_gateway.server')")) {
  test("the TUI: a device answers, its own prompt stays answerable, and --gate applies", async () => {
    const { env, workspace } = stack.gateway;
    const child = spawn(python, ["-m", "tui_gateway.entry"], {
      env,
      cwd: workspace,
      stdio: ["pipe", "pipe", "ignore"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const frames: any[] = [];
    createInterface({ input: child.stdout }).on("line", (line) => frames.push(JSON.parse(line)));
    const call = (method, params) => {
      const id = `test-${++serial}`;
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
      return until(() => frames.find((frame) => frame.id === id), method);
    };
    const [byDevice, byTui, path] = [stack.target(), stack.target(), join(workspace, "by-tui.txt")];
    const { session_id } = (await call("session.create", {})).result;
    await call("prompt.submit", {
      session_id,
      text: wordsFor(run(byDevice), run(byTui), ["write_file", { path, content: "x" }]),
    });

    const first = await stack.ask(byDevice.command);
    expect(first).toMatchObject({
      offered: first.choices,
      conversation: { name: expect.stringMatching(/^Hermes TUI: do task/) },
    });
    await stack.phone.decide(first, { choice: "once" });
    const second = await stack.ask(byTui.command);
    await until(() =>
      frames.some(
        (frame) =>
          /approval/.test(frame.method + frame.params?.type) && JSON.stringify(frame).includes(byTui.command),
      ),
    );
    await call("approval.respond", { session_id, choice: "once" });
    expect(await stack.closed(second)).toMatchObject({
      state: "allowed",
      by: { kind: "source", name: "Hermes TUI" },
    });
    await stack.phone.decide(await stack.ask(path), { choice: "deny" });
    await resultOf(stack.gateway, path);
    expect([byDevice.exists(), byTui.exists(), existsSync(path)]).toEqual([false, false, false]);
    await stack.session(first.conversation.id, "finished");
    await expectPlainReplies(stack, first.conversation.id, byDevice.command);
  });
}
