import fc from "fast-check";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../src/consent/index.js";
import { writeJson } from "../../src/protocol/exact-number.js";
import { parseJson } from "../../src/protocol/parse.js";
import { cardOf, KEY, runs } from "../consent/cards.js";

test.each(["1234567890123456789", "-9007199254740993", "0.1000000000000000000001", "1e400", "1E-400"])(
  "%s keeps its digits, on the wire and on the card",
  (digits) => {
    const text = `{"id":${digits},"ids":[${digits}],"text":"${digits}"}`;
    expect(writeJson(parseJson(text))).toBe(text);
    expect(cardOf("delete", parseJson(text)).shown).toContain(
      `  id (number): ${digits}\n  ids (list): [${digits}]\n  text: ${digits}\n`,
    );
  },
);

test.each(["1.0", "1e3", "100000000000000000000", "-0.0", "0.10", "1766766831.1234567", "9007199254740991"])(
  "%s is an ordinary number, as the grants that are stored for it need",
  (digits) => expect(parseJson(`[${digits}]`)).toEqual([Number(digits)]),
);

test.each(["[01234567890123456789]", "{1234567890123456789:1}", "[-]"])("%s is still not JSON", (text) => {
  expect(() => parseJson(text)).toThrow("not JSON");
});

test("two whole numbers share a digest or a fingerprint only if they are equal", () => {
  const property = fc.property(
    fc.bigInt({ min: 0n, max: 2n ** 80n }),
    fc.bigInt({ min: 1n, max: 200n }),
    (id, step) => {
      const [first, second] = [id, id + step].map((each) => {
        const given: any = parseJson(`{"id":${each}}`);
        return [cardOf("t", given).digest, fingerprintOf({ tool: "t", arguments: given }, KEY)];
      });
      return first[0] !== second[0] && first[1] !== second[1];
    },
  );
  fc.assert(property, runs(500));
});
