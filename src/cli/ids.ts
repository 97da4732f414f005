import { ShoninError } from "../protocol/errors.js";

const MATCHES_SHOWN = 10;

/** The one id that starts as typed. If none does, it is left as typed, for the bridge to refuse in its own words. */
export function wholeId(typed: string, known: readonly { id: string }[]): string {
  const matches = known.flatMap(({ id }) => (typed && id.startsWith(typed) ? [id] : []));
  if (matches.length < 2 || matches.includes(typed))
    return matches.length === 1 ? (matches[0] ?? typed) : typed;
  const shown = [...matches.slice(0, MATCHES_SHOWN), ...(matches.length > MATCHES_SHOWN ? ["…"] : [])];
  throw new ShoninError(
    "usage",
    [`${matches.length} ids start with ${typed}. Give more of the one that you mean:`, ...shown].join("\n  "),
  );
}
