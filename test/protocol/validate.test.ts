import fc from "fast-check";
import { expect, test } from "vitest";
import { methods } from "../../src/protocol/catalogue.js";
import { DecisionMessage } from "../../src/protocol/decision.js";
import { ClientFrame } from "../../src/protocol/socket.js";
import { parseWith } from "../../src/protocol/validate.js";

const call = { tool: "Bash", arguments: { command: "ls" }, files: [{ path: "a", before: null, after: "" }] };
const raise = { agent: "script", request: "r", subject: { call }, waitMs: 1, session: "s", via: "sdk" };
const decision = {
  type: "shonin.decision",
  version: 1,
  bridge: "b",
  ask: "a",
  digest: null,
  choice: "once",
  grant: { scope: "time", seconds: 60 },
  text: null,
};
const hello = { type: "hello", protocol: 1, proof: { device: "d", signature: "s" }, watch: true };

const objectsIn = (value) =>
  typeof value === "object" && value ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
const odd = fc.constantFrom(undefined, null, "", 0, -1, 1.5, 2 ** 53, [], {}, "hermes", "x".repeat(100_001));
const edit = fc.tuple(fc.nat(), fc.nat(), fc.oneof(odd, fc.jsonValue({ maxDepth: 1 })));

test.each([
  ["a raise", methods["source.raise"].params, raise],
  [
    "a signed decision",
    methods["asks.decide"].params,
    { message: "m", signature: "s", passkey: { id: "p" } },
  ],
  ["a decision", DecisionMessage, decision],
  ["a hello", ClientFrame, hello],
])("the compiled check of %s accepts and returns what its schema does", (_, schema: any, valid) => {
  const accepted = new Set();
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
    const edited = structuredClone(valid);
    for (const [place, member, value] of edits) {
      const objects = objectsIn(edited);
      const object = objects[place % objects.length];
      const names = [...Object.keys(object), "extra", "__proto__"];
      const own = { value: structuredClone(value), enumerable: true, configurable: true };
      Object.defineProperty(object, names[member % names.length], own);
    }
    const message = JSON.parse(JSON.stringify(edited));
    const { success, data } = schema.safeParse(message);
    accepted.add(success);
    if (success) expect(JSON.stringify(parseWith(schema, message))).toBe(JSON.stringify(data));
    else expect(() => parseWith(schema, message)).toThrow(expect.objectContaining({ code: "bad_request" }));
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
  expect(accepted.size).toBe(2);
});
