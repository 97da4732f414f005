// What holds for every agent. Each command adds a line to a file of its own, so the file says how often it ran.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { updateSettings } from "../../../src/home/settings.js";
import { TestBridge } from "../../support/bridge.js";
import { removeFolder, scratchFolder, until } from "../../support/scratch.js";
import { closedAsk, waitingAsk } from "../support.js";
import type { Driver, RunningAgent } from "./driver.js";

const LONG_SECONDS = 600;
const SHORT_SECONDS = 1;

export interface Stage<Agent> {
  bridge: TestBridge;
  phone: any;
  agent: Agent;
  /** A new command, and the number of times that it has run. */
  tally(): { command: string; runs(): number };
}

/** `more` declares further tests, which share the running agent and must leave it idle. */
export function conformance<Agent extends RunningAgent>(
  title: string,
  driver: Omit<Driver, "start"> & { start(...given: Parameters<Driver["start"]>): Promise<Agent> },
  more: (stage: Stage<Agent>) => void = () => {},
) {
  describe(title, () => {
    let folder: string;
    let serial = 0;
    const stage = {
      tally() {
        const file = join(folder, `tally${++serial}x`);
        writeFileSync(file, "");
        return { command: `echo >> ${file}`, runs: () => readFileSync(file, "utf8").length };
      },
    } as Stage<Agent>;

    /** Starts a turn with one call, and waits for its card. */
    async function asking() {
      const { command, runs } = stage.tally();
      const turn = await stage.agent.run(command);
      return { turn, runs, ask: await waitingAsk(stage.phone, command) };
    }

    beforeAll(async () => {
      folder = scratchFolder();
      stage.bridge = new TestBridge();
      // A listed agent starts the bridge again when it has gone.
      updateSettings(stage.bridge.home, { agents: [driver.id], port: 0 });
      await stage.bridge.serve();
      [stage.phone, stage.agent] = await Promise.all([
        stage.bridge.device(),
        driver.start(stage.bridge.home, LONG_SECONDS),
      ]);
    });

    afterAll(async () => {
      // A hook that is still on its way must not start another bridge.
      updateSettings(stage.bridge.home, { agents: undefined });
      await stage.agent?.close();
      await stage.bridge.close();
      removeFolder(folder);
    });

    test("an allow runs the call once", async () => {
      const { turn, runs, ask } = await asking();
      expect(runs()).toBe(0);
      await stage.phone.decide(ask, { choice: "once" });
      await turn.finished();
      expect(runs()).toBe(1);
      expect(await closedAsk(stage.phone, ask)).toMatchObject({ state: "allowed", by: { kind: "device" } });
    });

    test(`a denial runs nothing${driver.takesReason ? ", and the model reads its reason" : ""}`, async () => {
      const { turn, runs, ask } = await asking();
      await stage.phone.decide(ask, { choice: "deny", text: "Not before Friday" });
      const told = await turn.finished();
      if (driver.takesReason) expect(told).toContain("Not before Friday");
      expect(runs()).toBe(0);
      expect(await closedAsk(stage.phone, ask)).toMatchObject({ state: "denied", by: { kind: "device" } });
    });

    test("a Yes in the terminal comes first, and closes the card", async () => {
      const { turn, runs, ask } = await asking();
      await turn.answer(true);
      await turn.finished();
      expect(await closedAsk(stage.phone, ask)).toMatchObject(
        driver.hidesPrompt ? { state: "handed_back" } : { state: "allowed", by: { kind: "source" } },
      );
      await expect(stage.phone.decide(ask, { choice: "deny" })).rejects.toThrow();
      expect(runs()).toBe(1);
    });

    test("a No in the terminal comes first, and a late allow runs nothing", async () => {
      const { turn, runs, ask } = await asking();
      await turn.answer(false);
      await turn.finished();
      expect((await closedAsk(stage.phone, ask)).state).toMatch(/^(?:denied|cancelled|handed_back)$/);
      await expect(stage.phone.decide(ask, { choice: "once" })).rejects.toThrow();
      expect(runs()).toBe(0);
    });

    test("two equal calls are two asks, each with its own decision", async () => {
      const { phone, agent } = stage;
      const { command, runs } = stage.tally();
      const turn = await agent.run(command, command);
      const first = await waitingAsk(phone, command);
      await phone.decide(first, { choice: "once" });
      const second = await until(() => phone.asks.find(({ id }) => id !== first.id), "the second ask");
      await phone.decide(second, { choice: "deny", text: "Once is enough" });
      await turn.finished();
      expect(runs()).toBe(1);
      expect(await closedAsk(phone, first)).toMatchObject({ state: "allowed" });
      expect(await closedAsk(phone, second)).toMatchObject({ state: "denied", ranAnyway: false });
    });

    more(stage);

    test("a killed bridge allows nothing, and the same ask is answered on the next one", async () => {
      const { turn, runs, ask } = await asking();
      await stage.bridge.kill();
      await until(() => stage.bridge.pid, "the next bridge");
      expect(runs()).toBe(0);
      await until(() => stage.phone.decide(ask, { choice: "once" }), "the ask to be taken up again");
      await turn.finished();
      expect(runs()).toBe(1);
    });

    test("a killed agent's card closes, and nothing runs", async () => {
      const { runs, ask } = await asking();
      await stage.agent.kill();
      expect(await closedAsk(stage.phone, ask)).toMatchObject({ state: "cancelled", by: null });
      expect(runs()).toBe(0);
    });

    test("silence allows nothing, and leaves the ask to the agent's own prompt", async () => {
      const agent = await driver.start(stage.bridge.home, SHORT_SECONDS);
      onTestFinished(() => agent.close());
      const { command, runs } = stage.tally();
      const turn = await agent.run(command);
      const logged = async () =>
        (await stage.phone.call("log.list", {})).asks.find(({ shown }) => shown.includes(command));
      expect(await until(logged, "the wait to end")).toMatchObject({
        state: "handed_back",
        cause: "timeout",
      });
      expect(runs()).toBe(0);
      await turn.answer(true);
      await turn.finished();
      expect(runs()).toBe(1);
    });
  });
}
