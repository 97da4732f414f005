// JSON may hold numbers that JavaScript would round, such as a 64-bit id. Two calls would then look the same.

/** Stands before the digits while they travel through `JSON.parse` or `JSON.stringify` as a string. */
const TAG = `exact${Math.random()}${Math.random()}`.replace(/\W/g, "");
const TAGGED = new RegExp(`"${TAG}([^"]+)"`, "g");

/** A number of a message, kept as it was written. */
export class ExactNumber {
  readonly #written: string;

  constructor(written: string) {
    this.#written = written;
  }

  toString(): string {
    return this.#written;
  }

  toJSON(): string {
    return TAG + this.#written;
  }
}

export function wouldBeRounded(written: string): boolean {
  const read = String(Number(written));
  return read !== written && significantPart(read) !== significantPart(written);
}

/** For the digits in a JSON text, so that `reviveExact` finds them. */
export function asTaggedString(written: string): string {
  return JSON.stringify(new ExactNumber(written));
}

export function reviveExact(_name: string, value: unknown): unknown {
  return typeof value === "string" && value.startsWith(TAG)
    ? new ExactNumber(value.slice(TAG.length))
    : value;
}

/** `JSON.stringify`, with each exact number written as it was read. */
export function writeJson(value: unknown): string {
  return JSON.stringify(value).replace(TAGGED, "$1");
}

/** Its digits and their place, which every spelling of one value shares. */
function significantPart(written: string): string {
  const [, whole = "", fraction = "", exponent = "0"] = /(\d+)(?:\.(\d+))?(?:e(.+))?/i.exec(written) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return digits && "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${digits.slice(first, end)}e${whole.length - first + Number(exponent)}`;
}
