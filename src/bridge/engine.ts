// V8's flags for a bridge.
const setFlag = (flag: string): void => process.getBuiltinModule("node:v8").setFlagsFromString(flag);

/** Left alone, V8 holds on to 30 MiB more after any busy spell. It grows from the first import, so this comes before. */
export function keepHeapSmall(): void {
  setFlag("--semi-space-growth-factor=1");
  setFlag("--optimize-for-size");
}

/**
 * Most of an ask's code runs once for each ask, so V8 would take thousands of asks to optimise it.
 * This comes after the first: sooner, V8 spends its time on code that only starts the bridge.
 */
export function optimiseSooner(): void {
  const isNode20 = process.versions.node.startsWith("20.");
  setFlag(isNode20 ? "--interrupt-budget=4000" : "--invocation-count-for-turbofan=300");
}
