// Real agents that are connected by their own hook or plugin, and also run behind the relay.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agentPath, type ScratchAgent } from "../../support/agents.js";
import { TestBridge } from "../../support/bridge.js";
import { modulesOf } from "../../support/packages.mjs";
import { closedAsk, connectedAgent, target, waitingAsk } from "../support.js";
import { sessionFor } from "../terminal.js";
import { Editor } from "./editor.js";

const COMMANDS = {
  claude: () => [join(modulesOf("claude-acp"), ".bin/claude-agent-acp")],
  codex: () => [join(modulesOf("codex-acp"), ".bin/codex-acp")],
  opencode: () => [agentPath("opencode"), "acp"],
  qwen: () => [agentPath("qwen"), "--acp"],
};
const MODES = { claude: "default", codex: "read-only" };
const EDITS = {
  claude: (file_path) => ["Write", { file_path, content: "new\n" }],
  opencode: (filePath) => ["write", { filePath, content: "new\n" }],
  qwen: (file_path) => ["write_file", { file_path, content: "new\n" }],
};

const bridge = new TestBridge();
let phone;

beforeAll(async () => {
  phone = await (await bridge.serve()).device();
});
afterAll(() => bridge.close());

async function cardsFor(text: string) {
  const { asks } = await phone.call("log.list", {});
  return [...asks, ...phone.asks].filter(({ shown }) => shown.includes(text));
}

describe.each(["claude", "codex", "opencode", "qwen"] as const)("%s", (name) => {
  let agent: ScratchAgent;
  let editor: Editor;

  beforeAll(async () => {
    agent = await connectedAgent(name, bridge.home);
    editor = await new Editor(["--", ...COMMANDS[name]()], {
      env: { ...agent.env, CLAUDE_CODE_EXECUTABLE: agentPath("claude"), CODEX_PATH: agentPath("codex") },
      cwd: agent.project,
    }).open();
    if (MODES[name])
      await editor.request("session/set_mode", { sessionId: editor.session, modeId: MODES[name] });
  });

  afterAll(async () => {
    await editor?.close();
    await agent?.close();
  });

  test("has one card and one session, and the editor and a device can each answer", async () => {
    const [first, second, third] = [target(agent), target(agent), target(agent)];
    const prompt = agent.model.script(first.call, second.call, third.call);
    const turn = editor.prompt(prompt);
    const ask = await waitingAsk(phone, first.path);
    expect(ask).toMatchObject({ source: { agent: name }, card: { warnings: [] } });
    expect(ask.card.commands).toContain(`rm -rf ${first.path}`);
    await editor.pick("allow_once");
    await phone.decide(await waitingAsk(phone, second.path), { choice: "once" });
    const last = await waitingAsk(phone, third.path);
    await editor.pick("reject_once");
    await turn;
    await closedAsk(phone, last);
    expect([first.exists(), second.exists(), third.exists()]).toEqual([false, false, true]);
    expect((await cardsFor(`${agent.project}/doomed`)).sort((a, b) => a.seq - b.seq)).toMatchObject([
      { via: ["acp"], state: "allowed", by: { kind: "source" } },
      { via: ["acp"], state: "allowed", by: { kind: "device" } },
      { via: ["acp"], state: "denied", by: { kind: "source" } },
    ]);
    await expect.poll(async () => (await closedAsk(phone, ask)).result?.failed).toBe(false);
    await sessionFor(phone, prompt, ({ state }) => state === "finished");
    const sessions = (await phone.call("sessions.list", {})).filter((each) => each.agent === name);
    expect(sessions).toMatchObject([
      { reply: { can: false, note: { en: expect.stringContaining("editor") } } },
    ]);
  });

  if (EDITS[name])
    test("a write has its diff", async () => {
      const path = join(agent.project, "written.txt");
      const turn = editor.prompt(agent.model.script(EDITS[name](path)));
      const ask = await waitingAsk(phone, path);
      expect(ask.shown).toMatch(/^\W*\+new$/m);
      await phone.decide(ask, { choice: "once" });
      await turn;
      expect(readFileSync(path, "utf8")).toBe("new\n");
    });

  if (name === "opencode")
    test("a subagent's ask, which it does not send to the editor, has one card from the plugin", async () => {
      const { path, call, exists } = target(agent);
      const task = { description: "Tidy", prompt: agent.model.script(call), subagent_type: "general" };
      const turn = editor.prompt(agent.model.script(["task", task]));
      const ask = await waitingAsk(phone, path);
      await phone.decide(ask, { choice: "once" });
      await turn;
      expect(exists()).toBe(false);
      expect(await cardsFor(path)).toHaveLength(1);
    });

  if (name === "claude")
    test("a second agent that a command of the first one starts still asks by its hook", async () => {
      const { path, call, exists } = target(agent);
      const key = `ANTHROPIC_API_KEY=${agent.env.ANTHROPIC_API_KEY}`;
      const inner = `${key} claude --print ${agent.model.script(call)} --permission-mode manual`;
      const turn = editor.prompt(agent.model.script(agent.shell(`test -n "$SHONIN_ACP" && ${inner}`)));
      await phone.decide(await waitingAsk(phone, "--print"), { choice: "once" });
      const ask = await waitingAsk(phone, path);
      expect(ask.via).toEqual(["hook"]);
      await phone.decide(ask, { choice: "once" });
      await turn;
      expect(exists()).toBe(false);
    });
});
