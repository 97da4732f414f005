// A forger who can recompute the hashes still cannot change what a device signed.
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ShoninSource } from "../../src/client/index.js";
import { isPresentationOf, presentText } from "../../src/consent/index.js";
import { linkHash } from "../../src/store/log/chain.js";
import { ChainVerifier } from "../../src/store/log/verify.js";
import { KEY, runs } from "../consent/cards.js";
import { TestBridge } from "../support/bridge.js";
import { raise } from "../support/sources.js";

const bridge = new TestBridge();
let chain;

beforeAll(async () => {
  const phone = await (await bridge.serve()).device();
  const source = new ShoninSource({ url: bridge.url, token: bridge.token("source") });
  const question = { question: { text: "Where?", options: ["dev", "qa"], freeText: true } };
  for (const [what, decision] of [
    [question, { choice: "answer", text: "staging" }],
    ["./deploy", { choice: "once", grant: { scope: "time", seconds: 60 } }],
    ["TOKEN=a8Kq2Zr9Lm4X ./go", { choice: "deny", text: "not with a8Kq2Zr9Lm4X,\tplease" }],
    [question, { choice: "answer", option: 1 }],
  ]) {
    await phone.decide((await raise(source, phone, what, { session: "s" })).ask, decision);
  }
  await source.close();
  chain = await phone.call("log.chain", { after: 0 });
});
afterAll(() => bridge.close());

function verifyWith(changedSeq, change) {
  const verifier = new ChainVerifier(chain.bridge);
  for (const { seq, body } of chain.links) {
    const entry = JSON.parse(body);
    if (seq === changedSeq) change(entry.record);
    verifier.add({ seq, body: JSON.stringify(entry), hash: linkHash(verifier.head, JSON.stringify(entry)) });
  }
  return verifier.finish(chain.length);
}

const inBoth = (fields) => (record) =>
  [record.ask, record.decisions[0]].map((part) => Object.assign(part, fields));
const inAsk = (fields) => (record) => Object.assign(record.ask, fields);

test("the log as it was written verifies", () => {
  expect(verifyWith(0, null).signatures).toBe(4);
});

test.each([
  ["an answer", 1, inBoth({ text: "production" })],
  ["an answer, in the ask alone", 1, inAsk({ text: "production" })],
  ["a grant's time", 2, inBoth({ grant: { scope: "time", seconds: 2_592_000 } })],
  ["a grant, in the ask alone", 2, inAsk({ grant: null })],
  ["a reason that was never given", 2, inBoth({ text: "looks fine" })],
  ["a retry that was never made", 2, inAsk({ retriedBy: { kind: "device", id: "d", name: "phone" } })],
  ["words hidden behind a mark", 3, inBoth({ text: "[secret:000000000000],\\u{9}please" })],
  ["the option that was picked", 4, inBoth({ text: "dev", option: 0 })],
])("it names the entry in which %s is changed", (_, seq, change) => {
  expect(() => verifyWith(seq, change)).toThrow(`Entry ${seq} `);
});

test("whatever a person types, its stored form is recognised as that text and no longer one", () => {
  const piece = fc.constantFrom(
    "a8Kq2Zr9",
    "TOKEN=",
    "a",
    " ",
    "\n",
    "\\",
    "u{9}",
    "[secret:ab]",
    "\u202e",
    "\ud800",
    "日",
  );
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const typed = pieces.join("");
    const stored = presentText(typed, KEY, ["a8Kq2Zr9"]);
    return isPresentationOf(stored, typed) && !isPresentationOf(stored, `${typed} not`);
  });
  fc.assert(property, runs(3000));
});
