import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { test } from "vitest";
import { runs } from "../consent/cards.js";

/** With this, each property runs for that long instead of for its count. */
const SECONDS = Number(process.env.SHONIN_FUZZ_SECONDS ?? 0);
/** Far more than a batch of these small inputs needs, however busy the machine is. */
const ENDLESS_MS = 300_000;
const BATCH = 200;

/** `finds` are inputs that once broke the property. They are tried first, in every run. */
export function fuzz<T>(
  name: string,
  { inputs, count, finds = [] }: { inputs: fc.Arbitrary<T>; count: number; finds?: T[] },
  check: (input: T) => void,
) {
  test(name, { timeout: 2 * ENDLESS_MS + SECONDS * 1000 }, () => {
    let current: T | undefined;
    const property = fc.property(inputs, (input) => {
      current = input;
      check(input);
    });
    /** A test's own time limit cannot stop code that never yields. */
    function tryBatch(batch: fc.Parameters<[T]>) {
      try {
        runInNewContext("work()", { work: () => fc.assert(property, batch) }, { timeout: ENDLESS_MS });
      } catch (error: any) {
        if (error.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
        throw new Error(`It does not end for ${fc.stringify(current)}`);
      }
    }

    const { seed, numRuns } = runs(count);
    const untilMs = performance.now() + SECONDS * 1000;
    let tried = 0;
    if (finds.length > 0) tryBatch({ examples: finds.map((find) => [find]), numRuns: finds.length });
    while (SECONDS ? performance.now() < untilMs : tried < numRuns) {
      const size = SECONDS ? BATCH : Math.min(BATCH, numRuns - tried);
      tryBatch({ seed: seed + tried, numRuns: size });
      tried += size;
    }
    if (SECONDS) console.log(`${tried} inputs from seed ${seed} held: ${name}`);
  });
}

export const oneOf = <T>(items: readonly T[]) => fc.nat(items.length - 1).map((index) => items[index]);

/** Any few of `pieces`, with nothing between them. */
export const soupOf = (pieces: readonly string[], maxLength = 12) =>
  fc.array(oneOf(pieces), { maxLength, size: "max" }).map((chosen) => chosen.join(""));

/** Characters that hide, turn or end text, or that are not text at all. */
export const ODD = [..."\0\t\r\f\x1b\x7f\x85\xa0\u0301\u200b\u200d\u2028\u202e\ufe0f\ufeffаאあ👩", "\ud800"];

/** One of `examples`, in which a few stretches are cut, repeated, or replaced by one of `pieces` or by part of another example. */
export function mutantsOf(examples: fc.Arbitrary<string>, pieces: readonly string[]): fc.Arbitrary<string> {
  const graft = fc.tuple(examples, fc.nat(999), fc.nat(40)).map(([other, where, length]) => {
    const start = Math.floor((other.length * where) / 1000);
    return other.slice(start, start + length);
  });
  const edit = fc.record({
    where: fc.noBias(fc.nat(1000)),
    cut: oneOf([0, 0, 0, 1, 2, 8]),
    put: fc.oneof({ arbitrary: oneOf(["", ...pieces]), weight: 4 }, graft),
    times: oneOf([1, 1, 1, 1, 1, 1, 1, 2, 40]),
  });
  return fc.tuple(examples, fc.array(edit, { maxLength: 4 })).map(([example, edits]) =>
    edits.reduce((text, { where, cut, put, times }) => {
      const at = Math.round((text.length * where) / 1000);
      return text.slice(0, at) + put.repeat(times) + text.slice(at + cut);
    }, example),
  );
}
