import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect } from "vitest";
import { Exchange, type Step } from "../../src/agents/acp/exchange.js";
import { Lines } from "../../src/agents/acp/lines.js";
import { fuzz, mutantsOf, ODD, oneOf } from "./fuzz.js";

type Side = "agent" | "editor";
type Said = { from: Side; text: string };

const RECORDINGS: Said[][] = readdirSync("test/fixtures/acp")
  .flatMap((file) => Object.values(JSON.parse(readFileSync(`test/fixtures/acp/${file}`, "utf8"))))
  .filter(Array.isArray)
  .map((entries) =>
    entries.map((entry) => ({
      from: !entry.dir || entry.dir.startsWith("agent") ? "agent" : "editor",
      text: JSON.stringify(entry.msg ?? entry),
    })),
  );

const JUNK = [
  "null",
  "[]",
  "{}",
  '""',
  "0",
  "-0",
  "1e999",
  "9007199254740993",
  "true",
  '"0"',
  '"constructor"',
];
const NAMES = ["session/cancel", "$/cancel_request", "initialize", "allow_once", "allow_always", "completed"];
const values = oneOf([
  ...JUNK,
  ...NAMES.map((name) => `"${name}"`),
  '[null,{"__proto__":1}]',
  '{"toString":1}',
]);

const membersIn = (value): number =>
  value && typeof value === "object"
    ? Object.values(value).reduce((sum: number, each) => sum + 1 + membersIn(each), 0)
    : 0;

/** The same message with `value` in place of one of its members, at any depth. */
function withMember(text: string, place: number, value: string) {
  const count = membersIn(JSON.parse(text));
  let left = 1 + (place % count);
  return JSON.stringify(JSON.parse(text), (_, member) => (left-- === 0 ? "■" : member)).replace('"■"', value);
}

const spoilt = ({ from, text }: Said) =>
  fc
    .oneof(
      { arbitrary: fc.constant(text), weight: 6 },
      { arbitrary: fc.tuple(fc.nat(999), values).map((edit) => withMember(text, ...edit)), weight: 2 },
      mutantsOf(fc.constant(text), [...'{}[]",:\\ \n', "\\u", "\\ud800", '"id":0,', ...ODD]),
    )
    .map((changed) => ({ from, text: changed }));

/** A recording whose messages may be spoilt, left out or said again later. Each is cut into two chunks. */
const conversations = oneOf(RECORDINGS)
  .chain((said) => fc.tuple(fc.tuple(...said.map(spoilt)), fc.subarray(said)))
  .chain(([first, again]) =>
    fc.tuple(
      ...[...first, ...again].map((said) =>
        fc.record({
          said: fc.constant(said),
          cut: fc.nat(300),
          isBinary: oneOf([...Array(19).fill(false), true]),
          answer: oneOf([undefined, undefined, "allow", "deny"] as const),
        }),
      ),
    ),
  );
const inputs = fc.tuple(oneOf(["opencode", "gemini", "qwen", "codex", "other"]), conversations);

/** Both directions of the pipe around one exchange, as `runRelay` joins them. */
function relayFor(agent: string) {
  const exchange = new Exchange(agent);
  const steps: Step[] = [];
  const lines = (read: (line: Buffer) => Step[]) =>
    new Lines({
      mayAlter: () => exchange.mayAlter,
      read: (line, pass) => carryOut(read(line), pass),
      skip() {},
    });
  const from = {
    agent: lines((line) => exchange.fromAgent(line)),
    editor: lines((line) => exchange.fromEditor(line)),
  };
  const given = { agent: [] as Buffer[], editor: [] as Buffer[] };
  const passed = { agent: [] as Buffer[], editor: [] as Buffer[] };

  function carryOut(next: Step[], pass?: (line: Buffer) => void) {
    for (const step of next) {
      steps.push(step);
      if (step.type === "pass") pass?.(step.line);
      if (step.type === "send") from[step.to === "agent" ? "editor" : "agent"].insert(step.line);
    }
  }

  /** `between` runs while the line is half sent. */
  function say({ said, cut, isBinary }, between = () => {}) {
    const bytes = Buffer.from(`${said.text}${isBinary ? "\xff" : ""}\n`, isBinary ? "latin1" : "utf8");
    from[said.from].write(bytes.subarray(0, cut % bytes.length));
    between();
    given[said.from].push(bytes);
    from[said.from].write(bytes.subarray(cut % bytes.length));
    for (const side of ["agent", "editor"] as const)
      for (let chunk = from[side].read(); chunk; chunk = from[side].read()) passed[side].push(chunk);
  }
  const textOf = (chunks: Buffer[]) => Buffer.concat(chunks).toString("latin1");
  return {
    ...{ exchange, steps, carryOut, say },
    given: (side: Side) => textOf(given[side]),
    passed: (side: Side) => textOf(passed[side]),
  };
}

fuzz("while no device decides, every byte passes as it came", { inputs, count: 100 }, ([agent, events]) => {
  const relay = relayFor(agent);
  for (const event of events) relay.say(event);
  for (const side of ["agent", "editor"] as const) expect(relay.passed(side)).toBe(relay.given(side));
});

fuzz(
  "a decision answers its own request with a one-time option, and breaks into no line",
  { inputs, count: 100 },
  ([agent, events]) => {
    const relay = relayFor(agent);
    for (const event of events) {
      relay.say(event, () => {
        const card = relay.steps.findLast((step) => step.type === "raise")?.card;
        if (!card || !event.answer) return;
        const steps = relay.exchange.decide(card, event.answer);
        relay.carryOut(steps);
        expect(relay.exchange.decide(card, "allow")).toEqual([]);
        const [reply] = steps.flatMap((step) =>
          step.type === "send" && step.to === "agent" ? step.line : [],
        );
        if (!reply) return;
        const { id, result } = JSON.parse(`${reply}`);
        const asked = messagesIn(relay.given("agent")).findLast(
          (message) => message.method === "session/request_permission" && message.id === id,
        );
        const picked = asked.params.options.find(({ optionId }) => optionId === result.outcome.optionId);
        expect(event.answer === "allow" ? ["allow_once"] : ["reject_once", undefined]).toContain(
          picked?.kind,
        );
      });
    }
    const made = relay.steps.flatMap((step) => ("line" in step ? step.line.toString("latin1") : []));
    for (const side of ["agent", "editor"] as const)
      expect(made).toEqual(expect.arrayContaining(relay.passed(side).match(/[^\n]*\n/g) ?? []));
  },
);

function messagesIn(bytes: string): any[] {
  return bytes.split("\n").flatMap((line) => {
    try {
      return [
        JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(line, "latin1"))) ?? {},
      ];
    } catch {
      return [];
    }
  });
}
