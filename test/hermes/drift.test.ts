// The fixtures against what the real gateway sends.
import { afterAll, beforeAll, expect, test } from "vitest";
import { shell } from "../../src/cli/demo/scripted-model.js";
import { runs } from "../support/hermes.js";
import { installProbe, probed } from "../support/probe.js";
import { eventsIn, recordingsOf } from "../support/recordings.js";
import { hasScanner, standInScanner } from "../support/scanner.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

/** The recordings of this very release, if there are any. */
const release = ["0.19.0", "0.22.2"].find((each) =>
  runs(
    `import importlib.metadata as m; assert any(d.name.startswith("hermes") and d.version.startswith("${each}") for d in m.distributions())`,
  ),
);
const { exchanges, recorded, recordedStream, recordingNames } = recordingsOf(release);
const againstFixtures = release ? test : () => {};

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.start({
    prepare: (starting) => {
      standInScanner(starting);
      installProbe(starting, 'EXTRA.update(request_id="1", allow_session=True, from_the_future=1)');
    },
  });
});
afterAll(() => stack?.close());

/** Keys and types, to any depth. */
function shapeOf(value) {
  if (Array.isArray(value)) return [...new Set(value.map((item) => JSON.stringify(shapeOf(item))))];
  if (value === null || typeof value !== "object") return value === null ? "null" : typeof value;
  const keys = Object.keys(value).filter((key) => key !== "shonin_id");
  return Object.fromEntries(keys.sort().map((key) => [key, shapeOf(value[key])]));
}

const shapesOf = (items, label) =>
  [...new Set(items.map((item) => `${label(item)} ${JSON.stringify(shapeOf(item))}`))].sort();

againstFixtures("the fixtures' events and replies have the shapes that the gateway sends", async () => {
  const replies: any[] = [];
  const events: any[] = [];
  const call = async (method, path, body?) => {
    const response = await stack.api(method, path, body);
    replies.push({ status: response.status, body: await response.json() });
    return replies.at(-1).body;
  };
  const waitFor = (path, status) =>
    until(async () => (await (await stack.api("GET", path)).json()).status === status);
  for (const name of ["t", "smartdeny", ...(hasScanner() ? ["scanwarn"] : []), "stopped"]) {
    const path = `/v1/runs/${(await call("POST", "/v1/runs", { input: shell(stack.target(name).command) })).run_id}`;
    const stream = await stack.api("GET", `${path}/events`);
    await waitFor(path, "waiting_for_approval");
    const { request_id } = (await call("GET", path)).approval ?? {};
    await call("POST", `${path}/approval`, { choice: "maybe" });
    await call("POST", `${path}/${name === "stopped" ? "stop" : "approval"}`, { choice: "once", request_id });
    events.push(...eventsIn(await stream.text()));
    await call("GET", path);
    await call("POST", `${path}/approval`, { choice: "once" });
  }
  await call("GET", "/v1/runs/run_unknown");
  await call("GET", "/v1/capabilities");
  const stranger = await fetch(`${stack.gateway.url}/v1/capabilities`);
  replies.push({ status: stranger.status, body: await stranger.json() });

  // The recordings of 0.19.0 hold just what is tried here. Of the later ones, only one run does.
  const isWhole = release === "0.19.0";
  const expectSame = (fixtures, real, label) => {
    const expected = shapesOf(fixtures, label);
    expect(shapesOf(real, label)).toEqual(isWhole ? expected : expect.arrayContaining(expected));
  };
  const streams = isWhole ? recordingNames(".sse") : ["run-once"];
  const recordedEvents = streams.flatMap((name) => eventsIn(recordedStream(name)));
  expectSame(recordedEvents, events, ({ event, choices = [] }) => `${event} ${choices}`);
  const recordedReplies = (isWhole ? exchanges() : recorded("run-once").http).map(({ response }) => response);
  expectSame(
    recordedReplies.filter(({ status }) => status !== 429),
    replies,
    ({ status }) => status,
  );
});

test("unknown keywords do no harm, and the fixtures' callbacks have the shapes that it passes", async () => {
  const target = stack.target();
  const conversation = await stack.begin("chat", shell(target.command));
  const ask = await stack.ask(target.command);
  await expect
    .poll(async () => (await stack.phone.call("asks.get", ask)).via)
    .toContain("send_exec_approval");
  await stack.phone.decide(ask, { choice: "once" });
  await stack.finished(conversation);

  expect(target.exists()).toBe(false);
  if (!release) return;

  const names = { pre_approval_request: "pre", post_approval_response: "post" };
  const real = probed(stack).filter((callback) => JSON.stringify(callback).includes(target.command));
  const shape = ({ kind, kw }) => [names[kind] ?? kind, shapeOf(kw)];
  const watched = ["pre_tool_call", "pre", "send_exec_approval", "post", "post_tool_call"];
  const fixture = recorded("chat-once").plugin.filter(({ kind }) => watched.includes(kind));
  expect(fixture.map(shape)).toEqual(real.map(shape));
});

test("more runs can wait than Hermes has threads; chat still works, and the eleventh run is refused", async () => {
  const targets = Array.from({ length: 10 }, () => stack.target());
  const conversations: string[] = [];
  for (const { command } of targets) conversations.push(await stack.begin("run", shell(command)));
  const asks = await Promise.all(targets.map(({ command }) => stack.ask(command)));
  await expect(stack.begin("run", "one more")).rejects.toMatchObject({ code: "rate_limited" });
  const eleventh = await (await stack.api("POST", "/v1/runs", { input: "one more" })).json();
  const fixture = recordingsOf("0.19.0")
    .exchanges()
    .find(({ response }) => response.status === 429).response.body;
  expect(fixture.error.code).toBe(eleventh.error.code);
  expect(await stack.finished(await stack.begin("chat", "hello"))).toContain("scripted");

  await Promise.all(
    asks.map((ask, index) => stack.phone.decide(ask, { choice: index % 2 ? "deny" : "once" })),
  );
  for (const conversation of conversations) await stack.finished(conversation);
  expect(targets.map(({ exists }) => exists())).toEqual(targets.map((_, index) => index % 2 === 1));
});
