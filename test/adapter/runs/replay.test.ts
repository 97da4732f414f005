// The recordings, replayed by msw through the real client, queue and relay.
import fc from "fast-check";
import { HttpResponse, http } from "msw";
import { setupServer } from "msw/node";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { HermesApi } from "../../../src/adapter/runs/api.js";
import type { ShoninClient } from "../../../src/client/index.js";
import { FakePlugin, reportFrame } from "../../support/fake-plugin.js";
import { InProcessBridge } from "../../support/in-process.js";
import {
  eventsIn,
  exchanges,
  recordedStream,
  recordingNames,
  recordingsOf,
} from "../../support/recordings.js";
import { until } from "../../support/scratch.js";

const HERMES = "http://127.0.0.1:1";
const server = setupServer();
let bridge: InProcessBridge;
let phone: ShoninClient;

const reply = ({ response }) => HttpResponse.json(response.body, { status: response.status });
const refusal = (code) => exchanges().find(({ response }) => response.body?.error?.code === code);
const capabilities = exchanges().find(({ request }) => request.path === "/v1/capabilities");

beforeAll(() => server.listen({ onUnhandledRequest: "bypass" }));
afterAll(() => server.close());
beforeEach(async () => {
  server.resetHandlers(http.get(`${HERMES}/v1/capabilities`, () => reply(capabilities)));
  bridge = await new InProcessBridge().start({ url: HERMES, key: "key", timeoutSeconds: 60 });
  phone = await bridge.device();
});
afterEach(() => bridge.close());

/** Starts a recorded run. Its stream stops after each `approval.request` until `resume` is called or it is answered. */
async function replay(
  name,
  edit = (events) => events,
  { recorded, recordedStream } = recordingsOf("0.19.0"),
) {
  const [started, waiting] = recorded(name).http.filter(({ request }) => request.path.startsWith("/v1/runs"));
  const events = edit(eventsIn(recordedStream(name)));
  const run = { posted: [] as any[], state: waiting.response.body, answer: null as any, resume };
  let stream: ReadableStreamDefaultController;
  function resume() {
    while (events.length > 0) {
      const event = events.shift();
      stream.enqueue(new TextEncoder().encode(`data: ${JSON.stringify(event)}\n\n`));
      if (event.event === "approval.request" && events[0]?.event !== "approval.request") return;
    }
    stream.close();
  }
  const base = `${HERMES}/v1/runs/${started.response.body.run_id}`;
  server.use(
    http.post(`${HERMES}/v1/runs`, () => reply(started)),
    http.get(base, () => HttpResponse.json(run.state)),
    http.get(`${base}/events`, () => {
      const start = (controller) => {
        stream = controller;
        resume();
      };
      return new HttpResponse(new ReadableStream({ start }));
    }),
    http.post(`${base}/approval`, async ({ request }) => {
      run.posted.push(await request.json());
      if (run.answer) return run.answer();
      resume();
      return reply(
        recorded(name).http.find(
          ({ request, response }) => request.path.endsWith("/approval") && response.status === 200,
        ),
      );
    }),
  );
  await phone.call("runs.start", { text: "go" });
  return { run, ask: await until(() => phone.asks[0]) };
}

const closed = (ask) =>
  until(async () => (await phone.call("log.list", {})).asks.find(({ id }) => id === ask.id));

test.each([
  ["run-once", ["once", "session", "always", "deny"], "once"],
  ["run-deny", ["once", "session", "always", "deny"], "deny"],
  ["run-no-permanent", ["once", "session", "deny"], "session"],
  ["run-execute-code", ["once", "session", "always", "deny"], "once"],
] as const)("%s has its choices verbatim, and its answer is relayed once", async (name, choices, choice) => {
  const { run, ask } = await replay(name);
  expect(ask).toMatchObject({ choices, offered: choices, via: ["run_events"] });
  expect(phone.runs).toMatchObject([{ status: "waiting_for_approval" }]);
  expect(await phone.decide(ask, { choice })).toMatchObject({ choice, by: { name: "phone" } });
  await expect.poll(() => phone.runs).toMatchObject([{ status: "completed" }]);
  expect(await phone.decide(ask, { choice })).toMatchObject({ choice });
  expect(run.posted).toEqual([{ choice }]);
});

test("always, which Hermes would accept for a smart-denied ask, is never sent", async () => {
  const { run, ask } = await replay("run-smart-denied");
  expect(ask.choices).toEqual(["once", "deny"]);
  await expect(phone.decide(ask, { choice: "always" })).rejects.toMatchObject({ code: "not_offered" });
  expect(run.posted).toEqual([]);
});

test.each([
  ["run-masked-substitution", "redacted"],
  ["run-gated-write", "unreadable"],
])("%s, which does not hold the whole call, can only be denied", async (name, denyOnly) => {
  const { run, ask } = await replay(name);
  expect(ask).toMatchObject({ offered: ["deny"], card: { denyOnly } });
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "undecidable" });
  expect(run.posted).toEqual([]);
});

test("an answer for an ask that is over is not sent, so it cannot meet the next one", async () => {
  const { run, ask } = await replay("run-late-answer");
  run.resume();
  await closed(ask);
  const next = await until(() => phone.asks[0]);
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ status: 409 });
  expect([run.posted, phone.asks]).toEqual([[], [next]]);
});

test("a stop closes the card as stopped, and an allow that follows it is not sent", async () => {
  const { run, ask } = await replay("run-stopped");
  run.state = { ...run.state, status: "stopping" };
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
  expect([run.posted, await closed(ask)]).toMatchObject([[], { state: "cancelled", cause: "stopped" }]);
});

test("another client's answer closes the card and says so", async () => {
  const { run, ask } = await replay("run-once");
  run.resume();
  expect(await closed(ask)).toMatchObject({
    state: "allowed",
    by: { kind: "source" },
    cause: "answered_at_source",
  });
});

const twice = ([started, asked, responded, ...rest]) => [
  started,
  asked,
  asked,
  { ...responded, resolved: 2 },
  ...rest,
];

test("only a run's oldest ask can be answered, and denying all sends resolve_all", async () => {
  const { run } = await replay("run-deny", twice);
  const asks = await until(() => phone.asks.length === 2 && phone.asks);
  await expect(phone.decide(asks[1], { choice: "deny" })).rejects.toMatchObject({ code: "not_oldest" });
  const results = await phone.decideAll(asks, { choice: "deny" });
  expect(results.map(({ ask }) => [ask?.state, ask?.by?.name])).toEqual(Array(2).fill(["denied", "phone"]));
  expect(run.posted).toEqual([{ choice: "deny", resolve_all: true }]);
});

test("a sibling tool that finishes leaves the ask open", async () => {
  const sibling = ([started, asked, ...rest]) => [
    started,
    started,
    asked,
    { event: "tool.completed" },
    asked,
    ...rest,
  ];
  const { run, ask } = await replay("run-once", sibling);
  run.resume();
  await expect.poll(() => phone.asks.length).toBe(2);
  expect(phone.asks[0]).toEqual(ask);
});

test.each([
  ["invalid_approval_choice", "gateway_error", "waiting"],
  ["invalid_api_key", "gateway_error", "waiting"],
  ["rate_limit_exceeded", "rate_limited", "waiting"],
  ["approval_not_pending", "cancelled", "cancelled"],
  ["approval_not_active", "cancelled", "cancelled"],
  ["run_not_found", "cancelled", "cancelled"],
])("Hermes's %s gives %s, and leaves the ask %s", async (hermesCode, code, state) => {
  const { run, ask } = await replay("run-once");
  run.answer = () => reply(refusal(hermesCode));
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({
    code,
    details: { ask: { state, choice: null } },
  });
});

test("a proxy's 502 is an unknown outcome; the answer is not sent again, and the stream settles it", async () => {
  const { run, ask } = await replay("run-once");
  run.answer = () => new HttpResponse("Bad Gateway", { status: 502 });
  await expect(phone.decide(ask, { choice: "once" })).rejects.toMatchObject({ code: "outcome_unknown" });
  run.resume();
  expect(await closed(ask)).toMatchObject({ state: "allowed", by: { name: "phone" } });
  expect(run.posted).toHaveLength(1);
});

describe("where events carry request ids", () => {
  const answered = (body) => () => HttpResponse.json({ choice: "once", resolved: 1, ...body });

  /** A run of 0.22.2 in which the asks A, B and C wait at once. */
  async function threeAsks(reshape = (asked, id) => ({ ...asked, request_id: id })) {
    const edit = ([started, asked, , ...rest]) => [
      started,
      ...["A", "B", "C"].map((id) => reshape(asked, id)),
      ...rest,
    ];
    const { run } = await replay("run-once", edit, recordingsOf("0.22.2"));
    return { run, asks: await until(() => phone.asks.length === 3 && phone.asks) };
  }

  test("the recorded run is answered by its id", async () => {
    const later = recordingsOf("0.22.2");
    const { run, ask } = await replay("run-once", undefined, later);
    expect(await phone.decide(ask, { choice: "once" })).toMatchObject({
      state: "allowed",
      by: { name: "phone" },
    });
    expect(run.posted).toEqual([
      { choice: "once", request_id: eventsIn(later.recordedStream("run-once"))[1].request_id },
    ]);
  });

  test.each([
    ["echoes the id", { request_id: "A" }, "allowed"],
    ["ignores the id, as 0.20.1 does", {}, "not_oldest"],
  ])("a newer ask is answerable only after an echo: a Hermes that %s", async (_, echo, outcome) => {
    const { run, asks } = await threeAsks();
    await expect(phone.decide(asks[2], { choice: "once" })).rejects.toMatchObject({ code: "not_oldest" });
    run.answer = answered(echo);
    await phone.decide(asks[0], { choice: "once" });
    run.answer = answered({ request_id: "C" });
    const result = await phone.decide(asks[2], { choice: "once" }).catch((error) => error);
    expect(result.code ?? result.state).toBe(outcome);
    expect(run.posted.map(({ request_id }) => request_id)).toEqual(
      outcome === "allowed" ? ["A", "C"] : ["A"],
    );
    expect((await phone.call("asks.get", asks[1])).state).toBe("waiting");
  });

  test("an id that is no longer pending closes that ask alone", async () => {
    const { run, asks } = await threeAsks();
    run.answer = () => reply(refusal("approval_not_pending"));
    await expect(phone.decide(asks[0], { choice: "once" })).rejects.toMatchObject({ code: "cancelled" });
    expect(await phone.call("asks.list", {})).toEqual(asks.slice(1));
  });

  test("another client's answer by id closes the ask that it names", async () => {
    const edit = ([started, asked, responded]) => [
      started,
      { ...asked, request_id: "A" },
      asked,
      responded,
      { ...asked, request_id: "C" },
    ];
    const { run } = await replay("run-once", edit, recordingsOf("0.22.2"));
    const [a, b] = await until(() => phone.asks.length === 2 && phone.asks);
    run.resume();
    expect(await closed(b)).toMatchObject({ state: "allowed", by: { kind: "source" } });
    expect((await phone.call("asks.get", a)).state).toBe("waiting");
  });

  // Written from the source of 0.23, which has not been recorded.
  test("in the newer form nothing can be allowed, and the gateway and the card say why", async () => {
    const features = { ...capabilities.response.body.features, run_unknown_resolution: true };
    server.use(http.get(`${HERMES}/v1/capabilities`, () => HttpResponse.json({ features })));
    await bridge.close();
    bridge = await new InProcessBridge().start({ url: HERMES, key: "key", timeoutSeconds: 60 });
    phone = await bridge.device();
    expect(phone.gateways[0].problems.join()).toContain("can only be denied");

    const newer = ({ event, command, description, choices }, prompt_id) => ({
      event,
      command,
      description,
      choices,
      prompt_id,
      execution_generation: 3,
    });
    const { run, asks } = await threeAsks(newer);
    expect(asks[1]).toMatchObject({
      offered: ["deny"],
      shown: expect.stringContaining("Without the plugin"),
    });
    await expect(phone.decide(asks[1], { choice: "once" })).rejects.toMatchObject({ code: "undecidable" });
    run.answer = () => HttpResponse.json({ status: "resolved", prompt_id: "B" });
    expect(await phone.decide(asks[1], { choice: "deny" })).toMatchObject({ state: "denied" });
    expect(run.posted).toEqual([{ choice: "deny", request_id: "B", execution_generation: 3 }]);
    expect(await phone.call("asks.list", {})).toEqual([asks[0], asks[2]]);
  });
});

test("with the plugin, the newer form of a run's approval joins the plugin's card", async () => {
  const api = { url: HERMES, key: "key", local: false };
  const plugin = await FakePlugin.link(bridge, { api, replay: [reportFrame("rm -rf a", { key: "P" })] });
  const gateway = (await until(() => phone.gateways.find(({ plugin }) => plugin))).id;
  const events = [
    { event: "approval.request", prompt_id: "P", execution_generation: 0 },
    { event: "run.completed" },
  ];
  server.use(
    http.post(`${HERMES}/v1/runs`, () => HttpResponse.json({ run_id: "run_1" })),
    http.get(
      `${HERMES}/v1/runs/run_1/events`,
      () => new HttpResponse(events.map((each) => `data: ${JSON.stringify(each)}\n\n`).join("")),
    ),
  );
  await phone.call("runs.start", { gateway, text: "go" });
  await expect.poll(() => phone.runs).toMatchObject([{ status: "completed" }]);
  expect(phone.asks).toMatchObject([{ via: ["hook", "run_events"] }]);
  plugin.socket.close();
});

test("a Hermes that cannot take approvals is refused at the start", async () => {
  server.use(
    http.get(`${HERMES}/v1/capabilities`, () => HttpResponse.json({ features: { approval_events: true } })),
  );
  const second = new InProcessBridge();
  await expect(second.start({ url: HERMES, key: "key", timeoutSeconds: 60 })).rejects.toThrow(
    "lacks run_approval_response",
  );
  await second.close();
});

test("a stream gives the same events wherever its bytes are split", async () => {
  const streams = recordingNames(".sse").map((name) => recordedStream(name).replaceAll("project", "計画😀"));
  const splitting = fc.asyncProperty(
    fc.constantFrom(...streams),
    fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }),
    async (text, sizes) => {
      const bytes = Buffer.from(text);
      const chunks: Buffer[] = [];
      for (let at = 0; at < bytes.length; at += chunks.at(-1)?.length ?? 0)
        chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
      server.use(
        http.get(`${HERMES}/v1/runs/r/events`, () => new HttpResponse((ReadableStream as any).from(chunks))),
      );
      const events: unknown[] = [];
      for await (const event of new HermesApi(HERMES, "key").events("r", new AbortController().signal))
        events.push(event);
      expect(eventsIn(text)).toMatchObject(events);
      expect(events).toHaveLength(eventsIn(text).length);
      expect(JSON.stringify(events)).not.toContain("\ufffd");
    },
  );
  await fc.assert(splitting, { seed: 19, numRuns: 60 });
});
