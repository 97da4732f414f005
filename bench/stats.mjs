export const rounded = (value) => Number(value.toPrecision(3));

export function percentiles(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share) => rounded(sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))]);
  return { p50: at(0.5), p99: at(0.99) };
}

/** Runs the measures in alternating blocks, so that all of them meet the same noise. Each returns its own ms. */
export async function interleaved(measures, { blocks, each, warmUp = 0 }) {
  const samples = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let block = -1; block < blocks; block++) {
    for (const [name, measure] of Object.entries(measures)) {
      for (let count = 0; count < (block < 0 ? warmUp : each); count++) {
        const ms = await measure();
        if (block >= 0) samples[name].push(ms);
      }
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, taken]) => [name, percentiles(taken)]));
}
