// Faults around the real gateway. Whatever happens, the log must match what happened on disk.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { script, shell } from "../../src/cli/demo/scripted-model.js";
import { homeFiles } from "../../src/home/paths.js";
import { startProxy } from "../support/proxy.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

const STAGES = ["before the ask", "waiting", "decision sent", "relaying", "applied", "confirmed"];
const KILLS = Number(process.env.SHONIN_KILLS ?? STAGES.length);
/** A round's number settles its stage, choice and delay, so a long run can be made in parts. */
const FIRST_ROUND = Number(process.env.SHONIN_FIRST_SEED ?? 0);
const EXPIRY_RACES = Number(process.env.SHONIN_EXPIRY_RACES ?? 6);

let stack: Stack;
let link: Awaited<ReturnType<typeof startProxy>>;
let api: Awaited<ReturnType<typeof startProxy>>;

beforeAll(async () => {
  stack = await Stack.start({
    serve: [],
    prepare: async (starting: Stack) => {
      link = await startProxy(() => starting.bridge.url);
      api = await startProxy(() => starting.gateway.url);
      const extra = {
        url: link.url,
        token_file: homeFiles(starting.bridge.home).sourceToken,
        api_url: api.url,
      };
      starting.configure(["platforms", "shonin", "extra"], extra);
    },
  });
});
afterAll(async () => {
  await stack?.close();
  for (const proxy of [link, api]) proxy?.close();
});

/** A command that Hermes asks about, and that counts how often it ran. */
function counted() {
  const { path, command } = stack.target();
  const tally = `${path}.tally`;
  return {
    command: `printf x >> ${tally}; ${command}`,
    runs: () => (existsSync(tally) ? readFileSync(tally).length : 0),
  };
}

/** Waits for the turn to end in Hermes itself, then holds the one log row against the disk. */
async function reckon(job) {
  const row = await stack.logged(job.command);
  const results = () =>
    stack.gateway.model.requests.filter(({ messages }) => messages.at(-1)?.role === "tool");
  await until(
    () => results().some(({ messages }) => JSON.stringify(messages.at(-2)).includes(job.command)),
    "the tool's result",
  );
  expect(job.runs()).toBe(row.state === "allowed" ? 1 : 0);
  expect((await stack.phone.call("log.list", { text: job.command })).asks).toEqual([row]);
  return row;
}

async function reconnected() {
  await stack.phone.refresh();
  await stack.linked();
}

test(`kill -9 of the bridge at each stage of a decision, ${KILLS} times`, {
  timeout: 120_000 + KILLS * 20_000,
}, async () => {
  for (let round = FIRST_ROUND; round < FIRST_ROUND + KILLS; round++) {
    const [stage, lap] = [STAGES[round % STAGES.length], Math.floor(round / STAGES.length)];
    const choice = (round + lap) % 3 === 2 ? "deny" : "once";
    const job = counted();
    let ask: any;
    let told: Promise<any> | undefined;
    if (stage === "before the ask") {
      await stack.bridge.kill();
      const { run_id } = await (await stack.api("POST", "/v1/runs", { input: shell(job.command) })).json();
      await until(
        async () =>
          (await (await stack.api("GET", `/v1/runs/${run_id}`)).json()).status === "waiting_for_approval",
      );
    } else {
      await stack.begin((round + lap) % 2 ? "chat" : "run", shell(job.command));
      ask = await stack.ask(job.command);
      if (stage === "relaying" || stage === "applied")
        link.freeze("", stage === "relaying" ? "both" : "from client");
      if (stage !== "waiting") told = stack.phone.decide(ask, { choice }).catch((error) => error);
      // Each lap kills a little later in the few milliseconds that a decision takes.
      if (stage === "decision sent") await sleep(lap % 8);
      if (stage === "relaying" || stage === "applied")
        await until(() => stack.phone.asks[0]?.state === "relaying");
      if (stage === "applied" && choice === "once") await until(job.runs);
      if (stage === "confirmed") await told;
      await stack.bridge.kill();
    }
    link.cut();
    await stack.bridge.serve();
    await reconnected();

    const now = await until(async () => {
      const found = ask ? await stack.phone.call("asks.get", ask) : await stack.ask(job.command);
      return found.state !== "unknown" && found;
    });
    if (ask) expect([now.id, now.seq, now.digest]).toEqual([ask.id, ask.seq, ask.digest]);
    if (now.state === "waiting") expect([job.runs(), (await told)?.state]).toEqual([0, undefined]);
    // Sending it again is safe, whether or not the first one counted.
    await stack.phone.decide(now, { choice });
    expect(await reckon(job)).toMatchObject({ choice, by: { name: "phone" } });
    if (process.env.SHONIN_KILLS) console.log(`Round ${round} held: ${stage}, ${choice}`);
  }
  expect((await stack.bridge.cli("verify", "--json")).json.entries).toBe(KILLS);
});

test("of two devices that race, one wins, and the other learns who", async () => {
  const tablet = await stack.bridge.device("tablet");
  for (let round = 0; round < 4; round++) {
    const job = counted();
    await stack.begin("run", shell(job.command));
    const ask = await stack.ask(job.command);
    const signed = [
      await stack.phone.sign(ask, { choice: "once" }),
      await tablet.sign(ask, { choice: "deny" }),
    ];
    const order = round % 2 ? [0, 1] : [1, 0];
    const results = await Promise.allSettled(
      order.map((index) => [stack.phone, tablet][index].call("asks.decide", signed[index])),
    );
    const row = await reckon(job);
    expect(results.find(({ status }) => status === "fulfilled")).toMatchObject({ value: row });
    expect(results.find(({ status }) => status === "rejected")).toMatchObject({
      reason: { code: "already_decided", details: { ask: row } },
    });
  }
});

test("an answer at the instant of expiry either runs and says so, or does neither", {
  timeout: 120_000 + EXPIRY_RACES * 5000,
}, async () => {
  stack.configure(["approvals", "timeout"], 2);
  const race = async (index) => {
    const job = counted();
    await stack.begin("chat", shell(job.command));
    const ask = await until(
      async () =>
        stack.phone.asks.find(({ shown }) => shown.includes(job.command)) ??
        (await stack.phone.call("log.list", { text: job.command })).asks[0],
    );
    await sleep(Date.parse(ask.expiresAt) - Date.now() + ((index * 7) % 40) - 10);
    const told = await stack.phone.decide(ask, { choice: "once" }).catch((error) => error);
    const { state } = await reckon(job);
    expect(told.state ?? told.code).toBe(state);
    return state;
  };
  const states: string[] = [];
  while (states.length < EXPIRY_RACES)
    states.push(...(await Promise.all([0, 1, 2].map((each) => race(states.length + each)))));
  stack.configure(["approvals", "timeout"], 120);
  expect(states.filter((state) => state !== "allowed" && state !== "expired")).toEqual([]);
  if (process.env.SHONIN_EXPIRY_RACES)
    console.log(states.filter((state) => state === "allowed").length, "allowed");
});

test.each(["cut", "freeze"] as const)(
  "after a %s of the run's stream, its ask still appears, and the run goes on",
  async (fault) => {
    const [job, gate] = [counted(), join(stack.gateway.workspace, `go-${fault}`)];
    const steps = [`until [ -e ${gate} ]; do sleep 0.05; done`, job.command];
    api.cut();
    const conversation = await stack.begin(
      "run",
      script(...steps.map((command): any => ["terminal", { command }])),
    );
    await expect.poll(() => api.count("/events")).toBe(1);
    api[fault]("/events");
    mkdirSync(gate);
    const ask = await stack.ask(job.command);
    const status = () => stack.phone.runs.find((run) => run.conversation === conversation)?.status;
    await expect.poll(status).toBe("waiting_for_approval");
    await stack.phone.decide(ask, { choice: "once" });
    expect((await reckon(job)).state).toBe("allowed");
    api.cut("/events");
    await expect.poll(status).toBe("completed");
  },
);

test("a decision sent down a half-open link is unknown, runs nothing, and can be given again", async () => {
  const job = counted();
  await stack.begin("chat", shell(job.command));
  const ask = await stack.ask(job.command);
  link.freeze();
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({
    code: "outcome_unknown",
  });
  expect((await stack.ask(job.command)).id).toBe(ask.id);
  expect(job.runs()).toBe(0);
  await stack.phone.decide(ask, { choice: "once" });
  expect((await reckon(job)).state).toBe("allowed");
});

test("an answer to all that comes while the link is down waits for the gateway", async () => {
  const job = counted();
  await stack.begin("run", shell(job.command));
  const ask = await stack.ask(job.command);
  const unlinked = new Promise((resolve) =>
    stack.phone.on("gateway", ({ linked }) => linked || resolve(null)),
  );
  link.cut();
  await unlinked;
  expect(await stack.phone.decideAll([ask], { choice: "once" })).toMatchObject([{ error: null }]);
  expect((await reckon(job)).state).toBe("allowed");
});

test("an ask that expires while the bridge is down is logged with the wait that it had", async () => {
  stack.configure(["approvals", "timeout"], 1);
  const job = counted();
  await stack.bridge.kill();
  const { run_id } = await (await stack.api("POST", "/v1/runs", { input: shell(job.command) })).json();
  await (await stack.api("GET", `/v1/runs/${run_id}/events`)).text();
  const endedBy = Date.now();
  stack.configure(["approvals", "timeout"], 120);
  await stack.bridge.serve();
  await reconnected();
  const { state, createdAt, waitedMs } = await reckon(job);
  expect(state).toBe("expired");
  expect(waitedMs).toBeGreaterThanOrEqual(1000);
  expect(Date.parse(createdAt) + waitedMs).toBeLessThanOrEqual(endedBy);
});

test("a gateway that is killed has its asks cancelled at its next boot, and nothing runs", async () => {
  const job = counted();
  const conversation = await stack.begin("run", shell(job.command));
  const ask = await stack.ask(job.command);
  await stack.gateway.stop("SIGKILL");
  await expect.poll(() => stack.phone.gateways).toMatchObject([{ linked: false }]);
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "source_offline" });
  await stack.gateway.start();
  expect(await stack.closed(ask)).toMatchObject({
    state: "cancelled",
    cause: "source_restarted",
    choice: null,
  });
  await expect(stack.phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
  await expect
    .poll(() => stack.phone.runs.find((run) => run.conversation === conversation)?.status)
    .toBe("cancelled");
  expect(job.runs()).toBe(0);
});
