// Finds many values in a text at once, in linear time however many there are (Aho and Corasick).

export interface Occurrence {
  start: number;
  end: number;
  value: string;
}

/** The occurrences in a text, from the left, longest first, and never overlapping. */
export type Search = (text: string) => Occurrence[];

const ROOT = 0;

/** The automaton holds the values backwards, so a scan from the right learns the longest to start at each place. */
export function searchFor(values: Iterable<string>): Search {
  let growing = [...values].filter(Boolean).map((value) => ({ value, state: ROOT }));
  if (growing.length === 0) return () => [];

  const size = growing.reduce((sum, { value }) => sum + value.length, 1);
  const firstChild = new Int32Array(size);
  const nextSibling = new Int32Array(size);
  const letter = new Uint16Array(size);
  const fallback = new Int32Array(size);
  /** The length of the longest value that a state completes. */
  const longest = new Int32Array(size);

  function childOf(state: number, code: number): number {
    let child = firstChild[state] as number;
    while (child !== ROOT && letter[child] !== code) child = nextSibling[child] as number;
    return child;
  }

  function step(from: number, code: number): number {
    for (let state = from; ; state = fallback[state] as number) {
      const child = childOf(state, code);
      if (child !== ROOT || state === ROOT) return child;
    }
  }

  // One level at a time, since a state's fallback is always shallower than the state.
  for (let depth = 1, states = 1; growing.length > 0; depth++) {
    for (const entry of growing) {
      const code = entry.value.charCodeAt(entry.value.length - depth);
      let child = childOf(entry.state, code);
      if (child === ROOT) {
        child = states++;
        const shorter = depth === 1 ? ROOT : step(fallback[entry.state] as number, code);
        fallback[child] = shorter;
        longest[child] = longest[shorter] as number;
        letter[child] = code;
        nextSibling[child] = firstChild[entry.state] as number;
        firstChild[entry.state] = child;
      }
      if (depth === entry.value.length) longest[child] = depth;
      entry.state = child;
    }
    growing = growing.filter(({ value }) => value.length > depth);
  }

  return (text) => {
    const matches: [start: number, length: number][] = [];
    for (let start = text.length - 1, state = ROOT; start >= 0; start--) {
      state = step(state, text.charCodeAt(start));
      if (longest[state]) matches.push([start, longest[state] as number]);
    }
    const found: Occurrence[] = [];
    let end = 0;
    for (const [start, length] of matches.reverse()) {
      if (start < end) continue;
      end = start + length;
      found.push({ start, end, value: text.slice(start, end) });
    }
    return found;
  };
}

/** With fewer values than this, the whole automaton is quick to build. */
const MANY_VALUES = 200;
const RUN = 4;
const BUCKETS = 2 ** 20;

/**
 * The same search, for texts that are short beside the values. Each text gets an automaton of only those values
 * whose every run of four characters it may hold.
 */
export function searchShortTextsFor(values: string[]): Search {
  if (values.length < MANY_VALUES) return searchFor(values);
  const isHeld = new Uint8Array(BUCKETS);
  const endings = values.map((value) => bucketAt(value, value.length - RUN));
  const mayOccur = (value: string, index: number): boolean => {
    if (value.length >= RUN && !isHeld[endings[index] as number]) return false;
    for (let at = value.length - RUN; at >= 0; at--) if (!isHeld[bucketAt(value, at)]) return false;
    return true;
  };
  return (text) => {
    isHeld.fill(0);
    for (let at = text.length - RUN; at >= 0; at--) isHeld[bucketAt(text, at)] = 1;
    return searchFor(values.filter(mayOccur))(text);
  };
}

function bucketAt(text: string, at: number): number {
  let hash = 0;
  for (let index = at; index < at + RUN; index++)
    hash = (hash * 131 + text.charCodeAt(index)) & (BUCKETS - 1);
  return hash;
}
