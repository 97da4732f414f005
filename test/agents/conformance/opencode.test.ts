// The real OpenCode, in its terminal.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/scratch.js";
import { closedAsk, waitingAsk } from "../support.js";
import { sessionFor } from "../terminal.js";
import { realTerminal } from "./real-terminal.js";
import { conformance } from "./suite.js";

const driver = realTerminal({
  id: "opencode",
  hidesPrompt: false,
  signs: { ready: "Ask anything", busy: /esc (?:again to )?interrupt/, dialog: "Allow once" },
  prepare({ config, project }) {
    const file = join(config, "opencode.json");
    const command = [
      process.execPath,
      join(import.meta.dirname, "../notes-server.mjs"),
      join(project, "saved"),
    ];
    const settings = {
      ...JSON.parse(readFileSync(file, "utf8")),
      mcp: { notes: { type: "local", command } },
    };
    writeFileSync(file, JSON.stringify(settings));
  },
});

conformance("OpenCode", driver, (stage) => {
  const session = (fits) => sessionFor(stage.phone, "task-", fits);
  const inProject = (name: string) => join(stage.agent.scratch.project, name);

  async function allow(text: string, choice = "once") {
    const ask = await waitingAsk(stage.phone, text);
    await stage.phone.decide(ask, { choice });
    return ask;
  }

  test("a card has the folder, the MCP arguments and the diff, and each call has its result", async () => {
    const { phone, agent } = stage;
    mkdirSync(inProject("sub"));
    writeFileSync(inProject("a.txt"), "    one\n    two\n");
    const turn = await agent.prompt(
      ["bash", { command: "touch here; echo broken; exit 3", workdir: "sub" }],
      ["notes_save", { text: "Buy milk" }],
      ["edit", { filePath: "a.txt", oldString: "two", newString: "three" }],
      ["edit", { filePath: "a.txt", oldString: "one\nthree", newString: "    four" }],
    );
    const command = await allow("touch here");
    expect(command.shown).toMatch(/workdir\W+sub/);
    expect((await allow("Buy milk")).card.tool).toBe("mcp__notes__save");
    expect((await allow("+    three")).shown).toContain("-    two");
    // This edit only nearly fits, so the card has OpenCode's own diff.
    expect((await allow("+four")).shown).toContain("-three");
    await turn.finished();
    expect(existsSync(inProject("sub/here"))).toBe(true);
    expect(["saved", "a.txt"].map((name) => readFileSync(inProject(name), "utf8"))).toEqual([
      "Buy milk",
      "    four\n",
    ]);
    const { result } = await until(async () => {
      const ask = await phone.call("asks.get", { id: command.id });
      return ask.result && ask;
    });
    expect(result).toMatchObject({ failed: true, exitCode: 3, output: expect.stringContaining("broken") });
  });

  test("a rule and a grant answer for the person, and a subagent asks for itself", async () => {
    const { phone, agent } = stage;
    const { model } = agent.scratch;
    const [granted, ruled] = [stage.tally(), inProject("ruled")];
    await phone.changeRules({ op: "add", rules: [{ action: "allow", command: "mkdir" }] });
    const turn = await agent.prompt(
      ["bash", { command: "mkdir ruled" }],
      ["bash", { command: granted.command, description: "Once" }],
      ["bash", { command: granted.command, description: "Again" }],
      [
        "task",
        {
          description: "Help",
          subagent_type: "general",
          prompt: model.script(["bash", { command: granted.command }]),
        },
      ],
    );
    const own = await allow("Once", "session");
    const helper = await until(() =>
      phone.asks.find(({ conversation }) => /subagent general/.test(conversation.name)),
    );
    expect([helper.session.id, granted.runs()]).toEqual([own.session.id, 2]);
    await phone.decide(helper, { choice: "deny" });
    await turn.finished();
    expect([existsSync(ruled), granted.runs()]).toEqual([true, 2]);
    expect(await phone.call("sessions.list", {})).toHaveLength(1);
  });

  test("one denial rejects the session's other ask, whose card says so", async () => {
    const { phone, agent } = stage;
    const [first, second] = [stage.tally(), stage.tally()];
    await agent.run(first.command, second.command);
    const [denied, other] = [await waitingAsk(phone, first.command), await waitingAsk(phone, second.command)];
    await phone.decide(denied, { choice: "deny", text: "No" });
    expect(await closedAsk(phone, denied)).toMatchObject({ state: "denied", by: { kind: "device" } });
    expect(await closedAsk(phone, other)).toMatchObject({
      state: "denied",
      text: null,
      by: { kind: "source", name: expect.stringContaining("along with another ask") },
    });
    await session(({ state }) => state === "finished");
    expect([first.runs(), second.runs()]).toEqual([0, 0]);
  });

  test("questions are answered in turn, and the reason for declining one reaches the model", async () => {
    const { phone, agent } = stage;
    const asked = (question: string, multiple = false) => ({
      question,
      multiple,
      header: "Choice",
      options: ["red", "green", "blue"].map((label) => ({ label, description: "A colour" })),
    });
    const turn = await agent.prompt([
      "question",
      { questions: [asked("Walls?"), asked("Doors?", true), asked("Roof?")] },
    ]);
    await phone.decide(await waitingAsk(phone, "Walls?"), { choice: "answer", option: 1 });
    await phone.decide(await waitingAsk(phone, "Doors?"), { choice: "answer", text: "1, 3" });
    await phone.decide(await waitingAsk(phone, "Roof?"), { choice: "deny", text: "Ask the builder" });
    expect(await turn.finished()).toMatch(
      /"Walls\?"="green", "Doors\?"="red, blue", "Roof\?"=".*Ask the builder"/,
    );
  });

  test("the Plan agent still refuses an edit", async () => {
    const { agent } = stage;
    agent.terminal.type("\t");
    await agent.terminal.shows("Plan ·");
    const turn = await agent.prompt(["write", { filePath: "planned.txt", content: "x" }]);
    expect(await turn.finished()).toContain("a rule which prevents you");
    expect(existsSync(inProject("planned.txt"))).toBe(false);
    agent.terminal.type("\t");
    await (await agent.prompt()).finished();
  });

  test("a finished turn takes a reply, and a stop ends the next one and closes its card", async () => {
    const { phone, agent } = stage;
    const { model } = agent.scratch;
    const { id } = await session(
      ({ state, lastMessage }) => state === "finished" && lastMessage === "ALLDONE",
    );
    const { command, runs } = stage.tally();
    await phone.call("sessions.reply", { id, text: model.script(agent.scratch.shell(command)) });
    const ask = await waitingAsk(phone, command);
    await phone.call("sessions.stop", { id });
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", cause: "stopped" });
    await session(({ state, lastTurn }) => state === "finished" && lastTurn === "stopped");
    await until(() => !agent.terminal.screen().includes("Allow once"), "the dialog to close", 10_000);
    expect([runs(), model.refused]).toEqual([0, []]);
  });
});
