// What a device's words mean, and what the log keeps of them.
import { afterAll, beforeAll, expect, test } from "vitest";
import { TestBridge } from "../support/bridge.js";
import { raise, sourceOf } from "../support/sources.js";

const bridge = new TestBridge();
let phone;

beforeAll(async () => {
  phone = await (await bridge.serve()).device();
});
afterAll(() => bridge.close());

const OPTIONS = ["3", "Keep them", "Delete all backups"];
const question = (freeText = true) => ({ question: { text: "Which?", options: OPTIONS, freeText } });

test.each([
  [
    { text: "2", option: null },
    { text: "2", option: null },
  ],
  [
    { text: "Keep them", option: null },
    { text: "Keep them", option: null },
  ],
  [{ option: 2 }, { text: "Delete all backups", option: 2 }],
  [
    { text: "3", option: 0 },
    { text: "3", option: 0 },
  ],
  [{ text: "2" }, { text: "2", option: 1 }],
])("the answer %j reaches the source as %j, and verifies", async (answer, given) => {
  const { ask, outcome } = await raise(sourceOf(bridge), phone, question());
  await phone.decide(ask, { choice: "answer", ...answer });
  expect(await outcome).toMatchObject(given);
  expect((await bridge.cli("verify")).code).toBe(0);
});

test.each([
  [{ option: 3 }, "not_offered"],
  [{ option: 1, text: "Delete all backups" }, "bad_request"],
  [{ option: null, text: "2" }, "not_offered"],
  [{ option: 1, choice: "deny" }, "not_offered"],
])("a question that takes only its options refuses %j", async (answer, code) => {
  const { ask } = await raise(sourceOf(bridge), phone, question(false));
  await expect(phone.decide(ask, { choice: "answer", ...answer })).rejects.toMatchObject({ code });
});

test("a secret that any source's card masked is masked in the reason of its denial", async () => {
  const { ask, outcome } = await raise(
    sourceOf(bridge, { agent: "claude" }),
    phone,
    "API_TOKEN=a8Kq2Zr9Lm4X ./deploy",
  );
  const { text } = await phone.decide(ask, { choice: "deny", text: "a8Kq2Zr9Lm4X is the live one" });
  expect(text).toMatch(/^\[secret:\w+\] is the live one$/);
  expect((await outcome).text).toBe("a8Kq2Zr9Lm4X is the live one");
  expect((await bridge.cli("verify")).code).toBe(0);
});
