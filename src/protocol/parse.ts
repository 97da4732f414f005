import { limits } from "./constants.js";
import { ShoninError } from "./errors.js";

/** No message quotes the input, which may hold a secret. */
export function parseJson(text: string): unknown {
  checkShape(text);
  try {
    return JSON.parse(text);
  } catch {
    throw new ShoninError("bad_request", "The message is not JSON.");
  }
}

/** Counted on the text, so that millions of brackets are refused before they become objects. */
export function checkShape(text: string, around = { depth: 0, values: 0 }): void {
  let { depth, values } = around;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > limits.nesting) {
      throw new ShoninError("bad_request", `The message nests more than ${limits.nesting} levels deep.`);
    } else if ((character === "," || character === "[" || character === "{") && ++values > limits.values) {
      throw new ShoninError("too_large", `The message holds more than ${limits.values} values.`);
    }
  }
}
