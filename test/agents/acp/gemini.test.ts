// The real Gemini CLI behind the relay.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../support/scratch.js";
import { conformance } from "../conformance/suite.js";
import { closedAsk, waitingAsk } from "../support.js";
import { sessionFor } from "../terminal.js";
import { gemini } from "./gemini.js";

conformance("Gemini CLI over ACP", gemini, (stage) => {
  test("its card is inexact, so a rule can deny the call but not allow it", async () => {
    const { phone, agent } = stage;
    const rules = [
      { action: "allow", command: "touch" },
      { action: "deny", command: "rm" },
    ];
    await phone.changeRules({ op: "add", rules });
    const turn = await agent.run("touch made && echo it is made");
    const ask = await waitingAsk(phone, "touch made");
    expect(ask).toMatchObject({
      source: { agent: "gemini", name: expect.stringContaining("Gemini CLI") },
      card: { warnings: ["inexact"], commands: ["touch made", "echo it is made"] },
      offered: ["once", "deny"],
      reach: {},
      suggestedRules: [],
    });
    expect(ask.shown).toContain("The agent did not send the exact arguments.");
    await phone.decide(ask, { choice: "once" });
    await turn.finished();
    expect(agent.editor.prompts.size).toBe(0);
    await expect.poll(async () => (await closedAsk(phone, ask)).result?.output).toBe("it is made");

    await (await agent.run("rm made")).finished();
    expect(existsSync(join(agent.project, "made"))).toBe(true);
  });

  test("an edit has a diff, and an allow is refused once its file has changed", async () => {
    const { phone, agent } = stage;
    const path = join(agent.project, "notes.txt");
    writeFileSync(path, "one\ntwo\n");
    const edit = { file_path: path, old_string: "two", new_string: "three", instruction: "Count on" };
    const turn = agent.editor.prompt(agent.script(["replace", edit]));
    const ask = await waitingAsk(phone, "notes.txt");
    expect(ask.shown).toMatch(/-two\n.*\+three/);
    writeFileSync(path, "zero\none\ntwo\n");
    await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "stale_decision" });
    writeFileSync(path, "one\ntwo\n");
    await phone.decide(ask, { choice: "once" });
    await turn;
    expect(readFileSync(path, "utf8")).toBe("one\nthree\n");
  });

  test("its session has a last message, says why it takes no reply, and stops", async () => {
    const { phone, agent } = stage;
    const greeting = agent.script(["list_directory", { dir_path: "." }]);
    await agent.editor.prompt(greeting);
    const session = await sessionFor(phone, greeting, ({ state }) => state === "finished");
    expect(session).toMatchObject({ folder: agent.project, lastTurn: "done", lastMessage: "ALLDONE" });
    const reply = phone.call("sessions.reply", { id: session.id, text: "Go on" });
    await expect(reply).rejects.toThrow("Only its editor can start a turn");

    const { command, runs } = stage.tally();
    const turn = await agent.run(command);
    const ask = await waitingAsk(phone, command);
    await phone.call("sessions.stop", { id: session.id });
    expect(await turn.finished()).toBe("cancelled");
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled", cause: "stopped" });
    await until(async () => (await phone.call("sessions.list", {}))[0].lastTurn === "stopped");
    expect([runs(), agent.editor.prompts.size]).toEqual([0, 0]);
  });
});
