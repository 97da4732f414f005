// Which asks a supervisor may hold, how much of one it is given, and for how long.
import type { Ask } from "../../protocol/ask.js";
import { cutMark } from "../../protocol/shown-format.js";
import type { Review } from "../../protocol/supervisor.js";

export const ASKS_PER_CONVERSATION = 2;

const WHOLE_CHARACTERS = 8000;
const END_CHARACTERS = 3000;
/** With less time than this left, the person needs all of it. */
const SHORTEST_LIFE_MS = 10_000;

export function isOptedIn({ source }: Ask, names: string[]): boolean {
  const known = [source.agent, source.name, source.id].map((name) => name.toLowerCase());
  return names.some((name) => known.includes(name.toLowerCase()));
}

/** How long a supervisor may hold the ask: the person keeps at least half of its time. Null if not at all. */
export function holdingMs({ expiresAt }: Ask, waitMs: number, nowMs: number): number | null {
  const leftMs = Date.parse(expiresAt) - nowMs;
  return leftMs < SHORTEST_LIFE_MS ? null : Math.min(waitMs, Math.floor(leftMs / 2));
}

export function excerptOf(shown: string): Pick<Review, "text" | "cut"> {
  if (shown.length <= WHOLE_CHARACTERS) return { text: shown, cut: false };
  const mark = cutMark(shown.length - 2 * END_CHARACTERS, "characters");
  const text = [shown.slice(0, END_CHARACTERS), mark, shown.slice(-END_CHARACTERS)].join("\n");
  return { text: text.toWellFormed(), cut: true };
}
