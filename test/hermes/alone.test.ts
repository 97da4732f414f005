// What an unattended call does with the plugin, held against what it does on a Hermes that has none.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { freePort, ScratchGateway } from "../../src/cli/demo/gateway.js";
import { script } from "../../src/cli/demo/scripted-model.js";
import { writeAtomically } from "../../src/home/files.js";
import { resultOf, venv } from "../support/hermes.js";
import { scratchFolder } from "../support/scratch.js";
import { Stack } from "../support/stack.js";
import { API, AUTOMATIC, automaticConfig, post } from "./sources.js";

const SOURCES = {
  completions: async (gateway, text) => void API.completions(gateway, text).catch(() => {}),
  run: (gateway, input) => post(gateway, "/v1/runs", { input }),
  webhook: AUTOMATIC.webhook,
  cron: AUTOMATIC.cron,
  query: AUTOMATIC.query,
};
const EXTRA = ["platforms", "shonin", "extra"];

const alone = new Stack();
let stack: Stack;
let serial = 0;
const cards: any[] = [];

beforeAll(async () => {
  // Where it waits for nobody, Hermes alone gives up after this long.
  const config = { ...(await automaticConfig()), approvals: { timeout: 1, deny: ["*forbidden*"] } };
  alone.gateway = await ScratchGateway.create({ home: scratchFolder(), venv, config });
  await alone.gateway.start();
  const approvals = { deny: ["*forbidden*"] };
  stack = await Stack.start({
    setup: { gate: ["write_file"] },
    config: { ...(await automaticConfig()), approvals },
  });
  stack.phone.on("ask", (ask) => {
    if (ask.state !== "waiting" || cards.some(({ id }) => id === ask.id)) return;
    cards.push(ask);
    void stack.phone.decide(ask, { choice: "deny" });
  });
});
afterAll(async () => {
  await alone.close();
  await stack?.close();
});

/** Each call leaves a file if it runs. The scripted reviewer approves whatever holds `smartapprove`. */
const CALLS = {
  flagged: (path) => ["terminal", { command: `touch ${path}; rm -rf ${path}.d` }],
  reviewed: (path) => ["terminal", { command: `touch ${path}; rm -rf ${path}.smartapprove` }],
  script: (path) => ["execute_code", { code: `smartapprove = open(${JSON.stringify(path)}, "w")` }],
  refused: (path) => ["terminal", { command: `touch ${path}; rm -rf ${path}.forbidden` }],
  gated: (path) => ["write_file", { path, content: "x" }],
  shonin: (path) => ["terminal", { command: `echo shonin pair > ${path}` }],
};

/** Makes these calls in one turn, and says of each whether it ran, raised a card, or was blocked. */
async function outcomes({ gateway }: Stack, source, names: string[]) {
  const paths = names.map((name) => join(gateway.workspace, `${name}-${++serial}x`));
  await SOURCES[source](gateway, script(...names.map((name, index) => CALLS[name](paths[index]))));
  await resultOf(gateway, paths.at(-1));
  const outcomeAt = (path) =>
    existsSync(path) ? "ran" : cards.some(({ shown }) => shown.includes(path)) ? "card" : "blocked";
  return Object.fromEntries(names.map((name, index) => [name, outcomeAt(paths[index])]));
}

const askedInstead = (outcomes) =>
  Object.fromEntries(
    Object.entries(outcomes).map(([name, outcome]) => [name, outcome === "ran" ? "ran" : "card"]),
  );

test.each(Object.keys(SOURCES))(
  "%s: what Hermes would block raises a card though its reviewer approves, and what it would run or refuse does not",
  async (source) => {
    const names = ["flagged", "reviewed", "script"];
    const [without, ours] = await Promise.all([
      outcomes(alone, source, [...names, "refused"]),
      outcomes(stack, source, [...names, "refused"]),
    ]);
    expect(without).toMatchObject({ flagged: "blocked", refused: "blocked" });
    expect(ours).toEqual({ ...askedInstead(without), refused: "blocked" });
  },
);

describe("where Hermes is set to approve unattended calls", () => {
  const setModes = (mode) => {
    for (const each of [alone, stack])
      for (const key of ["cron_mode", "single_query_mode", "unattended_mode"])
        each.configure(["approvals", key], mode);
  };
  beforeAll(() => setModes("approve"));
  afterAll(() => setModes("deny"));

  test.each(["completions", "cron", "query"])(
    "%s: only gated calls and those that touch Shōnin gain a card",
    async (source) => {
      const [without, ours] = await Promise.all([
        outcomes(alone, source, ["flagged", "script"]),
        outcomes(stack, source, ["flagged", "script", "gated", "shonin"]),
      ]);
      expect(ours).toEqual({ ...askedInstead(without), gated: "card", shonin: "card" });
    },
  );

  describe("and nobody can be asked", () => {
    const file = () => join(stack.gateway.home, "config.yaml");
    let config: string;
    beforeAll(() => {
      config = readFileSync(file(), "utf8");
    });
    afterEach(() => writeAtomically(file(), config));

    // A card would be denied at once, and a wait would outlast the test.
    test.each([
      ["the flag is off", async () => stack.configure([...EXTRA, "ask_unattended"], false)],
      [
        "the settings are those of an earlier setup",
        async () => stack.configure([...EXTRA, "ask_unattended"], null),
      ],
      [
        "no bridge answers",
        async () => stack.configure([...EXTRA, "url"], `http://127.0.0.1:${await freePort()}`),
      ],
    ])("because %s, a job goes as on Hermes alone, and its gated calls are blocked", async (_, spoil) => {
      await spoil();
      stack.configure(["approvals", "cron_mode"], "deny");
      const all = ["flagged", "gated", "shonin"];
      expect(await outcomes(stack, "cron", all)).toEqual({
        flagged: "blocked",
        gated: "blocked",
        shonin: "blocked",
      });
      stack.configure(["approvals", "cron_mode"], "approve");
      expect(await outcomes(stack, "cron", ["script", "gated", "shonin"])).toEqual({
        script: "ran",
        gated: "blocked",
        shonin: "blocked",
      });
    });
  });
});

test("with no device paired, calls are blocked at once, and logged", async () => {
  // A device that revokes itself loses its connection before the reply.
  await stack.phone.call("devices.revoke", { id: stack.phone.me?.id }).catch(() => {});
  expect(await stack.bridge.host().call("devices.list", {})).toEqual([]);
  for (const source of ["completions", "cron"]) {
    expect(await outcomes(stack, source, ["flagged", "gated"])).toEqual({
      flagged: "blocked",
      gated: "blocked",
    });
  }
  const tablet = await stack.bridge.device("tablet");
  const { asks } = await tablet.call("log.list", { limit: 4 });
  expect(asks.map(({ state, cause }) => `${state} ${cause}`)).toEqual(Array(4).fill("blocked nobody_to_ask"));
});
