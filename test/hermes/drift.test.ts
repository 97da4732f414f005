// The fixtures against what the real gateway sends.
import { afterAll, beforeAll, expect, test } from "vitest";
import { shell } from "../../src/demo/scripted-model.js";
import { installProbe, probed } from "../support/probe.js";
import { eventsIn, exchanges, recorded, recordedStream, recordingNames } from "../support/recordings.js";
import { standInScanner } from "../support/scanner.js";
import { until } from "../support/scratch.js";
import { Stack } from "../support/stack.js";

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

test("the fixtures' events and replies have the shapes that the gateway sends", async () => {
  const replies: any[] = [];
  const events: any[] = [];
  const call = async (method, path, body?) => {
    const response = await stack.api(method, path, body);
    replies.push({ status: response.status, body: await response.json() });
    return replies.at(-1).body;
  };
  const waitFor = (path, status) =>
    until(async () => (await (await stack.api("GET", path)).json()).status === status);
  for (const name of ["t", "smartdeny", "scanwarn", "stopped"]) {
    const path = `/v1/runs/${(await call("POST", "/v1/runs", { input: shell(stack.target(name).command) })).run_id}`;
    const stream = await stack.api("GET", `${path}/events`);
    await waitFor(path, "waiting_for_approval");
    await call("GET", path);
    await call("POST", `${path}/approval`, { choice: "maybe" });
    await call("POST", `${path}/${name === "stopped" ? "stop" : "approval"}`, { choice: "once" });
    events.push(...eventsIn(await stream.text()));
    await call("GET", path);
    await call("POST", `${path}/approval`, { choice: "once" });
  }
  await call("GET", "/v1/runs/run_unknown");
  await call("GET", "/v1/capabilities");
  const stranger = await fetch(`${stack.gateway.url}/v1/capabilities`);
  replies.push({ status: stranger.status, body: await stranger.json() });

  const recordedEvents = recordingNames(".sse").flatMap((name) => eventsIn(recordedStream(name)));
  const eventName = ({ event, choices = [] }) => `${event} ${choices}`;
  expect(shapesOf(recordedEvents, eventName)).toEqual(shapesOf(events, eventName));
  const recordedReplies = exchanges().flatMap(({ response }) => (response.status === 429 ? [] : [response]));
  expect(shapesOf(recordedReplies, ({ status }) => status)).toEqual(
    shapesOf(replies, ({ status }) => status),
  );
});

test("the fixtures' callbacks have the shapes that it passes, and unknown keywords do no harm", async () => {
  const target = stack.target();
  const conversation = await stack.begin("chat", shell(target.command));
  const ask = await stack.ask(target.command);
  await expect
    .poll(async () => (await stack.phone.call("asks.get", ask)).via)
    .toContain("send_exec_approval");
  await stack.phone.decide(ask, { choice: "once" });
  await stack.finished(conversation);

  const names = { pre_approval_request: "pre", post_approval_response: "post" };
  const real = probed(stack).filter((callback) => JSON.stringify(callback).includes(target.command));
  const fixture = recorded("chat-once").plugin.filter(({ kw }) => kw);
  const shape = ({ kind, kw }) => [names[kind] ?? kind, shapeOf(kw)];
  expect(fixture.map(shape)).toEqual(real.map(shape));
});

test("more runs can wait than Hermes has threads; chat still works, and the eleventh run is refused", async () => {
  const targets = Array.from({ length: 10 }, () => stack.target());
  const conversations: string[] = [];
  for (const { command } of targets) conversations.push(await stack.begin("run", shell(command)));
  const asks = await Promise.all(targets.map(({ command }) => stack.ask(command)));
  await expect(stack.begin("run", "one more")).rejects.toMatchObject({ code: "rate_limited" });
  const eleventh = await (await stack.api("POST", "/v1/runs", { input: "one more" })).json();
  const fixture = exchanges().find(({ response }) => response.status === 429).response.body;
  expect(fixture).toEqual(eleventh);
  expect(await stack.finished(await stack.begin("chat", "hello"))).toContain("scripted");

  await Promise.all(
    asks.map((ask, index) => stack.phone.decide(ask, { choice: index % 2 ? "deny" : "once" })),
  );
  for (const conversation of conversations) await stack.finished(conversation);
  expect(targets.map(({ exists }) => exists())).toEqual(targets.map((_, index) => index % 2 === 1));
});
