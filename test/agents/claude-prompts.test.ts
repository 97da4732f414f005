// The prompts of the real Claude Code that are not plain permission requests.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cliPath } from "../../src/home/paths.js";
import type { ScratchAgent } from "../support/agents.js";
import { TestBridge } from "../support/bridge.js";
import { runCli } from "../support/cli.js";
import { until } from "../support/scratch.js";
import { closedAsk, connectedAgent, fixture, waitingAsk } from "./support.js";
import { openTerminal, sessionFor } from "./terminal.js";

const bridge = new TestBridge();
const served = join(bridge.home, "served");
const node = (...args: string[]) => ({ command: process.execPath, args, alwaysLoad: true });
const servers = { desk: node(join(import.meta.dirname, "mcp-demanding.mjs"), served) };
const FLAGS = [
  `--mcp-config=${JSON.stringify({ mcpServers: servers })}`,
  "--allowedTools=mcp__desk__book",
  "--verbose",
];
let phone;
let claude: ScratchAgent;

const received = () => (readFileSync(served, "utf8").match(/.+/g) ?? []).map((line) => JSON.parse(line));
const booking = (
  message: string,
  properties: object,
  required = Object.keys(properties),
): [string, object] => [
  "mcp__desk__book",
  { message, requestedSchema: { type: "object", properties, required } },
];
const answer = async (text: string, given: object) =>
  phone.decide(await waitingAsk(phone, text), { choice: "answer", ...given });

beforeAll(async () => {
  await bridge.serve();
  [phone, claude] = await Promise.all([bridge.device(), connectedAgent("claude", bridge.home)]);
});
beforeEach(() => writeFileSync(served, ""));
afterAll(async () => {
  await claude?.close();
  await bridge.close();
});

test("an MCP server's form is filled in on a device, field by field, or declined there", async () => {
  const form = {
    room: {
      type: "string",
      oneOf: ["east", "west"].map((value) => ({ const: value, title: `The ${value} room` })),
    },
    guests: { type: "integer", minimum: 1, maximum: 4, title: "Guests" },
    meals: { type: "array", items: { type: "string", enum: ["breakfast", "lunch", "dinner"] } },
    smoking: { type: "boolean" },
    wishes: { type: "string" },
  };
  const first = booking("Your stay", form, ["room", "guests", "meals", "smoking"]);
  const run = claude.run(claude.model.script(first, booking("Pay now?", {}), booking("Keep it?", {})), FLAGS);
  expect((await answer("(1/5)", { option: 1 })).card).toMatchObject({
    options: ["The east room", "The west room"],
  });
  await answer("(2/5) Guests", { text: "9" });
  await answer("does not fit", { text: "２" });
  await answer("(3/5)", { text: "1, 3" });
  await answer("(4/5)", { option: 1 });
  await answer("(5/5)", { option: 0 });
  await phone.decide(await waitingAsk(phone, "Pay now?"), { choice: "deny" });
  await answer("Keep it?", { option: 0 });
  await run;
  expect(received()).toMatchObject([
    {
      action: "accept",
      content: { room: "west", guests: 2, meals: ["breakfast", "dinner"], smoking: false },
    },
    { action: "decline" },
    { action: "accept" },
  ]);
  expect(received()[0].content).not.toHaveProperty("wishes");
});

test("a stop at a form cancels it, and the turn ends at its next ask", async () => {
  const prompt = claude.model.script(
    booking("Stop here?", {}),
    ["mcp__desk__fetch", {}],
    booking("Too late", {}),
  );
  const run = claude.run(prompt, FLAGS);
  await waitingAsk(phone, "Stop here?");
  const { id } = await sessionFor(phone, prompt, ({ stop }) => stop.can);
  expect(await phone.call("sessions.stop", { id })).toMatchObject({ stopping: true, lastTurn: null });
  await run;
  expect(received()).toMatchObject([{ action: "cancel" }]);
  await sessionFor(phone, prompt, ({ lastTurn }) => lastTurn === "stopped");
});

test("a device is told when a dialog outlasts its allow, and a key brings back a form's own dialog", async () => {
  const file = join(claude.config, "settings.json");
  const settings = { ...JSON.parse(readFileSync(file, "utf8")), permissions: { ask: ["mcp__desk__fetch"] } };
  writeFileSync(file, JSON.stringify(settings));
  const calls = [["mcp__desk__fetch", { ms: 4000 }], ["mcp__desk__sign", {}], booking("Which one?", {})];
  const terminal = openTerminal(claude, claude.model.script(...(calls as any)), FLAGS);
  await phone.decide(await waitingAsk(phone, "mcp__desk__fetch"), { choice: "once" });
  const sign = await phone.decide(await waitingAsk(phone, "mcp__desk__sign"), { choice: "once" });
  const notice = await waitingAsk(phone, "is still open");
  expect(notice).toMatchObject({
    offered: [],
    card: { summary: { en: expect.stringContaining("did not take") } },
  });
  expect(notice.shown).toContain("mcp__desk__sign");
  expect(received()).toEqual(["fetch"]);
  expect(await closedAsk(phone, sign)).toMatchObject({ running: false, result: { failed: null } });
  terminal.type("\r");
  expect(await closedAsk(phone, notice)).toMatchObject({ state: "handed_back" });

  const form = await waitingAsk(phone, "Which one?");
  expect(received()).toEqual(["fetch", "sign"]);
  await expect.poll(async () => (await closedAsk(phone, sign)).result.failed).toBe(false);
  terminal.type("\x1b[D");
  expect(await closedAsk(phone, form)).toMatchObject({ state: "handed_back" });
  await terminal.shows("requests your input");
  const waiting = await waitingAsk(phone, "needs your input");
  await terminal.close();
  await closedAsk(phone, waiting);
  const { asks } = await phone.call("log.list", {});
  expect(asks.filter(({ offered }) => offered.length === 0)).toHaveLength(2);
});

test("of the recorded notifications, only the sandbox's raises a notice", async () => {
  const env = { ...claude.env, CLAUDE_CODE_ENTRYPOINT: "cli" };
  const [sandbox, ...others] = fixture("claude-code/notifications").map((payload) =>
    runCli(bridge.home, ["hook", "claude"], { env, input: JSON.stringify(payload) }),
  );
  await Promise.all(others);
  const notice = await waitingAsk(phone, "needs network access");
  expect(phone.asks).toHaveLength(1);
  await expect(phone.decide(notice, { choice: "answer", text: "yes" })).rejects.toThrow();
  await phone.decide(notice, { choice: "hand_back" });
  expect((await sandbox).stdout).toBe("{}\n");
});

test("a question that is moved to the background still brings its answer, and the model is told to wait", async () => {
  claude.env.CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS = "500";
  const flags = [
    `--mcp-config=${JSON.stringify({ mcpServers: { shonin: node(cliPath, "mcp") } })}`,
    ...["--allowedTools=mcp__shonin__ask_user", "--verbose"],
  ];
  const prompt = claude.model.script(["mcp__shonin__ask_user", { question: "Which city?" }]);
  openTerminal(claude, prompt, flags);
  const ask = await waitingAsk(phone, "Which city?");
  await until(() => /background/.test(claude.model.results(prompt)[0]), "the move");
  const sent = () => JSON.stringify(claude.model.turns.at(-1)?.body);
  expect(sent()).toContain("Do not go on without it");
  await phone.decide(ask, { choice: "answer", text: "Kanazawa" });
  await until(() => sent().includes("Kanazawa"), "the answer");
});
