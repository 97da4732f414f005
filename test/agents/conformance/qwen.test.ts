// The real Qwen Code, in its terminal.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/scratch.js";
import { waitingAsk } from "../support.js";
import { sessionFor } from "../terminal.js";
import { realTerminal } from "./real-terminal.js";
import { conformance } from "./suite.js";

const driver = realTerminal({
  id: "qwen",
  hidesPrompt: true,
  signs: { ready: "Type your message", busy: /esc to cancel/i, dialog: "Yes, allow once" },
});

conformance("Qwen Code", driver, (stage) => {
  const session = (fits) => sessionFor(stage.phone, "task-", fits);

  test("an edit is the diff that lands, a question is answered, and a failed command has its result", async () => {
    const { phone, agent } = stage;
    const { project } = agent.scratch;
    const file = join(project, "my notes.txt");
    writeFileSync(file, "one\ntwo\n");
    mkdirSync(join(project, "sub"));
    const options = ["staging", "production"].map((label) => ({ label, description: `To ${label}` }));
    const turn = await agent.prompt(
      ["read_file", { file_path: file }],
      ["edit", { file_path: file.replace(" ", "\\ "), old_string: "two", new_string: "three" }],
      [
        "ask_user_question",
        { questions: [{ question: "Where to?", header: "Target", options, multiSelect: false }] },
      ],
      ["run_shell_command", { command: "touch here; ls missing", directory: join(project, "sub") }],
    );
    const edit = await waitingAsk(phone, "my notes.txt");
    expect(edit.shown).toMatch(/^\W*-two\n\W*\+three$/m);
    await phone.decide(edit, { choice: "once" });
    await phone.decide(await waitingAsk(phone, "Where to?"), { choice: "answer", option: 1 });
    const command = await waitingAsk(phone, "touch here");
    await phone.decide(command, { choice: "once" });
    expect(await turn.finished()).toContain('answered "Where to?" with "production"');
    expect(readFileSync(file, "utf8")).toBe("one\nthree\n");
    const { result } = await until(async () => {
      const ask = await phone.call("asks.get", { id: command.id });
      return ask.result && ask;
    });
    expect(result).toMatchObject({ failed: true, exitCode: 2 });
  });

  test("a finished turn takes a reply, a turn that ends with a No is stopped, and a stop says why it cannot", async () => {
    const { phone, agent } = stage;
    const { id, stop, lastMessage } = await session(({ state, reply }) => state === "finished" && reply.can);
    expect([lastMessage, stop]).toMatchObject([
      "ALLDONE",
      { can: false, note: { en: expect.stringContaining("terminal") } },
    ]);
    await phone.call("sessions.reply", { id, text: agent.scratch.model.script("I have read it") });
    await session(({ state, lastMessage }) => state === "finished" && lastMessage === "I have read it");

    const { command } = stage.tally();
    const turn = await agent.run(command);
    await waitingAsk(phone, command);
    await turn.answer(false);
    await session(({ state, lastTurn }) => state === "finished" && lastTurn === "stopped");
    expect(agent.scratch.model.refused).toEqual([]);
  });
});
