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
