// ntfy, against its real server.
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readAddress } from "../../../src/home/address.js";
import { TestBridge } from "../../support/bridge.js";
import { runCli } from "../../support/cli.js";
import { until } from "../../support/scratch.js";
import { raise, sourceOf } from "../../support/sources.js";
import { BotApi } from "./bot-api.js";
import { ntfyProgram } from "./ntfy-program.mjs";
import { RealNtfy } from "./ntfy-server.js";

const isOutOfReach = !existsSync(ntfyProgram) && Boolean(spawnSync("micromamba", ["--version"]).error);
const bridge = new TestBridge();
const ntfy = new RealNtfy();
let phone;
let topic: string;

const reach = (...flags) => bridge.cli("reach", "ntfy", "--server", ntfy.url, "--json", ...flags);
const labelsOf = ({ actions = [] }) => actions.map(({ label }) => label);
const status = async (probe = false) =>
  (await bridge.host().call("reach.list", { probe })).find(({ name }) => name === "ntfy");

afterAll(async () => {
  await bridge.close();
  await ntfy.close();
});

describe.skipIf(isOutOfReach)("ntfy", () => {
  beforeAll(async () => {
    await Promise.all([ntfy.start(), bridge.serve(["--public-url", "https://bridge.test"])]);
    phone = await bridge.device();
  });

  test("by default it only alerts, on a topic that cannot be guessed, and then shows the outcome", async () => {
    const { json, stderr } = await reach();
    topic = json.url;
    expect(topic).toMatch(new RegExp(`^${ntfy.url}/shonin-[0-9a-f]{32}$`));
    expect(stderr).toContain("can read the cards");
    const { ask } = await raise(sourceOf(bridge), phone, "API_TOKEN=Zk39sLq0Pw7xT4 ./deploy");
    const card = await ntfy.card(topic, ask);
    expect(card).toMatchObject({ priority: 4, click: `https://bridge.test/#ask=${ask.id}` });
    expect(card.message).toContain(ask.shown);
    expect([labelsOf(card), card.message.includes("Zk39sLq0Pw7xT4")]).toEqual([[], false]);
    expect(await phone.call("devices.list", {})).toHaveLength(1);
    await phone.decide(ask, { choice: "deny" });
    expect(await ntfy.card(topic, ask, /^Denied by phone/)).toMatchObject({ priority: 1 });
  });

  test("buttons need a yes to their risk, and then answer their own ask, once", async () => {
    expect(await reach("--buttons")).toMatchObject({
      code: 2,
      json: { error: { message: expect.stringContaining("whoever can read a card can also answer") } },
    });
    expect((await reach("--buttons", "--yes")).json.url).toBe(topic);
    const source = sourceOf(bridge);
    const [first, second] = [await raise(source, phone, "make"), await raise(source, phone, "make")];
    const [one, two] = [await ntfy.card(topic, first.ask), await ntfy.card(topic, second.ask)];
    expect(labelsOf(two)).toEqual(["Deny / やめて", "Allow / 許可"]);
    for (const body of ["Allow", first.ask.id]) await fetch(one.actions[0].url, { method: "POST", body });
    for (const word of ["Allow", "Allow", "Deny"]) await ntfy.press(two, word);
    expect(await second.outcome).toMatchObject({ state: "allowed", by: { kind: "chat" } });
    expect(labelsOf(await ntfy.card(topic, second.ask, /^Allowed by ntfy/))).toEqual([]);
    await ntfy.press(one, "Deny");
    expect((await first.outcome).state).toBe("denied");
  });

  test("what is grave or does not fit has no Allow, and a question has all its options or none", async () => {
    const question = (...options) => ({ question: { text: "Which?", options, freeText: true } });
    const subjects = [
      "git push --force",
      `echo '${"<字".repeat(900)}'`,
      question("A", "B", "C", "D"),
      question("A", "B", "C"),
      question("A", "B"),
    ];
    const source = sourceOf(bridge);
    const raised = await Promise.all(subjects.map((subject) => raise(source, phone, subject)));
    const cards = await Promise.all(raised.map(({ ask }) => ntfy.card(topic, ask)));
    const deny = "Deny / やめて";
    expect(cards.map(labelsOf)).toEqual([[deny], [deny], [deny], ["A", "B", "C"], ["A", "B", deny]]);
    await ntfy.press(cards[3], "C");
    expect(await raised[3].outcome).toMatchObject({ option: 2 });
  });

  test("a press waits out a crash of the bridge, and one that was used is not used again", async () => {
    const [source, agent] = [sourceOf(bridge), await bridge.connect({ token: bridge.token("source") })];
    const { ask, outcome } = await raise(source, phone, "ls crash");
    // This agent refuses the verdict, so its ask waits again with the used token still in the topic's history.
    const named = { agent: "fussy", request: "r1" };
    agent.on(
      "source.verdict",
      ({ decision }: any) => void agent.call("source.refuse", { ...named, decision }),
    );
    const subject = { call: { tool: "Bash", arguments: { command: "ls refused" } } };
    const refused = { id: (await agent.call("source.raise", { ...named, subject, waitMs: 600_000 })).ask };
    const [card, used] = [await ntfy.card(topic, ask), await ntfy.card(topic, refused)];
    await ntfy.press(used, "Allow");
    const redrawn = await until(async () => {
      const latest = await ntfy.card(topic, refused);
      return latest.message.includes("What would run has changed") && latest;
    });
    expect(redrawn.actions[1].body).not.toBe(used.actions[1].body);
    agent.close();

    await bridge.kill();
    await ntfy.press(card, "Allow");
    await bridge.serve(["--public-url", "https://bridge.test"]);
    expect((await outcome).state).toBe("allowed");
    phone = await bridge.device();
    await ntfy.card(topic, ask, /^Allowed/);
    expect((await ntfy.card(topic, refused)).id).toBe(redrawn.id);
  });

  test("while it is down, Telegram is not delayed, and while Telegram hangs, it is not", async () => {
    const api = await BotApi.start();
    onTestFinished(() => api.close());
    api.say(
      `/start ${(await bridge.host().call("reach.telegram", { token: api.token, apiUrl: api.url })).code}`,
    );
    await api.message("is paired");
    await ntfy.stop();
    const { ask, outcome } = await raise(sourceOf(bridge), phone, "ls outage");
    await api.message("ls outage");
    expect((await status(true))?.lastError).toContain("could not be reached");
    api.broken.set("editMessageText", "hangs");
    await ntfy.start();
    await until(async () => (await status(true))?.lastError === null);
    await ntfy.press(await ntfy.card(topic, ask), "Allow");
    expect((await outcome).state).toBe("allowed");
    await ntfy.card(topic, ask, /^Allowed/);
    await phone.call("reach.off", { name: "telegram" });
  });

  test("revoking it forgets the topic, which the log never held", async () => {
    await phone.call("devices.revoke", { id: (await status())?.device?.id });
    expect(await status()).toBeUndefined();
    expect(bridge.served?.output.stderr).toContain("chat failed");
    expect(bridge.served?.output.stderr).not.toContain(topic.split("/").at(-1));
  });

  test("a server that limits the sender is left alone, and gets the card later", async () => {
    const strict = await new RealNtfy().start([
      "--visitor-request-limit-burst",
      "1",
      "--visitor-request-limit-replenish",
      "1s",
    ]);
    onTestFinished(() => strict.close());
    const { url } = await bridge.host().call("reach.ntfy", { server: strict.url });
    const source = sourceOf(bridge);
    const raised = await Promise.all(["a", "b", "c"].map((name) => raise(source, phone, `ls ${name}`)));
    await until(async () => (await status())?.lastError?.includes("429"));
    await strict.stop();
    await strict.start();
    for (const { ask } of raised) await strict.card(url, ask);
  });

  test("with only a chat, the bridge starts, takes the test ask, and fails `doctor` once the chat is down", async () => {
    const alone = new TestBridge();
    onTestFinished(() => alone.close());
    writeFileSync(join(alone.home, "settings.json"), '{"port": 0}');
    expect((await alone.cli("reach", "--json")).json).toEqual([]);
    expect(readAddress(alone.home)).toBeNull();
    const { url } = (await alone.cli("reach", "ntfy", "--server", ntfy.url, "--buttons", "--yes", "--json"))
      .json;
    const doctor = (...flags) =>
      runCli(alone.home, ["doctor", "--json", ...flags], { env: { HERMES_HOME: join(alone.home, "none") } });
    const pinged = doctor("--ping");
    await ntfy.press(await until(async () => (await ntfy.history(url))[0]), "Allow");
    expect((await pinged).json.findings).toEqual(
      expect.arrayContaining(
        ["ntfy", "ping"].map((check) => expect.objectContaining({ check, level: "ok" })),
      ),
    );
    await ntfy.stop();
    const { findings } = (await doctor()).json;
    expect(findings.find(({ check }) => check === "ntfy")).toMatchObject({ level: "error" });
  });
});
