// Agents that are connected by their own hook, and also run behind the relay.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { agentPath, type ScratchAgent } from "../../support/agents.js";
import { TestBridge } from "../../support/bridge.js";
import { modulesOf } from "../../support/packages.mjs";
import { closedAsk, connectedAgent, target, waitingAsk } from "../support.js";
import { sessionFor } from "../terminal.js";
import { Editor } from "./editor.js";

const bridge = new TestBridge();
let phone;
let claude: ScratchAgent;
let editor: Editor;

async function cardsFor(text: string) {
  const { asks } = await phone.call("log.list", {});
  return [...asks, ...phone.asks].filter(({ shown }) => shown.includes(text));
}

beforeAll(async () => {
  await bridge.serve();
  [phone, claude] = await Promise.all([bridge.device(), connectedAgent("claude", bridge.home)]);
  editor = await new Editor(["--", join(modulesOf("claude-acp"), ".bin/claude-agent-acp")], {
    env: { ...claude.env, CLAUDE_CODE_EXECUTABLE: agentPath("claude") },
    cwd: claude.project,
  }).open();
  await editor.request("session/set_mode", { sessionId: editor.session, modeId: "default" });
});

afterAll(async () => {
  await editor?.close();
  await claude?.close();
  await bridge.close();
});

test("Claude Code has one card and one session, and the editor's prompt can be answered", async () => {
  const { path, call, exists } = target(claude);
  const prompt = claude.model.script(call);
  const turn = editor.prompt(prompt);
  const ask = await waitingAsk(phone, path);
  expect(ask).toMatchObject({
    via: ["acp"],
    source: { agent: "claude" },
    card: { tool: "Bash", warnings: [] },
  });
  await editor.pick("allow_once");
  await turn;
  expect(exists()).toBe(false);
  await closedAsk(phone, ask);
  expect(await cardsFor(path)).toMatchObject([{ state: "allowed", by: { kind: "source" } }]);
  const session = await sessionFor(phone, prompt, ({ state }) => state === "finished");
  expect(await phone.call("sessions.list", {})).toMatchObject([{ id: session.id, stop: { can: true } }]);
  expect(session.reply.note.en).toContain("editor");
});

test("a second Claude Code that a command of the first one starts still asks by its hook", async () => {
  const { path, call, exists } = target(claude);
  const inner = `ANTHROPIC_API_KEY=${claude.env.ANTHROPIC_API_KEY} claude --print ${claude.model.script(call)} --permission-mode manual`;
  const turn = editor.prompt(claude.model.script(claude.shell(`test -n "$SHONIN_ACP" && ${inner}`)));
  await phone.decide(await waitingAsk(phone, "--print"), { choice: "once" });
  const ask = await waitingAsk(phone, path);
  expect(ask.via).toEqual(["hook"]);
  await phone.decide(ask, { choice: "once" });
  await turn;
  expect(exists()).toBe(false);
});
