// The relay's handling of messages, with no process and no bridge.

import fc from "fast-check";
import { expect, test } from "vitest";
import { Exchange, type Step } from "../../../src/agents/acp/exchange.js";
import { Lines } from "../../../src/agents/acp/lines.js";
import { reportFor } from "../../../src/agents/acp/report.js";
import { agentIdOf } from "../../../src/agents/profiles/acp.js";
import { Call } from "../../../src/protocol/call.js";
import { fixture } from "../support.js";

const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({
  optionId: `the ${kind}`,
  kind,
}));
const SHELL = { toolCallId: "c", kind: "execute", rawInput: { command: "ls" } };

const line = (message) => Buffer.from(`${typeof message === "string" ? message : JSON.stringify(message)}\n`);
const request = (id, toolCall: object = SHELL, options: unknown = OPTIONS) =>
  line({ id, method: "session/request_permission", params: { sessionId: "s", toolCall, options } });
const picking = (id, kind) =>
  line({ id, result: { outcome: { outcome: "selected", optionId: `the ${kind}` } } });
const only = (steps: Step[], type: Step["type"]): any[] => steps.filter((step) => step.type === type);
const sent = (steps: Step[], to: string) =>
  only(steps, "send").flatMap((step) => (step.to === to ? JSON.parse(step.line) : []));

/** The steps for all that the agent sent in a recording, in a session in /home/me/project. */
function play(agent: string, messages: any[]) {
  const exchange = new Exchange(agent);
  const { sessionId } = messages[0].params;
  exchange.fromEditor(line({ id: "new", method: "session/new", params: { cwd: "/home/me/project" } }));
  exchange.fromAgent(line({ id: "new", result: { sessionId } }));
  return messages.flatMap((message) => exchange.fromAgent(line(message)));
}

const recorded = (file: string, name: string) =>
  fixture(`acp/${file}`)[name].flatMap((each) =>
    each.dir ? (each.dir === "agent>editor" ? each.msg : []) : each,
  );

test("OpenCode's card has the folder and the arguments that its request leaves out", () => {
  const file = "opencode-arguments-missing-from-the-ask";
  const shell = only(play("opencode", recorded(file, "a shell call with a workdir")), "raise");
  expect(shell).toMatchObject([
    {
      mayGrow: false,
      use: { tool: "bash", kind: "shell", runsIn: "/home/me/project/sub", inexact: undefined },
    },
  ]);
  const steps = play("opencode", recorded(file, "an MCP call"));
  const [early, late] = only(steps, "raise");
  expect(early).toMatchObject({ mayGrow: true, use: { inexact: true } });
  expect(only(steps, "close")[0].card).toBe(early.card);
  expect(late.use).toMatchObject({ tool: "notes_save", input: { text: "hi" }, inexact: undefined });
});

test.each([
  ["qwen-code", undefined, "write_file"],
  ["gemini-cli", true, "edit"],
])("%s's write has its diff, and its MCP call its name", (name, inexact, tool) => {
  expect(only(play(name, recorded(name, "other requests")), "raise")).toMatchObject([
    { use: { tool, kind: "edit", inexact }, diffs: [{ after: "hello\n" }] },
    { use: { tool: "mcp__notes__save", kind: undefined, inexact } },
  ]);
});

test("two tools with no name and the same arguments never look the same", () => {
  const [first, second] = ["Archive", "Purge"].map((title) => {
    const toolCall = { toolCallId: "c", kind: "read", title, rawInput: { id: 7 } };
    return only(new Exchange("x").fromAgent(request(0, toolCall)), "raise")[0].use;
  });
  expect(first).not.toEqual(second);
});

test("a call does not take on the arguments of an earlier one with its id", () => {
  const exchange = new Exchange("x");
  exchange.decide(only(exchange.fromAgent(request(0)), "raise")[0].card, "allow");
  const [{ use }] = only(exchange.fromAgent(request(1, { toolCallId: "c", title: "Purge" })), "raise");
  expect([use.inexact, use.input]).toEqual([true, { title: "Purge" }]);
});

test("OpenCode's request alone is inexact, under any name", () => {
  const [{ use }] = only(new Exchange("opencode", "mine").fromAgent(request(0)), "raise");
  expect(use.inexact).toBe(true);
});

test("a decision on a card that has been replaced does nothing", () => {
  const exchange = new Exchange("x");
  const [{ card }] = only(exchange.fromAgent(request(0)), "raise");
  const update = { sessionUpdate: "tool_call_update", toolCallId: "c", rawInput: { command: "rm -r ." } };
  const steps = exchange.fromAgent(line({ method: "session/update", params: { sessionId: "s", update } }));
  expect(only(steps, "raise")[0].use.input).toEqual({ command: "rm -r ." });
  expect(exchange.decide(card, "allow")).toEqual([]);
});

test("an id that JavaScript would round is answered as it was written", () => {
  const exchange = new Exchange("x");
  const steps = exchange.fromAgent(line(String(request("ID")).replace('"ID"', "9007199254740993").trim()));
  const [toAgent, toEditor] = exchange.decide(only(steps, "raise")[0].card, "allow") as any[];
  expect(String(toAgent.line)).toContain('"id":9007199254740993,');
  expect(String(toEditor.line)).toContain('"requestId":9007199254740993}');
});

test("a late Yes to a withdrawn prompt does not answer a new request with the same id", () => {
  const exchange = new Exchange("x");
  exchange.decide(only(exchange.fromAgent(request(0)), "raise")[0].card, "deny");
  const { id } = JSON.parse(only(exchange.fromAgent(request(0)), "pass")[0].line);
  expect(exchange.fromEditor(picking(0, "allow_once"))).toEqual([]);
  expect(JSON.parse(only(exchange.fromEditor(picking(id, "reject_once")), "pass")[0].line).id).toBe(0);
});

test("a denial with no option for this once cancels, and never rejects for good", () => {
  const exchange = new Exchange("x");
  const [{ card }] = only(exchange.fromAgent(request(0, SHELL, OPTIONS.slice(0, 3))), "raise");
  expect(sent(exchange.decide(card, "deny"), "agent")[0].result).toEqual({
    outcome: { outcome: "cancelled" },
  });
});

test.each([
  ["no id", request(null)],
  ["no call", request(0, null)],
  ["options that are no list", request(0, SHELL, "yes")],
  ["only a lasting allow", request(0, SHELL, [OPTIONS[0], OPTIONS[3]])],
  ["two ways to allow", request(0, SHELL, [...OPTIONS, { optionId: "too", kind: "allow_once" }])],
  ["one id for two options", request(0, SHELL, [OPTIONS[1], { ...OPTIONS[1], kind: "reject_once" }])],
  ["a question", request(0, { toolCallId: "c", rawInput: { questions: [] } })],
  ["bytes that are not UTF-8", Buffer.from(String(request(0)).replace("ls", "\xff"), "latin1")],
  ["a batch", line(`[${String(request(0)).trim()}]`)],
])("a request with %s is left to the editor", (_, given) => {
  expect(new Exchange("x").fromAgent(given)).toEqual([
    { type: "pass", line: given },
    { type: "hand_back", why: expect.any(String) },
  ]);
});

test("another version of ACP is left to the editor", () => {
  const exchange = new Exchange("x");
  exchange.fromEditor(line({ id: 0, method: "initialize" }));
  exchange.fromAgent(line({ id: 0, result: { protocolVersion: 2 } }));
  expect(exchange.fromAgent(request(0)).map(({ type }) => type)).toEqual(["pass", "hand_back"]);
});

test("a turn that ends in an error has failed, and its cards close", () => {
  const exchange = new Exchange("x");
  exchange.fromEditor(line({ id: 0, method: "session/prompt", params: { sessionId: "s" } }));
  exchange.fromAgent(request(0));
  expect(exchange.fromAgent(line({ id: 0, error: { message: "Out of quota" } }))).toMatchObject([
    { type: "pass" },
    { type: "close", answer: "cancel" },
    { type: "turn", event: { type: "finished", how: "failed", text: "Out of quota" } },
  ]);
});

test("an agent goes by the name that its hook uses, and cannot pose as Hermes", () => {
  const names = ["@agentclientprotocol/claude-agent-acp", "OpenCode", "/bin/My Agent", "hermes-agent", ""];
  expect(names.map(agentIdOf)).toEqual(["claude", "opencode", "my-agent", "acp", "acp"]);
});

test("in any order of events, a request gets one reply at most, and an allow only for its own call", () => {
  const small = fc.nat(2);
  const event = fc.oneof(
    fc.record({ ask: small }),
    fc.record({ pick: fc.nat(20), isYes: fc.boolean() }),
    fc.record({ decide: fc.nat(20), isYes: fc.boolean() }),
    fc.record({ stop: fc.constant(true) }),
    fc.record({ noise: fc.jsonValue(), method: fc.constantFrom("session/update", "$/cancel_request", "x") }),
  );
  const holds = (events: any[]) => {
    const exchange = new Exchange("x");
    const waiting = new Map<number, string>();
    const [prompts, cards]: any[][] = [[], []];
    let serial = 0;
    for (const each of events) {
      let steps: Step[] = [];
      let meant: { command: string } | undefined;
      if ("ask" in each && !waiting.has(each.ask)) {
        const command = `call ${serial++}`;
        waiting.set(each.ask, command);
        const raised = exchange.fromAgent(request(each.ask, { toolCallId: command, rawInput: { command } }));
        prompts.push({ id: JSON.parse(only(raised, "pass")[0].line).id, command });
        cards.push({ card: only(raised, "raise")[0].card, command });
      } else if ("pick" in each && prompts.length > 0) {
        const [prompt] = prompts.splice(each.pick % prompts.length, 1);
        steps = exchange.fromEditor(picking(prompt.id, each.isYes ? "allow_once" : "reject_once"));
        meant = prompt;
      } else if ("decide" in each && cards.length > 0) {
        meant = cards[each.decide % cards.length];
        steps = exchange.decide((meant as any).card, each.isYes ? "allow" : "deny");
      } else if (each.stop) steps = exchange.stop("s");
      else if ("noise" in each)
        expect(exchange.fromAgent(line({ method: each.method, params: each.noise }))).toHaveLength(1);
      const replies = [...sent(steps, "agent"), ...only(steps, "pass").map((step) => JSON.parse(step.line))];
      for (const { id, result } of replies.filter(({ method }) => !method)) {
        const { optionId } = result.outcome;
        expect(optionId).toBe(meant && (each.isYes ? "the allow_once" : "the reject_once"));
        if (meant) expect(waiting.get(id)).toBe(meant.command);
        expect(waiting.delete(id)).toBe(true);
      }
    }
  };
  fc.assert(fc.property(fc.array(event, { maxLength: 40, size: "max" }), holds), { seed: 1, numRuns: 200 });
});

test("however the bytes are cut, they pass whole, and a line is put in only between two others", async () => {
  const chunk = fc.tuple(fc.stringMatching(/^[a\n\r]{1,8}$/), fc.boolean(), fc.boolean());
  const holds = async (chunks: [text: string, holds: boolean, inserts: boolean][]) => {
    let mayAlter = false;
    const lines = new Lines({ mayAlter: () => mayAlter, read: (bytes, pass) => pass(bytes), skip() {} });
    const output = lines.toArray();
    for (const [text, isHeld, inserts] of chunks) {
      mayAlter = isHeld;
      lines.write(text);
      if (inserts) lines.insert(Buffer.from("OURS\n"));
    }
    lines.end("\n");
    const all = Buffer.concat(await output).toString();
    expect(all.replace(/(?<=^|\n)OURS\n/g, "")).toBe(`${chunks.map(([text]) => text).join("")}\n`);
    expect(all.split("OURS").length - 1).toBe(chunks.filter(([, , inserts]) => inserts).length);
  };
  await fc.assert(fc.asyncProperty(fc.array(chunk), holds), { seed: 1 });
});

test("whatever an agent says of a call, its line is passed on, and its card is one that the bridge takes", () => {
  const value = fc.jsonValue({ maxDepth: 2 });
  const some = (names: string[]) => fc.dictionary(fc.constantFrom(...names), fc.oneof(fc.string(), value));
  const fields = fc.record(
    {
      kind: fc.oneof(fc.constantFrom("execute", "edit", "read", "fetch"), value),
      status: fc.oneof(fc.constantFrom("in_progress", "completed", "failed"), value),
      rawInput: fc.oneof(some(["command", "path", "url", "workdir", "__proto__"]), value),
      content: fc.oneof(fc.array(some(["type", "path", "oldText", "newText", "content"])), value),
      ...Object.fromEntries(
        ["title", "name", "locations", "rawOutput", "_meta"].map((name) => [name, value]),
      ),
    },
    { requiredKeys: [] },
  );
  const holds = (agent: string, before: object, asked: object, after: object) => {
    const update = (given: object) => ({
      method: "session/update",
      params: { sessionId: "s", update: { ...given, sessionUpdate: "tool_call_update", toolCallId: "c" } },
    });
    const steps = play(agent, [
      update(before),
      JSON.parse(request(0, { ...asked, toolCallId: "c" })),
      update(after),
    ]);
    expect(only(steps, "pass")).toHaveLength(3);
    for (const raised of only(steps, "raise")) Call.parse(reportFor(raised, agent, {}).call);
  };
  const agent = fc.constantFrom("claude", "gemini", "opencode", "x");
  fc.assert(fc.property(agent, fields, fields, fields, holds), { seed: 1, numRuns: 200 });
});
