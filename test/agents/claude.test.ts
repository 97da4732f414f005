// The real Claude Code, with a scripted model.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { reportOf } from "../../src/agents/calls.js";
import { claude as profile } from "../../src/agents/profiles/claude/profile.js";
import { cliPath } from "../../src/home/paths.js";
import { agentPath, ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { Terminal } from "../support/pty.js";
import { until } from "../support/scratch.js";
import { closedAsk, connectedAgent, target, waitingAsk } from "./support.js";

const bridge = new TestBridge();
let phone;
let claude: ScratchAgent;

beforeAll(async () => {
  await bridge.serve();
  phone = await bridge.device();
  claude = await connectedAgent("claude", bridge.home);
});

afterAll(async () => {
  await claude?.close();
  await bridge.close();
});

describe("claude --print", () => {
  test("runs what is allowed, and tells the model why the rest was denied", async () => {
    const [allowed, denied] = [target(claude), target(claude)];
    const prompt = claude.model.script(allowed.call, denied.call);
    const run = claude.run(prompt);
    const first = await phone.decide(await waitingAsk(phone, allowed.path), { choice: "once" });
    expect(first).toMatchObject({ state: "allowed", confirmation: "delivered", source: { agent: "claude" } });
    await phone.decide(await waitingAsk(phone, denied.path), { choice: "deny", text: "先にバックアップを" });
    await run;
    expect([allowed.exists(), denied.exists()]).toEqual([false, true]);
    expect(claude.model.results(prompt)[1]).toContain("先にバックアップを");
    expect(claude.model.refused).toEqual([]);
  });

  test("`session` covers the same command in that session, and nothing else", async () => {
    const file = join(claude.project, "count");
    const command = `echo x >> ${file}`;
    const other = target(claude);
    const run = claude.run(
      claude.model.script(claude.shell(command), ["Bash", { command, description: "Again" }], other.call),
    );
    await phone.decide(await waitingAsk(phone, command), { choice: "session" });
    await phone.decide(await waitingAsk(phone, other.path), { choice: "deny" });
    await run;
    expect(readFileSync(file, "utf8")).toBe("x\nx\n");
    expect(other.exists()).toBe(true);

    const next = claude.run(claude.model.script(claude.shell(command)));
    await phone.decide(await waitingAsk(phone, command), { choice: "deny" });
    await next;
    expect(readFileSync(file, "utf8")).toBe("x\nx\n");
  });

  test("shows a write and an edit as diffs, and refuses a stale allow", async () => {
    const file_path = join(claude.project, "notes.txt");
    const edit = (old_string, new_string): any => ["Edit", { file_path, old_string, new_string }];
    const run = claude.run(
      claude.model.script(
        ["Write", { file_path, content: "one\ntwo\n" }],
        edit("two", "2"),
        edit("one", "1"),
      ),
    );
    await phone.decide(await waitingAsk(phone, "+two"), { choice: "once" });
    const ask = await waitingAsk(phone, "-two");
    expect(ask.shown).toContain("+2");
    await phone.decide(ask, { choice: "once" });
    const stale = await waitingAsk(phone, "-one");
    expect(readFileSync(file_path, "utf8")).toBe("one\n2\n");
    writeFileSync(file_path, "one\nmine\n");
    await expect(phone.decide(stale, { choice: "once" })).rejects.toMatchObject({ code: "stale_decision" });
    await phone.decide(stale, { choice: "deny" });
    await run;
    expect(readFileSync(file_path, "utf8")).toBe("one\nmine\n");
  });

  test("a subagent asks as a task of its own, and the card closes when Claude is killed", async () => {
    const { call, path, exists } = target(claude);
    const task = { description: "Tidy", prompt: claude.model.script(call), run_in_background: false };
    const run = claude.run(claude.model.script(["Agent", task]));
    const ask = await waitingAsk(phone, path);
    expect(ask.conversation.name).toContain("subagent");
    await claude.kill("SIGKILL");
    await run;
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", by: null });
    expect(exists()).toBe(true);
  });

  test("the diff of an edit is what Claude then writes", async () => {
    const edits: [string, object][] = [
      ["one\r\ntwo\r\n", { old_string: "one\ntwo", new_string: "1\n$&\n2" }],
      ["a b\nc b\n", { old_string: "b", new_string: "", replace_all: true }],
      ["keep\ndrop\nkeep\n", { old_string: "drop", new_string: "" }],
      ["x\r\ny\r\n", { content: "x\nz\n" }],
    ];
    const uses = edits.map(([before, change], index) => {
      const file_path = join(claude.project, `edited${index}.txt`);
      writeFileSync(file_path, before);
      return { tool: "content" in change ? "Write" : "Edit", input: { file_path, ...change }, folder: null };
    });
    const foreseen = uses.map((use) => reportOf(use, {}, profile).call.files?.[0].after);
    const calls = uses.flatMap(({ tool, input }): any => [
      ["Read", { file_path: input.file_path }],
      [tool, input],
    ]);
    await claude.run(claude.model.script(...calls), [
      "--allowedTools",
      "Edit,Write",
      "--setting-sources",
      "",
    ]);
    expect(uses.map(({ input }) => readFileSync(input.file_path, "utf8"))).toEqual(foreseen);
  });

  test("asks through the prompt tool, and puts a question with ask_user", async () => {
    const plain = await ScratchAgent.create("claude", bridge.home);
    try {
      const [allowed, denied] = [target(plain), target(plain)];
      const question = { question: "Which city?", options: ["Kyoto", "Nara"] };
      const prompt = plain.model.script(allowed.call, denied.call, ["mcp__shonin__ask_user", question]);
      const servers = { mcpServers: { shonin: { command: process.execPath, args: [cliPath, "mcp"] } } };
      const run = plain.run(prompt, [
        ...["--mcp-config", JSON.stringify(servers), "--allowedTools", "mcp__shonin__ask_user"],
        ...["--permission-prompt-tool", "mcp__shonin__permission_prompt"],
      ]);
      const ask = await waitingAsk(phone, allowed.path);
      expect(ask).toMatchObject({ via: ["mcp"], canHandBack: false });
      await phone.decide(ask, { choice: "once" });
      await phone.decide(await waitingAsk(phone, denied.path), { choice: "deny", text: "keep that one" });
      const asked = await waitingAsk(phone, "Which city?");
      expect(asked.source.agent).toBe("claude");
      await phone.decide(asked, { choice: "answer", text: "2" });
      await run;
      expect([allowed.exists(), denied.exists()]).toEqual([false, true]);
      expect(plain.model.results(prompt).slice(1)).toEqual([
        expect.stringContaining("keep that one"),
        expect.stringContaining("Nara"),
      ]);
    } finally {
      await plain.close();
    }
  });
});

describe("claude in a terminal", () => {
  const DIALOG = "Do you want to proceed?";

  async function inTerminal(prompt: string, work: (terminal: Terminal) => Promise<void>, mode = "manual") {
    const options = { env: claude.env, cwd: claude.project };
    const terminal = new Terminal(agentPath("claude"), ["--permission-mode", mode, prompt], options);
    try {
      await work(terminal);
    } catch (error) {
      console.error(terminal.screen());
      throw error;
    } finally {
      await terminal.close();
    }
  }

  /** Claude ignores keys for a moment after a dialog opens. */
  async function press(terminal: Terminal, key: string) {
    await terminal.shows(DIALOG);
    await expect
      .poll(() => terminal.screen().includes(DIALOG) && (terminal.type(key) ?? true), { interval: 700 })
      .toBe(false);
  }

  test("a device answers the open dialog, and a No in the terminal closes the card", async () => {
    const [first, second] = [target(claude), target(claude)];
    await inTerminal(claude.model.script(first.call, second.call), async (terminal) => {
      await terminal.shows(DIALOG);
      await phone.decide(await waitingAsk(phone, first.path), { choice: "once" });
      const ask = await waitingAsk(phone, second.path);
      await press(terminal, "\x1b");
      expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", cause: "stopped", by: null });
      expect([first.exists(), second.exists()]).toEqual([false, true]);
    });
  });

  test("a hand-back leaves the dialog to decide", async () => {
    const { call, path, exists } = target(claude);
    await inTerminal(claude.model.script(call), async (terminal) => {
      const ask = await phone.decide(await waitingAsk(phone, path), { choice: "hand_back" });
      expect(ask).toMatchObject({ state: "handed_back", by: { name: "phone" } });
      expect(exists()).toBe(true);
      await press(terminal, "1");
      await until(() => !exists());
    });
  });

  test("a Yes in the terminal closes the card, even if the command fails", async () => {
    const { path, exists } = target(claude);
    await inTerminal(claude.model.script(claude.shell(`rm -rf ${path}; exit 3`)), async (terminal) => {
      const ask = await waitingAsk(phone, path);
      await press(terminal, "1");
      const closed = await closedAsk(phone, ask);
      expect(closed).toMatchObject({ state: "allowed", cause: "answered_at_source", by: { kind: "source" } });
      expect(exists()).toBe(false);
    });
  });

  test("a denial that comes after a Yes in the terminal is logged as having run", async () => {
    const [started, release] = ["started", "release"].map((name) => join(claude.project, name));
    const command = `touch ${started}; until test -e ${release}; do sleep 0.05; done`;
    await inTerminal(claude.model.script(claude.shell(command)), async (terminal) => {
      const ask = await waitingAsk(phone, started);
      await press(terminal, "1");
      await until(() => existsSync(started));
      expect(await phone.decide(ask, { choice: "deny" })).toMatchObject({
        state: "denied",
        ranAnyway: false,
      });
      writeFileSync(release, "");
      await expect.poll(() => closedAsk(phone, ask)).toMatchObject({ state: "denied", ranAnyway: true });
    });
  });

  test("AskUserQuestion is answered, never just allowed", async () => {
    const question = (text, labels, multiSelect) => ({
      question: text,
      header: "Pick",
      multiSelect,
      options: labels.map((label) => ({ label, description: `About ${label}` })),
    });
    const questions = [
      question("Which tea?", ["Sencha", "Matcha"], false),
      question("Which days?", ["Mon", "Tue", "Wed"], true),
    ];
    const prompt = claude.model.script(["AskUserQuestion", { questions }]);
    await inTerminal(prompt, async (terminal) => {
      const ask = await waitingAsk(phone, "Which tea?");
      expect(ask).toMatchObject({ offered: ["answer", "deny"], card: { options: ["Sencha", "Matcha"] } });
      await phone.decide(ask, { choice: "answer", text: "2" });
      await phone.decide(await waitingAsk(phone, "Which days?"), { choice: "answer", text: "１、3" });
      await terminal.shows("ALLDONE");
      expect(claude.model.results(prompt)[0]).toMatch(/Which tea\?\W+Matcha.*Which days\?\W+Mon, Wed/s);
    });
  });

  test("ExitPlanMode shows the plan, takes objections, and then approval", async () => {
    const exit: any = ["ExitPlanMode", {}];
    const { reply } = claude.model;
    claude.model.reply = ({ results, body }) => {
      const name = /\.claude\/(plans\/[\w-]+\.md)/.exec(JSON.stringify(body))?.[1];
      const file_path = `${claude.config}/${name}`;
      return (
        [["Write", { file_path, content: "1. Boil the water" }], exit, exit][results.length] ?? "ALLDONE"
      );
    };
    const work = async (terminal) => {
      const ask = await waitingAsk(phone, "Boil the water");
      expect(ask).toMatchObject({ offered: ["answer", "deny"], card: { approves: true } });
      await phone.decide(ask, { choice: "answer", text: "warm the pot first" });
      await phone.decide(await waitingAsk(phone, "Boil the water"), { choice: "answer", text: "1" });
      await terminal.shows("ALLDONE");
      const [, refused, approved] = claude.model.results("plan-tea");
      expect(refused).toContain("warm the pot first");
      expect(approved).toContain("approved");
    };
    await inTerminal("plan-tea", work, "plan").finally(() => {
      claude.model.reply = reply;
    });
  });
});
