import { limits } from "./constants.js";
import { ShoninError } from "./errors.js";
import { asTaggedString, reviveExact, wouldBeRounded } from "./exact-number.js";

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?/iy;

/** A number that would be rounded becomes an `ExactNumber`. No message quotes the input, which may hold a secret. */
export function parseJson(text: string): unknown {
  const exact = checkShape(text);
  try {
    const value = JSON.parse(text);
    if (exact.length === 0) return value;
    let copied = 0;
    let tagged = "";
    for (const [start, end] of exact) {
      tagged += text.slice(copied, start) + asTaggedString(text.slice(start, end));
      copied = end;
    }
    return JSON.parse(tagged + text.slice(copied), reviveExact);
  } catch {
    throw new ShoninError("bad_request", "The message is not JSON.");
  }
}

/**
 * Counted on the text, so that millions of brackets are refused before they become objects.
 * Returns where each number stands that would be rounded.
 */
export function checkShape(text: string, around = { depth: 0, values: 0 }): [start: number, end: number][] {
  let { depth, values } = around;
  let inString = false;
  const exact: [number, number][] = [];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') inString = !inString;
    else if (inString) index += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > limits.nesting) {
      throw new ShoninError("bad_request", `The message nests more than ${limits.nesting} levels deep.`);
    } else if ((character === "," || character === "[" || character === "{") && ++values > limits.values) {
      throw new ShoninError("too_large", `The message holds more than ${limits.values} values.`);
    } else if (character === "-" || (character >= "0" && character <= "9")) {
      NUMBER.lastIndex = index;
      const [written] = NUMBER.exec(text) ?? [];
      if (!written) continue;
      if (wouldBeRounded(written)) exact.push([index, index + written.length]);
      index += written.length - 1;
    }
  }
  return exact;
}

/** Whether a parsed value is a JSON object. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
