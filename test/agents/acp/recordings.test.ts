// Recorded ACP agents behind the relay.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readSettings, updateSettings } from "../../../src/home/settings.js";
import { TestBridge } from "../../support/bridge.js";
import { runCli } from "../../support/cli.js";
import { removeFolder, scratchFolder, until } from "../../support/scratch.js";
import { conformance } from "../conformance/suite.js";
import { closedAsk, waitingAsk } from "../support.js";
import { acpRecording } from "./recorded.js";

const copilot = acpRecording("copilot", "Copilot", "copilot-cli");

conformance("Copilot CLI's recording over ACP", copilot, (stage) => {
  test("a late Yes in an editor that kept the prompt never reaches the agent", async () => {
    const { phone, agent } = stage;
    const { command, runs } = stage.tally();
    agent.editor.obeysCancel = false;
    const turn = await agent.run(command);
    await phone.decide(await waitingAsk(phone, command), { choice: "deny" });
    await turn.finished();
    await turn.answer(true);
    agent.editor.obeysCancel = true;
    // The player would have died of a reply that it did not wait for.
    expect(await (await agent.run()).finished()).toBe("end_turn");
    expect(runs()).toBe(0);
  });

  test("the editor's stop withdraws the card", async () => {
    const { phone, agent } = stage;
    const { command } = stage.tally();
    const turn = await agent.run(command);
    const ask = await waitingAsk(phone, command);
    agent.editor.send({ method: "session/cancel", params: { sessionId: agent.editor.session } });
    expect(await closedAsk(phone, ask)).toMatchObject({ state: "cancelled" });
    await turn.answer(false);
    await turn.finished();
  });

  test("an ask in a session that the relay did not see start has a card with no folder", async () => {
    const { phone, agent } = stage;
    const { command, runs } = stage.tally();
    const { session } = agent.editor;
    agent.editor.session = "from-before";
    const turn = await agent.run(command);
    agent.editor.session = session;
    const ask = await waitingAsk(phone, command);
    expect(ask.shown).not.toContain(agent.project);
    await phone.decide(ask, { choice: "once" });
    await turn.finished();
    expect(runs()).toBe(1);
  });

  test("a joined host's relay asks here, and with --asks-only sends nothing else", async () => {
    const { phone, bridge } = stage;
    const home = scratchFolder();
    const { url } = (await bridge.cli("invite", "laptop", "--json", "--yes")).json;
    await runCli(home, ["join", url, "--yes"]);
    const agent = await copilot.start(home, 600, ["--asks-only", "--agent", "quiet"]);
    onTestFinished(() => agent.close().then(() => removeFolder(home)));
    const { command } = stage.tally();
    const turn = await agent.run(command);
    const ask = await waitingAsk(phone, command);
    await phone.decide(ask, { choice: "once" });
    await turn.finished();
    await agent.close();
    expect(await closedAsk(phone, ask)).not.toHaveProperty("result");
    expect(ask.source.name).toBe("quiet on laptop");
    expect((await phone.call("sessions.list", {})).map((each) => each.agent)).not.toContain("quiet");
  });

  for (const driver of [
    copilot,
    acpRecording("opencode", "OpenCode", "opencode"),
    acpRecording("qwen", "qwen-code", "qwen-code"),
  ]) {
    test(`${driver.id} sends exact arguments, so it has risk, grants, rules and results`, async () => {
      const { phone, bridge } = stage;
      const agent = await driver.start(bridge.home, 600);
      onTestFinished(() => agent.close());
      const { command, runs } = stage.tally();
      const turn = await agent.run(command);
      const ask = await waitingAsk(phone, command);
      expect(ask).toMatchObject({ source: { agent: driver.id }, via: ["acp"], card: { warnings: [] } });
      await phone.decide(ask, { choice: "session" });
      await turn.finished();
      await (await agent.run(command)).finished();
      expect(runs()).toBe(2);
      const result = async () => (await closedAsk(phone, ask)).result;
      await expect.poll(result).toMatchObject({ failed: false, exitCode: 0 });

      await phone.changeRules({
        op: "add",
        rules: [{ action: "allow", command: "touch", agent: driver.id }],
      });
      await (await agent.run("touch made")).finished();
      expect(existsSync(join(agent.project, "made"))).toBe(true);
      expect(agent.editor.prompts.size).toBe(0);

      await agent.run("git push --force origin main");
      const risky = await waitingAsk(phone, "--force");
      expect(risky.card.risk.level).toBe("high");
      await agent.close();
      expect(await closedAsk(phone, risky)).toMatchObject({ state: "cancelled" });
    });
  }
});

test("with no bridge the editor answers, and after `connect acp` the relay starts one", async () => {
  const bridge = new TestBridge();
  const agent = await copilot.start(bridge.home, 600);
  onTestFinished(() => agent.close().then(() => bridge.close()));
  const turn = await agent.run("touch made");
  await until(() => agent.editor.stderr.includes("an ask is left to the editor"));
  await turn.answer(true);
  await turn.finished();
  expect(existsSync(join(agent.project, "made"))).toBe(true);
  expect(() => bridge.pid).toThrow();

  updateSettings(bridge.home, { port: 0 });
  expect((await bridge.cli("connect", "acp", "--yes")).stdout).toContain(`${bridge.home}/bin/shonin acp`);
  await (await agent.run()).finished();
  await until(() => bridge.pid, "the bridge");
  const phone = await bridge.device();
  const next = await agent.run("rm made");
  await phone.decide(await waitingAsk(phone, "rm made"), { choice: "once" });
  await next.finished();
  expect(existsSync(join(agent.project, "made"))).toBe(false);
  await bridge.cli("disconnect", "acp", "--yes");
  expect(readSettings(bridge.home).agents).toBeUndefined();
});

test("`init` and `doctor` find Gemini CLI, and give an editor a command that works", async () => {
  const bridge = new TestBridge();
  const home = scratchFolder();
  onTestFinished(() => bridge.close().then(() => removeFolder(home)));
  await bridge.serve();
  writeFileSync(join(home, "gemini"), '#!/bin/sh\necho "$@"\n', { mode: 0o700 });
  const env = { HOME: home, PATH: `${home}:/usr/bin:/bin` };
  const run = (...args: string[]) => runCli(bridge.home, args, { env });
  const finding = async () =>
    (await run("doctor", "--json")).json.findings.find(({ check }) => check === "acp");
  expect(await finding()).toMatchObject({ level: "warning", fix: "Run `shonin connect acp`." });
  const { stdout, stderr } = await run("init", "--yes", "--no-service", "--no-test");
  expect(stdout + stderr).toContain("Found Gemini CLI");
  const command = (await finding()).fix.split("command: ")[1];
  expect(execFileSync("/bin/sh", ["-c", command], { encoding: "utf8", env: {} })).toBe("--acp\n");
  expect(readdirSync(home)).not.toContain(".gemini");
});
